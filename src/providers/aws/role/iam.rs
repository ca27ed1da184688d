//! What IAM's kinds share.

use aws_sdk_iam::types::Tag;

use crate::engine::{Fault, Result};
use crate::model::Tags;

pub fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().ok()).collect()
}

pub fn tags_of(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()
}

/// IAM says what is in the way, and takes some seconds to notice when it has gone.
pub fn explain_conflict(deleted: Result<()>) -> Result<()> {
    deleted.map_err(|fault| match fault.code() {
        "DeleteConflict" => Fault::Blocked {
            by: format!("something that is not this deploy's ({fault})"),
            patience: crate::clock::minutes(2),
        },
        _ => fault,
    })
}
