//! The secret in Secrets Manager from which a database's clients read how to log in.

use aws_sdk_secretsmanager::types::Tag;
use mudeck_model::tags;
use mudeck_provider::remote::StoredPassword;
use serde_json::{Value as Json, json};

use crate::support::prelude::*;
use crate::support::prices;

const RESOURCE_SECRET_ARN: Output = Output::of_resource("resource.secret_arn");

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct LoginSecret<T: Text = String> {
    /// All that it holds but the password.
    #[effect(in_place, about = "what it holds")]
    pub fields: Fields<T>,
    #[effect(in_place, unobserved, internal = "where its password is kept")]
    pub password: StoredPassword,
    /// It is empty if the secret holds another password, or is marked for deletion.
    #[effect(in_place, internal = "its password")]
    pub password_version: T,
}

/// Named as in the secrets that RDS makes itself, which its drivers and proxies read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields<T: Text = String> {
    pub engine: T,
    pub host: T,
    pub port: i32,
    pub username: T,
    pub dbname: T,
}

impl LoginSecret {
    async fn text(&self, aws: &Aws) -> Result<String> {
        let mut value = json!(self.fields);
        value["password"] = self.password.read(&aws.cx).await?.0.into();
        Ok(value.to_string())
    }

    async fn read(&self, aws: &Aws, arn: &str) -> Result<Self> {
        let reply = aws.read(aws.secrets().get_secret_value().secret_id(arn)).await.found()?;
        let text = reply.and_then(|reply| reply.secret_string).unwrap_or_default();
        let value: Json = serde_json::from_str(&text).unwrap_or_default();
        let stored = self.password.find(&aws.cx).await?;
        let held = stored.filter(|(password, _)| value["password"] == *password);
        Ok(Self {
            fields: Fields::deserialize(&value).unwrap_or_default(),
            password: self.password.clone(),
            password_version: held.map(|(_, version)| version).unwrap_or_default(),
        })
    }
}

#[async_trait]
impl Kind for LoginSecret {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, ARN.info, RESOURCE_SECRET_ARN.info],
        permissions: "secretsmanager:DescribeSecret secretsmanager:GetSecretValue
            secretsmanager:CreateSecret secretsmanager:PutSecretValue secretsmanager:RestoreSecret
            secretsmanager:DeleteSecret secretsmanager:TagResource secretsmanager:UntagResource",
        ..KindInfo::new("aws.database_secret", "credentials", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let request = aws.secrets().describe_secret().secret_id(&target.name);
        let Some(secret) = aws.read(request).await.found()? else { return Ok(Vec::new()) };
        let (tags, arn) = (tags_in!(secret.tags()), secret.arn().unwrap_or_default());
        // One that is deleted stays listed for a moment, and a create waits for its name.
        let is_marked = secret.deleted_date.is_some();
        if is_marked && tags.get(tags::TOKEN).is_some_and(|token| target.token != **token) {
            return Ok(Vec::new());
        }
        let have = match is_marked || target.existence_only || target.spec.password.item.is_empty()
        {
            true => Self { password_version: String::new(), ..target.spec.clone() },
            false => target.spec.read(aws, arn).await?,
        };
        let observed = Observed::new(&target.name, have).tagged(tags).output(NAME, &*target.name);
        Ok(vec![observed.output(ARN, arn).output(RESOURCE_SECRET_ARN, arn)])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request = aws
            .secrets()
            .create_secret()
            .name(&target.name)
            .client_request_token(target.token.as_str())
            .secret_string(target.spec.text(aws).await?)
            .set_tags(loose_tag_list!(Tag, target.tags));
        aws.create(request).await.map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let (secrets, arn) = (aws.secrets(), observed.get(ARN));
        // This does nothing to one that is not marked for deletion.
        aws.change(secrets.restore_secret().secret_id(arn)).await?;
        let request = secrets.put_secret_value().secret_id(arn);
        aws.change(request.secret_string(target.spec.text(aws).await?)).await.map(drop)
    }

    /// It is only a copy, so it needs no recovery window, which would hold its name for a month.
    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let request = aws.secrets().delete_secret().secret_id(observed.get(ARN));
        aws.delete(request.force_delete_without_recovery(true)).await
    }

    fn charges(&self, at: &Surroundings) -> Vec<Charge> {
        vec![prices::secret(at)]
    }
}

async fn retag(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let tag = aws.secrets().tag_resource().secret_id(arn).set_tags(loose_tag_list!(Tag, set));
    let untag = aws.secrets().untag_resource().secret_id(arn).set_tag_keys(Some(unset.into()));
    aws.retag(set, tag, unset, untag).await
}

tagged_by_arn!(retag: LoginSecret);
