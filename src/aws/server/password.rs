//! The step that fetches a Windows server's password, and stores it as a secret.

use anyhow::Context as _;
use base64::Engine;
use serde_json::json;

use crate::support::prelude::*;
use mudeck_provider::remote::rsa_key;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Password {
    instance_id: Option<String>,
    username: Option<String>,
    item: String,
}

#[async_trait]
impl Kind for Password {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["instance_id", "username"],
        timeout: minutes(30),
        permissions: "ec2:GetPasswordData",
        ..KindInfo::new("aws.windows_password", "password", Ownership::Entry)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let (item, command) =
            (target.spec.item.clone(), mudeck_provider::remote::secret_command(aws.cx, &target.spec.item));
        let see = |step: Observed<Self>| {
            step.with(Self { item: item.clone(), ..Self::default() })
                .output("resource.password", &*command)
        };
        Ok(target.as_step().into_iter().map(see).collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { instance_id, username, item } = &target.spec;
        let encrypted = loop {
            let reply =
                aws.read(aws.ec2().get_password_data().set_instance_id(instance_id.clone())).await?;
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

    async fn delete(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}
