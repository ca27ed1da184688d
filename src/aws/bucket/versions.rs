//! Lists, counts and deletes the versions of a bucket's objects.

use std::collections::BTreeMap;

use aws_sdk_s3::types::{Delete, EncodingType, ObjectIdentifier};
use mudeck_engine::Class;
use mudeck_model::Record;
use mudeck_provider::storage::{MARK, MOST_COUNTED, holds_objects};

use crate::support::ec2::text;
use crate::support::prelude::*;

/// Begins the keys of what mudeck puts in a bucket for its own use, which goes with the bucket.
pub const SCRATCH: &str = "mudeck-scratch/";

pub struct Version {
    pub key: String,
    pub id: Option<String>,
    /// None for a delete marker.
    pub e_tag: Option<String>,
}

/// The key and the version that a page begins after.
type Marker = (Option<String>, Option<String>);

/// A key from a listing that was asked for URL encoding, since XML cannot hold every key. S3 writes
/// a space as `+`.
pub fn decoded(listed: Option<&str>) -> String {
    let spaced = listed.unwrap_or_default().replace('+', " ");
    percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy().into_owned()
}

/// XML has no way to write most control characters, and its parsers respell the others.
fn fits_in_xml(key: &str) -> bool {
    !key.contains(|it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{fffe}' | '\u{ffff}'))
}

/// One page of the versions under a prefix, and the marker of the next if there is one.
async fn page(
    aws: &Aws,
    bucket: &str,
    prefix: &str,
    (key, version): Marker,
) -> Result<(Vec<Version>, Option<Marker>)> {
    let request = aws.s3().list_object_versions().bucket(bucket).prefix(prefix);
    let request = request.set_key_marker(key).set_version_id_marker(version);
    let Some(page) = aws.read(request.encoding_type(EncodingType::Url)).await.found()? else {
        return Ok((Vec::new(), None));
    };
    let is_encoded = page.encoding_type.is_some();
    let key_of = |listed: Option<&str>| if is_encoded { decoded(listed) } else { text(listed) };
    let versions = page.versions.into_iter().flatten().map(|version| Version {
        key: key_of(version.key()),
        e_tag: Some(text(version.e_tag()).replace('"', "")),
        id: version.version_id,
    });
    let markers = page.delete_markers.into_iter().flatten().map(|marker| Version {
        key: key_of(marker.key()),
        id: marker.version_id,
        e_tag: None,
    });
    let has_next = page.is_truncated == Some(true) && page.next_key_marker.is_some();
    let next_key = key_of(page.next_key_marker.as_deref());
    let next = has_next.then_some((Some(next_key), page.next_version_id_marker));
    Ok((versions.chain(markers).collect(), next))
}

pub async fn first_page(aws: &Aws, bucket: &str, prefix: &str) -> Result<Vec<Version>> {
    Ok(page(aws, bucket, prefix, (None, None)).await?.0)
}

/// What we put on an object that we write.
pub struct Marks {
    /// This deploy wrote it.
    pub is_ours: bool,
    pub md5: Option<String>,
}

/// With no `version`, those of the current one. None if it has gone since it was listed.
pub async fn marks(
    aws: &Aws,
    bucket: &str,
    key: &str,
    version: Option<String>,
) -> Result<Option<Marks>> {
    let request = aws.s3().head_object().bucket(bucket).key(key).set_version_id(version);
    let metadata = aws.read(request).await.found()?.map(|head| head.metadata.unwrap_or_default());
    Ok(metadata.map(|mut metadata| Marks {
        is_ours: metadata.get(MARK).is_some_and(|mark| mark == aws.deploy_id()),
        md5: metadata.remove(super::upload::DIGEST),
    }))
}

async fn is_scratch(aws: &Aws, bucket: &str, key: &str, id: Option<String>) -> Result<bool> {
    let version = id.filter(|id| id != "null");
    Ok(key.starts_with(SCRATCH)
        && marks(aws, bucket, key, version).await?.is_none_or(|it| it.is_ours))
}

/// Counts the versions that deleting these uploads would leave.
pub async fn count_foreign(aws: &Aws, bucket: &str, uploads: &[Record]) -> Result<Contents> {
    let digests = uploads.iter().filter_map(|it| Some((it.want["key"].as_str()?, &it.want["md5"])));
    let digests: BTreeMap<_, _> = digests.collect();
    let (mut count, mut next) = (0, Some((None, None)));
    while let Some(marker) = next.take_if(|_| count < MOST_COUNTED) {
        let versions;
        (versions, next) = page(aws, bucket, "", marker).await?;
        for Version { key, id, e_tag } in versions {
            let Some(e_tag) = e_tag else { continue };
            let is_upload = match digests.get(key.as_str()) {
                Some(digest) if **digest == *e_tag => true,
                // In a bucket that has never had versions, the only one needs no naming.
                Some(_) => {
                    let marks = marks(aws, bucket, &key, id.filter(|id| id != "null")).await?;
                    marks.is_none_or(|marks| marks.is_ours)
                }
                None => is_scratch(aws, bucket, &key, id).await?,
            };
            count += usize::from(!is_upload);
        }
    }
    Ok(Contents { count, noun: "object", has_more: next.is_some() })
}

/// Deletes every version if the operator agreed to that; otherwise only our scratch files, and
/// markers that hide nothing.
pub async fn delete_all(aws: &Aws, bucket: &str) -> Result<()> {
    let mut deleted = 0;
    loop {
        let page = first_page(aws, bucket, "").await?;
        if page.is_empty() {
            return Ok(());
        }
        deleted += page.len();
        if aws.cx.may(Class::Empty) {
            let (batch, odd) = page.into_iter().partition(|version| fits_in_xml(&version.key));
            delete_batch(aws, bucket, batch).await?;
            delete_singly(aws, bucket, odd).await?;
        } else {
            for version in page.iter().filter(|version| version.e_tag.is_some()) {
                if !is_scratch(aws, bucket, &version.key, version.id.clone()).await? {
                    return Err(holds_objects(bucket));
                }
            }
            delete_singly(aws, bucket, page).await?;
        }
        aws.cx.report(format!("emptying it: {deleted} deleted"));
    }
}

async fn delete_singly(aws: &Aws, bucket: &str, versions: Vec<Version>) -> Result<()> {
    for Version { key, id, .. } in versions {
        aws.delete(aws.s3().delete_object().bucket(bucket).key(key).set_version_id(id)).await?;
    }
    Ok(())
}

async fn delete_batch(aws: &Aws, bucket: &str, versions: Vec<Version>) -> Result<()> {
    if versions.is_empty() {
        return Ok(());
    }
    let objects = versions.into_iter().map(|version| {
        ObjectIdentifier::builder().key(version.key).set_version_id(version.id).build().ok()
    });
    let batch = Delete::builder().set_objects(objects.collect()).quiet(true).build().complete()?;
    let reply = aws.change(aws.s3().delete_objects().bucket(bucket).delete(batch)).await?;
    match reply.errors().first() {
        Some(refusal) => Err(Fault::Failed(format!(
            "the object {} cannot be deleted: {}",
            text(refusal.key()),
            text(refusal.message())
        ))),
        None => Ok(()),
    }
}
