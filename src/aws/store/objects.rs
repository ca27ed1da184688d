//! S3 and KMS as the storage under a team's store.

use anyhow::{Context, Result};
use async_trait::async_trait;
use aws_sdk_s3::operation::list_objects_v2::ListObjectsV2Output;
use aws_sdk_s3::primitives::ByteStream;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_types::Blob;
use aws_smithy_types::date_time::{DateTime, Format};
use futures::future::try_join_all;
use mudeck_engine::Access;
use mudeck_model::clock::{Time, seconds};
use mudeck_model::text::root_cause;
use mudeck_store::Unreachable;
use mudeck_store::team::{Condition, Listed, Object, Objects};

use super::connection::{Connection, DEADLINE, unless};
use super::location::Location;
use crate::support::arn;
use crate::support::interceptors::ReadReply;

/// In bytes a second. A slower link is taken to be down.
const SLOWEST_UPLOAD: u64 = 50_000;
/// Binds a wrapped key to what it is for, and shows that in CloudTrail.
const SCOPE: &str = "mudeck";
const DELETES_AT_ONCE: usize = 16;

pub struct S3Objects {
    pub(super) location: Location,
    pub(super) connection: Connection,
}

fn time(at: DateTime) -> Option<Time> {
    Time::from_timestamp(at.secs(), 0)
}

fn date_of(reply: &HttpResponse) -> Option<Time> {
    time(DateTime::from_str(reply.headers().get("date")?, Format::HttpDate).ok()?)
}

async fn read_body(mut body: ByteStream) -> Result<Vec<u8>, Unreachable> {
    let (mut content, broken) = (Vec::new(), |why| Unreachable(format!("s3:GetObject: {why}")));
    loop {
        match tokio::time::timeout(DEADLINE, body.try_next()).await {
            Ok(Ok(Some(bytes))) => content.extend_from_slice(&bytes),
            Ok(Ok(None)) => return Ok(content),
            Ok(Err(error)) => return Err(broken(root_cause(&error))),
            Err(_) => return Err(broken("its answer stopped coming".into())),
        }
    }
}

impl S3Objects {
    /// The profile of `access` is the store's. `region` is where to try first, and where a new
    /// bucket goes.
    pub fn new(
        access: Access,
        location: Location,
        region: Option<String>,
        endpoint: Option<String>,
    ) -> Self {
        Self { location, connection: Connection::new(access, region, endpoint) }
    }

    fn key(&self, key: &str) -> String {
        format!("{}{key}", self.location.prefix)
    }

    async fn pages(
        &self,
        prefix: &str,
        delimiter: Option<&str>,
    ) -> Result<Vec<ListObjectsV2Output>> {
        let (mut pages, mut token) = (Vec::new(), None);
        loop {
            let list = self.connection.send("s3:ListBucket", DEADLINE, |it| {
                let request = it.s3.list_objects_v2().bucket(&self.location.bucket);
                let request =
                    request.prefix(self.key(prefix)).set_continuation_token(token.clone());
                request.set_delimiter(delimiter.map(str::to_owned)).send()
            });
            let page = list.await?;
            token = page.next_continuation_token.clone().filter(|next| !next.is_empty());
            pages.push(page);
            if token.is_none() {
                return Ok(pages);
            }
        }
    }

    /// The first page of the store's keys.
    pub(super) async fn first_keys(&self) -> Result<Vec<String>> {
        let Location { bucket, prefix } = &self.location;
        let list = self.connection.send("s3:ListBucket", DEADLINE, |it| {
            it.s3.list_objects_v2().bucket(bucket).prefix(prefix).send()
        });
        let keys = list.await?.contents.into_iter().flatten().filter_map(|object| object.key);
        Ok(keys.filter_map(|key| Some(key.strip_prefix(prefix)?.to_owned())).collect())
    }

    /// The key and the id of each version and each delete marker, newest first for a key.
    async fn versions(&self, prefix: &str) -> Result<Vec<(String, Option<String>)>> {
        let (mut all, mut after) = (Vec::new(), (None, None));
        loop {
            let list = self.connection.send("s3:ListBucketVersions", DEADLINE, |it| {
                let request = it.s3.list_object_versions().bucket(&self.location.bucket);
                let request = request.prefix(prefix).set_key_marker(after.0.clone());
                request.set_version_id_marker(after.1.clone()).send()
            });
            let page = list.await?;
            let markers =
                page.delete_markers.into_iter().flatten().map(|it| (it.key, it.version_id));
            let versions = page.versions.into_iter().flatten().map(|it| (it.key, it.version_id));
            all.extend(markers.chain(versions).filter_map(|(key, id)| Some((key?, id))));
            if page.is_truncated != Some(true) || page.next_key_marker.is_none() {
                return Ok(all);
            }
            after = (page.next_key_marker, page.next_version_id_marker);
        }
    }

