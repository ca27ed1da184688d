//! Tags, as EC2 spells them.

use aws_sdk_ec2::types::{ResourceType, Tag, TagSpecification};
use mudeck_engine::Result;
use mudeck_model::Tags;

use super::connection::Aws;

pub fn tags_of(tags: &[Tag]) -> Tags {
    tags.iter()
        .filter_map(|tag| Some((tag.key.clone()?, tag.value.clone().unwrap_or_default())))
        .collect()
}

fn tag_list(tags: &Tags) -> Vec<Tag> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect()
}

/// The tags for a create request.
pub fn tagged(resource: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(resource).set_tags(Some(tag_list(tags))).build()
}

/// `Tagged::retag` for any of EC2's objects.
pub async fn retag(aws: &Aws, id: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let keys = unset.iter().map(|key| Tag::builder().key(key).build()).collect();
    let tagging = aws.ec2().create_tags().resources(id).set_tags(Some(tag_list(set)));
    let untagging = aws.ec2().delete_tags().resources(id).set_tags(Some(keys));
    aws.retag(set, tagging, unset, untagging).await
}
