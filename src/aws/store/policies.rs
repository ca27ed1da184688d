//! Who may do what to a store.

use mudeck_model::text::fingerprint;
use mudeck_store::team::{JOURNALS, MANIFEST};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::location::Location;
use crate::support::arn;

/// The IAM policies for the store's users.
#[derive(Serialize)]
pub struct Policies {
    pub steer: Json,
    pub watch: Json,
}

pub(super) fn document(statements: Vec<Json>) -> Json {
    json!({"Version": "2012-10-17", "Statement": statements})
}

fn bucket_arn(location: &Location, region: &str) -> String {
    format!("arn:{}:s3:::{}", arn::partition(region), location.bucket)
}

impl Policies {
    pub(super) fn of(location: &Location, region: &str, key: Option<&str>) -> Self {
        let bucket = bucket_arn(location, region);
        let objects = format!("{bucket}/{}*", location.prefix);
        let allow = |actions: &str, resource: &str| {
            let actions: Vec<_> = actions.split_whitespace().collect();
            json!({"Effect": "Allow", "Action": actions, "Resource": resource})
        };
        // Listing has no condition on its prefix, or S3 would call a missing object forbidden.
        let watch = vec![allow("s3:ListBucket", &bucket), allow("s3:GetObject", &objects)];
        let on_bucket = "s3:ListBucket s3:ListBucketVersions s3:GetBucketVersioning \
                         s3:GetBucketTagging s3:GetBucketPolicy s3:GetBucketPublicAccessBlock \
                         s3:GetEncryptionConfiguration s3:GetLifecycleConfiguration";
        let on_objects = "s3:GetObject s3:PutObject s3:DeleteObject s3:DeleteObjectVersion";
        let mut steer = vec![allow(on_bucket, &bucket), allow(on_objects, &objects)];
        steer.extend(key.map(|key| allow("kms:Encrypt kms:Decrypt", key)));
        Self { steer: document(steer), watch: document(watch) }
    }
}

/// What the bucket's own policy must say. A create-only write succeeds over a delete marker, so a
/// segment that could be deleted could be written twice.
pub(super) fn bucket_statements(location: &Location, region: &str, has_tls: bool) -> Vec<Json> {
    let (bucket, id) = (bucket_arn(location, region), fingerprint(&location.prefix));
    let within = |key: &str| format!("{bucket}/{}{key}", location.prefix);
    let deny = |name: &str, actions: Json, resources: Json| {
        json!({
            "Sid": format!("Mudeck{name}{id}"),
            "Effect": "Deny",
            "Principal": "*",
            "Action": actions,
            "Resource": resources,
        })
    };
    let history = json!([within(&format!("{JOURNALS}*")), within(MANIFEST)]);
    let mut plain_http = deny("NeedsTls", json!("s3:*"), json!(within("*")));
    plain_http["Condition"] = json!({"Bool": {"aws:SecureTransport": "false"}});
    let always = [
        deny("KeepsHistory", json!(["s3:DeleteObject", "s3:DeleteObjectVersion"]), history),
        deny("KeepsBucket", json!("s3:DeleteBucket"), json!(bucket)),
    ];
    always.into_iter().chain(has_tls.then_some(plain_http)).collect()
}
