//! The settings that a store's bucket must have. Each is added to what the bucket has already.

use anyhow::{Result, bail, ensure};
use aws_sdk_s3::operation::get_bucket_lifecycle_configuration as lifecycle;
use aws_sdk_s3::types::{
    BucketLifecycleConfiguration, BucketVersioningStatus, ExpirationStatus, LifecycleRule,
    LifecycleRuleFilter, NoncurrentVersionExpiration, PublicAccessBlockConfiguration,
    ServerSideEncryption, ServerSideEncryptionByDefault, ServerSideEncryptionConfiguration,
    ServerSideEncryptionRule, Tag, Tagging, VersioningConfiguration,
};
use mudeck_model::tags;
use mudeck_model::text::fingerprint;
use mudeck_store::team::LEASES;
use serde_json::Value as Json;

use super::connection::{DEADLINE, unless};
use super::objects::S3Objects;
use super::policies::{bucket_statements, document};
use crate::support::one_or_many;

type Lifecycle = lifecycle::GetBucketLifecycleConfigurationOutput;

/// For how many days a version is kept once it has been overwritten, by the prefix of its key.
const OLD_VERSIONS: [(&str, i32); 2] = [(LEASES, 1), ("", 30)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Tag,
    Private,
    Versioned,
    Encrypted,
    Policy,
    Lifecycle,
}

impl Setting {
    pub const ALL: [Self; 6] =
        [Self::Tag, Self::Private, Self::Versioned, Self::Encrypted, Self::Policy, Self::Lifecycle];

    /// What giving it to a bucket does.
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Tag => "tag it as a store, so that no deploy can adopt or delete it",
            Self::Private => "block all public access to it",
            Self::Versioned => "turn on versioning",
            Self::Encrypted => "encrypt new objects with S3's own keys",
            Self::Policy => "deny everyone the deletion of the bucket and of its journals",
            Self::Lifecycle => {
                "expire overwritten versions: a lease's after a day, others after 30"
            }
        }
    }
}

pub fn store_tag() -> Result<Tag> {
    Ok(Tag::builder().key(tags::STORE).value("true").build()?)
}

/// Sends a request about the store's bucket, with these of its fields set.
macro_rules! on_bucket {
    ($objects:expr, $action:literal, $method:ident $(, $field:ident = $value:expr)*) => {
        $objects.connection.send($action, DEADLINE, |clients| {
            clients.s3.$method().bucket(&$objects.location.bucket)$(.$field($value))*.send()
        })
    };
}
pub(super) use on_bucket;

#[expect(deprecated, reason = "an older rule has its prefix outside its filter")]
fn prefix_of(rule: &LifecycleRule) -> &str {
    let filtered = rule.filter().and_then(|it| it.prefix().or_else(|| it.and()?.prefix()));
    filtered.or(rule.prefix()).unwrap_or_default()
}

fn removes_current_objects(rule: &LifecycleRule) -> bool {
    let expires = rule.expiration().is_some_and(|it| it.days().is_some() || it.date().is_some());
    let is_by_tag = rule.filter().is_some_and(|filter| {
        filter.tag().is_some() || filter.and().is_some_and(|all| !all.tags().is_empty())
    });
    (expires || !rule.transitions().is_empty())
        && rule.status == ExpirationStatus::Enabled
        && !is_by_tag
}

impl S3Objects {
    async fn tags(&self) -> Result<Vec<Tag>> {
        let reply = on_bucket!(self, "s3:GetBucketTagging", get_bucket_tagging).await;
        Ok(unless(reply, &["NoSuchTagSet"])?.map(|reply| reply.tag_set).unwrap_or_default())
    }

    async fn policy(&self) -> Result<Json> {
        let reply = on_bucket!(self, "s3:GetBucketPolicy", get_bucket_policy).await;
        let text = unless(reply, &["NoSuchBucketPolicy"])?.and_then(|reply| reply.policy);
        Ok(text.map_or(Ok(document(Vec::new())), |text| serde_json::from_str(&text))?)
    }

    async fn missing_statements(&self, policy: &Json) -> Result<Vec<Json>> {
        let clients = self.connection.clients().await?;
        let has_tls = clients.endpoint.as_ref().is_none_or(|url| url.starts_with("https:"));
        let (present, mut wanted) = (
            one_or_many(&policy["Statement"]),
            bucket_statements(&self.location, &clients.region, has_tls),
        );
        wanted.retain(|ours| present.iter().all(|other| other["Sid"] != ours["Sid"]));
        Ok(wanted)
    }

    async fn lifecycle(&self) -> Result<Lifecycle> {
        let action =
            on_bucket!(self, "s3:GetLifecycleConfiguration", get_bucket_lifecycle_configuration);
        let found = unless(action.await, &["NoSuchLifecycleConfiguration"])?;
        Ok(found.unwrap_or_else(|| Lifecycle::builder().build()))
    }

    fn missing_rules(&self, present: &[LifecycleRule]) -> Result<Vec<LifecycleRule>> {
        let rule = |(within, days)| {
            let prefix = format!("{}{within}", self.location.prefix);
            LifecycleRule::builder()
                .id(format!("mudeck-store-{}", fingerprint(&prefix)))
                .status(ExpirationStatus::Enabled)
                .filter(LifecycleRuleFilter::builder().prefix(prefix).build())
                .noncurrent_version_expiration(
                    NoncurrentVersionExpiration::builder().noncurrent_days(days).build(),
                )
                .build()
        };
        let mut wanted = OLD_VERSIONS.into_iter().map(rule).collect::<Result<Vec<_>, _>>()?;
        wanted.retain(|ours| present.iter().all(|other| other.id != ours.id));
        Ok(wanted)
    }

