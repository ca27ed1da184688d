//! Finds or makes the KMS key of a store.

use anyhow::{Context, Result, ensure};
use aws_sdk_kms::types::{KeyManagerType, KeyMetadata, KeySpec, Tag};
use mudeck_model::tags;
use mudeck_model::text::fingerprint;
use mudeck_store::Unreachable;

use super::connection::{DEADLINE, code_of, unless};
use super::objects::S3Objects;
use crate::support::arn;

const NOT_FOUND: &str = "NotFoundException";

impl S3Objects {
    /// A key's making has no token, so this is how one whose reply was lost is found again.
    fn key_description(&self) -> String {
        format!("Wraps the secrets of the mudeck store {}", self.location)
    }

    async fn describe_key(&self, id: &str) -> Result<Option<KeyMetadata>> {
        let describe = self.connection.send("kms:DescribeKey", DEADLINE, |it| {
            let region = arn::region(id).unwrap_or(&it.region);
            it.kms(region).describe_key().key_id(id).send()
        });
        Ok(unless(describe.await, &[NOT_FOUND])?.and_then(|reply| reply.key_metadata))
    }

    /// The ARN of a key that the operator named by its id, ARN or alias.
    pub(super) async fn usable_key(&self, id: &str) -> Result<String> {
        let key = self.describe_key(id).await?.filter(|key| key.enabled);
        let key = key.with_context(|| {
            format!("there is no enabled KMS key `{id}`; an alias begins `alias/`")
        })?;
        ensure!(
            key.key_manager != Some(KeyManagerType::Aws)
                && key.key_spec.as_ref().is_none_or(|it| *it == KeySpec::SymmetricDefault),
            "the store needs a symmetric KMS key of your own, and `{id}` is not one"
        );
        key.arn.context("kms:DescribeKey: its answer has no ARN")
    }

    /// The key that an earlier attempt made for this store.
    pub(super) async fn find_key(&self) -> Result<Option<String>> {
        let mut marker = None;
        loop {
            let list = self.connection.send("kms:ListKeys", DEADLINE, |it| {
                it.kms(&it.region).list_keys().limit(1000).set_marker(marker.clone()).send()
            });
            let page = list.await?;
            for id in page.keys().iter().filter_map(|key| key.key_id()) {
                let key =
                    unless(self.describe_key(id).await, &["AccessDeniedException"])?.flatten();
                let is_ours = |it: &KeyMetadata| it.description == Some(self.key_description());
                if let Some(key) = key.filter(|key| key.enabled && is_ours(key)) {
                    return Ok(key.arn);
                }
            }
            marker = page.next_marker;
            if marker.is_none() {
                return Ok(None);
            }
        }
    }

    pub(super) async fn create_key(&self) -> Result<String> {
        let tag = Tag::builder().tag_key(tags::STORE).tag_value("true").build()?;
        let create = self.connection.send("kms:CreateKey", DEADLINE, |it| {
            let request = it.kms(&it.region).create_key().description(self.key_description());
            request.tags(tag.clone()).send()
        });
        let key = create.await?.key_metadata.and_then(|key| key.arn);
        key.context("kms:CreateKey: its answer has no ARN")
    }

    /// The alias tells a person who looks through the account's keys that this one is in use.
    pub(super) async fn name_key(&self, key: &str) -> Result<()> {
        let alias = format!("alias/mudeck-store-{}", fingerprint(self.location.to_string()));
        let create = self.connection.send("kms:CreateAlias", DEADLINE, |it| {
            it.kms(&it.region).create_alias().alias_name(&alias).target_key_id(key).send()
        });
        match unless(create.await, &["AlreadyExistsException"]) {
            // A new key takes a moment to be seen everywhere.
            Err(error) if code_of(&error) == NOT_FOUND => {
                Err(Unreachable(error.to_string()).into())
            }
            answer => answer.map(drop),
        }
    }
}
