//! What IAM's kinds share.

use aws_sdk_iam::types::Tag;
use mudeck_engine::{Fault, Result};
use mudeck_model::Tags;

pub fn tags_of(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()
}

/// IAM says what is in the way, and takes some seconds to notice when it has gone.
pub fn explain_conflict(deleted: Result<()>) -> Result<()> {
    deleted.map_err(|fault| match fault.code() {
        "DeleteConflict" => Fault::Blocked {
            by: format!("something that is not this deploy's ({fault})"),
            timeout: mudeck_model::clock::minutes(2),
        },
        _ => fault,
    })
}