    /// The oldest goes first, so that a kill never brings an old version back.
    async fn delete_versions(&self, versions: &[(String, Option<String>)]) -> Result<()> {
        for (key, version) in versions.iter().rev() {
            let delete = self.connection.send("s3:DeleteObjectVersion", DEADLINE, |it| {
                let request = it.s3.delete_object().bucket(&self.location.bucket).key(key);
                request.set_version_id(version.clone()).send()
            });
            unless(delete.await, &["NoSuchKey", "NoSuchVersion"])?;
        }
        Ok(())
    }
}

#[async_trait]
impl Objects for S3Objects {
    fn locate(&self, key: &str) -> String {
        format!("{}/{key}", self.location)
    }

    async fn get(&self, key: &str) -> Result<Option<Object>> {
        let served_at = ReadReply::new(date_of);
        let get = self.connection.send("s3:GetObject", DEADLINE, |it| {
            let request = it.s3.get_object().bucket(&self.location.bucket).key(self.key(key));
            request.customize().interceptor(served_at.clone()).send()
        });
        // A bucket that is missing has no manifest, and that is reported with its remedy.
        let Some(reply) = unless(get.await, &["NoSuchKey", "NoSuchBucket"])? else {
            return Ok(None);
        };
        Ok(Some(Object {
            tag: reply.e_tag.context("s3:GetObject: its answer has no ETag")?,
            written_at: reply.last_modified.and_then(time),
            served_at: served_at.take(),
            content: read_body(reply.body).await?,
        }))
    }

    async fn put(
        &self,
        key: &str,
        content: &[u8],
        condition: &Condition,
    ) -> Result<Option<String>> {
        let deadline = DEADLINE + seconds(content.len() as u64 / SLOWEST_UPLOAD);
        let put = self.connection.send("s3:PutObject", deadline, |it| {
            let request = it.s3.put_object().bucket(&self.location.bucket).key(self.key(key));
            let request = request.body(content.to_vec().into());
            match condition {
                Condition::Any => request.send(),
                Condition::Absent => request.if_none_match("*").send(),
                Condition::HasTag(tag) => request.if_match(tag).send(),
            }
        });
        // If-Match on an object that has gone gives "not found".
        let refusals = ["PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"];
        let reply = unless(put.await, &refusals)?;
        reply.map(|reply| reply.e_tag.context("s3:PutObject: its answer has no ETag")).transpose()
    }

    async fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let pages = self.pages(prefix, None).await?.into_iter();
        let listed = pages.flat_map(|page| page.contents).flatten().filter_map(|object| {
            let key = object.key?.strip_prefix(&self.location.prefix)?.to_owned();
            Some(Listed { key, tag: object.e_tag? })
        });
        Ok(listed.collect())
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        let (pages, within) = (self.pages(prefix, Some("/")).await?, self.key(prefix));
        let folders = pages.into_iter().flat_map(|page| page.common_prefixes).flatten();
        let name = |path: String| Some(path.strip_prefix(&within)?.strip_suffix('/')?.to_owned());
        Ok(folders.filter_map(|folder| name(folder.prefix?)).collect())
    }

    async fn erase(&self, key: &str) -> Result<()> {
        let key = self.key(key);
        let mut versions = self.versions(&key).await?;
        versions.retain(|(other, _)| *other == key || other.starts_with(&format!("{key}/")));
        versions.sort_by(|one, other| one.0.cmp(&other.0));
        let by_key: Vec<_> = versions.chunk_by(|one, other| one.0 == other.0).collect();
        for some in by_key.chunks(DELETES_AT_ONCE) {
            try_join_all(some.iter().map(|versions| self.delete_versions(versions))).await?;
        }
        Ok(())
    }

    async fn wrap(&self, wrapping_key: &str, scope: &str, data_key: &[u8]) -> Result<Vec<u8>> {
        let encrypt = self.connection.send("kms:Encrypt", DEADLINE, |it| {
            let request = it
                .kms(arn::region(wrapping_key).unwrap_or_default())
                .encrypt()
                .key_id(wrapping_key);
            request.encryption_context(SCOPE, scope).plaintext(Blob::new(data_key)).send()
        });
        Ok(encrypt.await?.ciphertext_blob.context("kms:Encrypt: its answer is empty")?.into_inner())
    }

    async fn unwrap(&self, wrapping_key: &str, scope: &str, wrapped: &[u8]) -> Result<Vec<u8>> {
        let decrypt = self.connection.send("kms:Decrypt", DEADLINE, |it| {
            let request = it
                .kms(arn::region(wrapping_key).unwrap_or_default())
                .decrypt()
                .key_id(wrapping_key);
            request.encryption_context(SCOPE, scope).ciphertext_blob(Blob::new(wrapped)).send()
        });
        Ok(decrypt.await?.plaintext.context("kms:Decrypt: its answer is empty")?.into_inner())
    }
}
