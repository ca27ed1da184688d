//! Secrets Manager, for the kinds that keep a copy of a secret there.

use aws_sdk_secretsmanager::types::{Filter, FilterNameStringType, Tag};
use mudeck_model::tags;
use mudeck_provider::adoption::Candidate;

use super::errors::ErrorSigns;
use super::prelude::*;

pub const PERMISSIONS: &str = "secretsmanager:DescribeSecret secretsmanager:GetSecretValue
    secretsmanager:CreateSecret secretsmanager:PutSecretValue secretsmanager:RestoreSecret
    secretsmanager:DeleteSecret secretsmanager:TagResource secretsmanager:UntagResource";

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("InvalidRequestException", "is already scheduled for deletion")],
    ..ErrorSigns::NONE
};

service! {
    client: secrets from aws_sdk_secretsmanager,
    prefix: "secretsmanager",
    errors: ERRORS,
    operations(Read): [describe_secret, get_secret_value],
    operations(Add): [create_secret, restore_secret],
    operations(Change): [put_secret_value, tag_resource, untag_resource],
    operations(Delete): [delete_secret],
    paged(next_token => set_next_token): [list_secrets],
}

/// A secret, without its value.
pub struct Stored {
    pub arn: String,
    /// It is marked for deletion, and cannot be read.
    pub is_marked: bool,
    tags: Tags,
}

impl Stored {
    pub fn observed<Settings>(self, name: &str, have: Settings) -> Observed<Settings> {
        Observed::new(name, have).tagged(self.tags).output(NAME, name).output(ARN, &*self.arn)
    }
}

pub async fn find<Settings: Sync>(aws: &Aws, target: &Target<Settings>) -> Result<Option<Stored>> {
    let request = aws.secrets().describe_secret().secret_id(&target.name);
    let Some(secret) = aws.read(request).await.found()? else { return Ok(None) };
    let (tags, is_marked) = (tags_in!(secret.tags()), secret.deleted_date.is_some());
    // One that is deleted stays listed for a moment, and a create waits for its name.
    if is_marked && tags.get(tags::TOKEN).is_some_and(|token| target.token != **token) {
        return Ok(None);
    }
    Ok(Some(Stored { arn: secret.arn.unwrap_or_default(), is_marked, tags }))
}

/// Its text, and the id of that version.
pub async fn read(aws: &Aws, arn: &str) -> Result<(String, String)> {
    let reply = aws.read(aws.secrets().get_secret_value().secret_id(arn)).await.found()?;
    Ok(reply.and_then(|it| it.secret_string.zip(it.version_id)).unwrap_or_default())
}

/// Returns its name, which is its id.
pub async fn create<Settings: Sync>(
    aws: &Aws,
    target: &Target<Settings>,
    text: String,
) -> Result<String> {
    let request = aws
        .secrets()
        .create_secret()
        .name(&target.name)
        .client_request_token(target.token.as_str())
        .secret_string(text)
        .set_tags(loose_tag_list!(Tag, target.tags));
    aws.create(request).await.map(|_| target.name.clone())
}

pub async fn write(aws: &Aws, arn: &str, text: String) -> Result<()> {
    // This does nothing to one that is not marked for deletion.
    aws.change(aws.secrets().restore_secret().secret_id(arn)).await?;
    aws.change(aws.secrets().put_secret_value().secret_id(arn).secret_string(text)).await.map(drop)
}

/// It is only a copy, so it needs no recovery window, which would hold its name for a month.
pub async fn delete(aws: &Aws, arn: &str) -> Result<()> {
    let request = aws.secrets().delete_secret().secret_id(arn);
    aws.delete(request.force_delete_without_recovery(true)).await
}

pub async fn retag(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let tag = aws.secrets().tag_resource().secret_id(arn).set_tags(loose_tag_list!(Tag, set));
    let untag = aws.secrets().untag_resource().secret_id(arn).set_tag_keys(Some(unset.into()));
    aws.retag(set, tag, unset, untag).await
}

/// Those that any deploy has made for a resource of one type, as candidates of this kind.
pub async fn made_for(
    aws: &Aws,
    singular: &str,
    kind: &'static KindInfo,
) -> Result<Vec<Candidate>> {
    let of_deploys =
        Filter::builder().key(FilterNameStringType::TagKey).values(tags::DEPLOY).build();
    let listing =
        aws.pages(aws.secrets().list_secrets().filters(of_deploys), |it| it.secret_list());
    let listed = aws.cx.shared_read("secrets of deploys", listing).await?;
    let present = listed.iter().filter(|it| it.deleted_date.is_none());
    let candidates = present.filter_map(|secret| {
        let tags = tags_in!(secret.tags());
        let is_of_type = Address::from_stored(tags.get(tags::PART)?).type_name() == singular;
        is_of_type.then(|| Candidate { tags: Some(tags), ..Candidate::part(kind, secret.name()) })
    });
    Ok(candidates.collect())
}
