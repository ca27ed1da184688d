//! Lists and deletes the versions of a bucket's objects.

use aws_sdk_s3::types::{Delete, ObjectIdentifier};

use crate::support::ec2::text;
use crate::support::prelude::*;

pub struct Version {
    pub key: String,
    pub id: Option<String>,
    pub is_delete_marker: bool,
}

/// The first page of the versions under a prefix.
pub async fn first_page(aws: &Aws, bucket: &str, prefix: &str) -> Result<Vec<Version>> {
    let request = aws.s3().list_object_versions().bucket(bucket).prefix(prefix);
    let Some(page) = aws.read(request).await.found()? else { return Ok(Vec::new()) };
    let versions = page.versions.into_iter().flatten().map(|version| Version {
        key: text(version.key()),
        id: version.version_id,
        is_delete_marker: false,
    });
    let markers = page.delete_markers.into_iter().flatten().map(|marker| Version {
        key: text(marker.key()),
        id: marker.version_id,
        is_delete_marker: true,
    });
    Ok(versions.chain(markers).collect())
}

/// Deletes every version if the operator agreed to that; otherwise only markers that hide nothing.
pub async fn delete_all(aws: &Aws, bucket: &str) -> Result<()> {
    let mut deleted = 0;
    loop {
        let page = first_page(aws, bucket, "").await?;
        if page.is_empty() {
            return Ok(());
        }
        let holds_data = page.iter().any(|version| !version.is_delete_marker);
        if holds_data && !aws.cx.session.consent.delete_contents {
            return Err(mudeck_provider::storage::holds_objects(bucket));
        }
        deleted += page.len();
        let objects = page.into_iter().map(|version| {
            ObjectIdentifier::builder().key(version.key).set_version_id(version.id).build().ok()
        });
        let batch =
            Delete::builder().set_objects(objects.collect()).quiet(true).build().complete()?;
        let reply = aws.change(aws.s3().delete_objects().bucket(bucket).delete(batch)).await?;
        if let Some(refusal) = reply.errors().first() {
            return Err(Fault::Failed(format!(
                "the object {} cannot be deleted: {}",
                text(refusal.key()),
                text(refusal.message())
            )));
        }
        aws.cx.report(format!("emptying it: {deleted} deleted"));
    }
}
