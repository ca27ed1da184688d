//! The canned ACLs of buckets and objects.

use aws_sdk_s3::types::Grant;

use crate::support::prelude::*;

pub const PRIVATE: &str = "private";
pub const CANNED: &[&str] = &[PRIVATE, "public-read", "public-read-write", "authenticated-read"];
/// Stands for grants that no canned ACL gives.
pub const CUSTOM: &str = "custom";

/// What a bucket's ACL opens, for the plan.
pub fn exposure(acl: &str) -> Option<String> {
    let opening = match acl {
        "public-read" => "everyone list its objects",
        "public-read-write" => "everyone list, add, overwrite and delete its objects",
        "authenticated-read" => "every AWS account in the world list its objects",
        _ => return None,
    };
    Some(format!("it is public: its ACL, {acl}, lets {opening}"))
}

/// The canned ACL that a bucket's grants amount to.
pub async fn read(aws: &Aws, bucket: &str) -> Result<&'static str> {
    let Some(reply) = aws.read(aws.s3().get_bucket_acl().bucket(bucket)).await.found()? else {
        return Ok(PRIVATE);
    };
    let owner = reply.owner().and_then(|owner| owner.id());
    let is_owners =
        |grant: &&Grant| owner.is_some() && grant.grantee().and_then(|it| it.id()) == owner;
    let mut others: Vec<_> = reply.grants().iter().filter(|it| !is_owners(it)).map(gist).collect();
    others.sort_unstable();
    Ok(match others[..] {
        [] => PRIVATE,
        [("AllUsers", "READ")] => "public-read",
        [("AllUsers", "READ"), ("AllUsers", "WRITE")] => "public-read-write",
        [("AuthenticatedUsers", "READ")] => "authenticated-read",
        _ => CUSTOM,
    })
}

/// The group that a grant is for, if any, and what it permits.
fn gist(grant: &Grant) -> (&str, &str) {
    let group = grant.grantee().and_then(|it| it.uri()?.rsplit('/').next());
    (group.unwrap_or_default(), grant.permission().map_or("", AsRef::as_ref))
}

pub async fn set(aws: &Aws, bucket: &str, acl: &str) -> Result<()> {
    aws.change(aws.s3().put_bucket_acl().bucket(bucket).acl(acl.into())).await.map(drop)
}
