//! What Route 53's kinds share.

use aws_sdk_route53::types::{ChangeInfo, ChangeStatus, Tag, TagResourceType};
use mudeck_model::tags::TOKEN;

use crate::support::ec2::text;
use crate::support::prelude::*;

const MOST_TAGS_A_CALL: usize = 10;

pub async fn tags_of(aws: &Aws, resource_type: TagResourceType, id: &str) -> Result<Tags> {
    let reply = aws
        .read(aws.route53().list_tags_for_resource().resource_type(resource_type).resource_id(id))
        .await
        .found()?;
    Ok(reply
        .and_then(|reply| reply.resource_tag_set?.tags)
        .iter()
        .flatten()
        .map(|tag| (text(tag.key()), text(tag.value())))
        .collect())
}

/// A zone or a health check is made without tags, so until it has them its caller reference, which
/// is our token, says whose it is.
pub fn with_token(mut tags: Tags, caller_reference: &str) -> Tags {
    tags.entry(TOKEN.to_owned()).or_insert_with(|| caller_reference.to_owned());
    tags
}

pub async fn retag<Settings>(
    aws: &Aws,
    resource_type: TagResourceType,
    observed: &Observed<Settings>,
    set: &Tags,
    unset: &[String],
) -> Result<()> {
    let request = aws
        .route53()
        .change_tags_for_resource()
        .resource_type(resource_type)
        .resource_id(&observed.id);
    let all = observed
        .tags
        .get_key_value(TOKEN)
        .filter(|_| !set.contains_key(TOKEN))
        .into_iter()
        .chain(set);
    let all: Vec<_> =
        all.map(|(key, value)| Tag::builder().key(key).value(value).build()).collect();
    for some in all.chunks(MOST_TAGS_A_CALL) {
        aws.change(request.clone().set_add_tags(Some(some.to_vec()))).await?;
    }
    for some in unset.chunks(MOST_TAGS_A_CALL) {
        aws.change(request.clone().set_remove_tag_keys(Some(some.to_vec()))).await?;
    }
    Ok(())
}

/// Waits until a change has reached all of Route 53's servers.
pub async fn await_propagation(aws: &Aws, mut change: Option<ChangeInfo>) -> Result<()> {
    while let Some(pending) = change.filter(|change| change.status == ChangeStatus::Pending) {
        aws.cx.wait("Route 53 is spreading it to its servers").await?;
        change = aws.read(aws.route53().get_change().id(pending.id)).await?.change_info;
    }
    Ok(())
}

/// A name as a basket would write it.
pub fn plain(name: &str) -> String {
    name.trim_end_matches('.').replace("\\052", "*").to_lowercase()
}
