//! The step that fetches a Windows server's password, and stores it as a secret.

use anyhow::Context as _;
use base64::Engine;
use serde_json::json;

use crate::providers::aws::support::prelude::*;
use crate::remote::rsa_key;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Password {
    instance_id: Option<String>,
    username: Option<String>,
    item: String,
}

#[async_trait]
impl AwsKind for Password {
    const TRAITS: &Traits = &Traits {
        fixed: &["instance_id", "username"],
        patience: minutes(30),
        permissions: "ec2:GetPasswordData",
        ..Traits::new("aws.windows_password", "password", Ownership::Entry)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let (item, command) =
            (target.spec.item.clone(), crate::remote::secret_command(aws.cx, &target.spec.item));
        let see = |step: Seen<Self>| {
            step.with(Self { item: item.clone(), ..Self::default() })
                .output("resource.password", &*command)
        };
        Ok(target.as_step().into_iter().map(see).collect())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let Self { instance_id, username, item } = &target.spec;
        let encrypted = loop {
            let reply =
                read!(aws, aws.ec2().get_password_data().set_instance_id(instance_id.clone()))?;
            match reply.password_data().map(str::trim).filter(|data| !data.is_empty()) {
                Some(data) => break data.split_whitespace().collect::<String>(),
                None => aws.cx.wait("Windows has made no password yet (an image that never does needs `use_cloud_provider_windows_password: false`)").await?,
            }
        };
        let (folder, key) = (aws.cx.session.folder(), rsa_key(&aws.cx.session.folder())?);
        let decrypt = || {
            anyhow::Ok(String::from_utf8(key.decrypt(
                rsa::Pkcs1v15Encrypt,
                &base64::prelude::BASE64_STANDARD.decode(encrypted)?,
            )?)?)
        };
        let password =
            decrypt().ok().context("its password was not encrypted for the deploy's key")?;
        folder.secrets().set(item, json!({"username": username, "password": password}))?;
        Ok(item.clone())
    }

    async fn delete(_: &Aws<'_>, _: &Target<Self>, _: &Seen<Self>) -> Result<()> {
        Ok(())
    }
}