    /// It fails if the bucket is one that cannot be a store.
    pub(super) async fn has(&self, setting: Setting) -> Result<bool> {
        let (bucket, prefix) = (&self.location.bucket, &self.location.prefix);
        Ok(match setting {
            Setting::Tag => {
                let all = self.tags().await?;
                if let Some(deploy) = all.iter().find(|tag| tag.key == tags::DEPLOY) {
                    bail!(
                        "the bucket {bucket} belongs to the deploy {}, whose cleanup would delete \
                         it; choose another",
                        deploy.value
                    );
                }
                all.iter().any(|tag| tag.key == tags::STORE)
            }
            Setting::Private => {
                let read =
                    on_bucket!(self, "s3:GetBucketPublicAccessBlock", get_public_access_block);
                let reply = unless(read.await, &["NoSuchPublicAccessBlockConfiguration"])?;
                reply.and_then(|it| it.public_access_block_configuration) == Some(block_all())
            }
            Setting::Versioned => {
                let reply = on_bucket!(self, "s3:GetBucketVersioning", get_bucket_versioning).await;
                reply?.status == Some(BucketVersioningStatus::Enabled)
            }
            Setting::Encrypted => {
                let read = on_bucket!(self, "s3:GetEncryptionConfiguration", get_bucket_encryption);
                let reply =
                    unless(read.await, &["ServerSideEncryptionConfigurationNotFoundError"])?;
                reply.is_some_and(|it| it.server_side_encryption_configuration.is_some())
            }
            Setting::Policy => {
                let policy = self.policy().await?;
                let is_public = |it: &&Json| {
                    it["Effect"] == "Allow"
                        && it["Condition"].is_null()
                        && it["Principal"].to_string().contains("\"*\"")
                };
                ensure!(
                    !one_or_many(&policy["Statement"]).iter().any(|it| is_public(&it)),
                    "the policy of the bucket {bucket} lets the public in; choose another bucket"
                );
                self.missing_statements(&policy).await?.is_empty()
            }
            Setting::Lifecycle => {
                let lifecycle = self.lifecycle().await?;
                let overlaps = |rule: &&LifecycleRule| {
                    prefix.starts_with(prefix_of(rule)) || prefix_of(rule).starts_with(prefix)
                };
                let mut rules = lifecycle.rules().iter().filter(overlaps);
                if let Some(rule) = rules.find(|rule| removes_current_objects(rule)) {
                    bail!(
                        "the lifecycle rule `{}` of the bucket {bucket} would expire or archive \
                         the store's journals; narrow that rule, or choose another prefix",
                        rule.id().unwrap_or_default()
                    );
                }
                self.missing_rules(lifecycle.rules())?.is_empty()
            }
        })
    }

    pub(super) async fn give(&self, setting: Setting) -> Result<()> {
        match setting {
            Setting::Tag => {
                let mut all = self.tags().await?;
                all.retain(|tag| tag.key != tags::STORE);
                all.push(store_tag()?);
                let all = Tagging::builder().set_tag_set(Some(all)).build()?;
                on_bucket!(self, "s3:PutBucketTagging", put_bucket_tagging, tagging = all.clone())
                    .await?;
            }
            Setting::Private => {
                on_bucket!(
                    self,
                    "s3:PutBucketPublicAccessBlock",
                    put_public_access_block,
                    public_access_block_configuration = block_all()
                )
                .await?;
            }
            Setting::Versioned => {
                let on = VersioningConfiguration::builder().status(BucketVersioningStatus::Enabled);
                on_bucket!(
                    self,
                    "s3:PutBucketVersioning",
                    put_bucket_versioning,
                    versioning_configuration = on.clone().build()
                )
                .await?;
            }
            Setting::Encrypted => {
                let default = ServerSideEncryptionByDefault::builder();
                let default = default.sse_algorithm(ServerSideEncryption::Aes256).build()?;
                let rule = ServerSideEncryptionRule::builder();
                let rule = rule.apply_server_side_encryption_by_default(default).build();
                let all = ServerSideEncryptionConfiguration::builder().rules(rule).build()?;
                on_bucket!(
                    self,
                    "s3:PutEncryptionConfiguration",
                    put_bucket_encryption,
                    server_side_encryption_configuration = all.clone()
                )
                .await?;
            }
            Setting::Policy => {
                let mut policy = self.policy().await?;
                let missing = self.missing_statements(&policy).await?;
                let present = one_or_many(&policy["Statement"]).to_vec();
                policy["Statement"] = present.into_iter().chain(missing).collect();
                on_bucket!(
                    self,
                    "s3:PutBucketPolicy",
                    put_bucket_policy,
                    policy = policy.to_string()
                )
                .await?;
            }
            Setting::Lifecycle => {
                let present = self.lifecycle().await?;
                let rules = [present.rules(), &self.missing_rules(present.rules())?].concat();
                let all = BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build()?;
                on_bucket!(
                    self,
                    "s3:PutLifecycleConfiguration",
                    put_bucket_lifecycle_configuration,
                    lifecycle_configuration = all.clone(),
                    set_transition_default_minimum_object_size =
                        present.transition_default_minimum_object_size.clone()
                )
                .await?;
            }
        }
        Ok(())
    }
}

fn block_all() -> PublicAccessBlockConfiguration {
    PublicAccessBlockConfiguration::builder()
        .block_public_acls(true)
        .ignore_public_acls(true)
        .block_public_policy(true)
        .restrict_public_buckets(true)
        .build()
}
