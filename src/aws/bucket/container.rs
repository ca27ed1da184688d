//! The bucket itself, and its settings.

use std::collections::BTreeSet;

use aws_sdk_s3::types::{BucketAbacStatus, BucketLocationConstraint};
use aws_sdk_s3::types::{
    BucketVersioningStatus, CorsConfiguration, CorsRule, CreateBucketConfiguration, ErrorDocument,
    IndexDocument, ObjectOwnership, OwnershipControls, OwnershipControlsRule,
    PublicAccessBlockConfiguration, Tag, Tagging, VersioningConfiguration, WebsiteConfiguration,
};
use mudeck_model::Record;
use mudeck_provider::storage::EMPTYING_FLAG;

use super::{acl, encryption, lifecycle, versions};
use crate::support::arn;
use crate::support::ec2::text;
use crate::support::prelude::*;

const WEBSITE: Output = Output::public("website");

/// The regions whose website hosts have a dash where the others have a dot.
const DASHED: &str = "us-east-1 us-west-1 us-west-2 eu-west-1 ap-southeast-1 ap-southeast-2 \
                      ap-northeast-1 sa-east-1 us-gov-west-1";

/// An S3 bucket.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Bucket<T: Text = String> {
    #[effect(in_place)]
    pub versioning: bool,
    /// Empty unless it is a website.
    #[effect(in_place, key = "web_index_object web")]
    pub index_page: T,
    #[effect(in_place, key = "web_error_object web")]
    pub error_page: T,
    #[effect(in_place)]
    pub cors: Vec<Cors<T>>,
    #[effect(in_place, about = "its block on public policies")]
    pub blocks_public_policies: bool,
    #[effect(in_place, about = "its block on public ACLs")]
    pub blocks_public_acls: bool,
    #[effect(in_place, about = "whether it takes ACLs")]
    pub has_acls: bool,
    #[effect(in_place)]
    pub acl: Option<T>,
    /// An ARN; empty for none.
    #[effect(in_place, key = "kms_key_id")]
    pub kms_key: Option<T>,
    #[effect(by = lifecycle_effect)]
    pub lifecycle_rules: Option<lifecycle::Rules<T>>,
}

fn lifecycle_effect(have: &Bucket, want: &Bucket) -> Effect {
    lifecycle::effect(&have.lifecycle_rules, &want.lifecycle_rules)
}

/// A rule for requests from other sites.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cors<T: Text = String> {
    pub origins: BTreeSet<T>,
    pub methods: BTreeSet<T>,
    pub headers: BTreeSet<T>,
    pub exposed: BTreeSet<T>,
    pub max_age: i32,
}

impl Bucket {
    /// What `want` leaves to others is not read.
    async fn read(aws: &Aws, name: &str, want: &Self) -> Result<Self> {
        let s3 = aws.s3();
        let (versioning, website, cors, block, ownership) = tokio::try_join!(
            async { aws.read(s3.get_bucket_versioning().bucket(name)).await.found() },
            async { aws.read(s3.get_bucket_website().bucket(name)).await.found() },
            async { aws.read(s3.get_bucket_cors().bucket(name)).await.found() },
            async { aws.read(s3.get_public_access_block().bucket(name)).await.found() },
            async { aws.read(s3.get_bucket_ownership_controls().bucket(name)).await.found() },
        )?;
        let rule = |rule: &CorsRule| {
            let [origins, methods, headers, exposed] = [
                rule.allowed_origins(),
                rule.allowed_methods(),
                rule.allowed_headers(),
                rule.expose_headers(),
            ]
            .map(|list| list.iter().cloned().collect());
            Cors {
                origins,
                methods,
                headers,
                exposed,
                max_age: rule.max_age_seconds().unwrap_or_default(),
            }
        };
        let (website, block) =
            (website.as_ref(), block.and_then(|reply| reply.public_access_block_configuration));
        let ownership = ownership.and_then(|reply| reply.ownership_controls?.rules.pop());
        Ok(Self {
            versioning: versioning.and_then(|reply| reply.status)
                == Some(BucketVersioningStatus::Enabled),
            index_page: text(
                website.and_then(|site| site.index_document()).map(IndexDocument::suffix),
            ),
            error_page: text(
                website.and_then(|site| site.error_document()).map(ErrorDocument::key),
            ),
            cors: cors.iter().flat_map(|reply| reply.cors_rules()).map(rule).collect(),
            blocks_public_policies: block.as_ref().is_some_and(|block| {
                block.block_public_policy == Some(true)
                    || block.restrict_public_buckets == Some(true)
            }),
            blocks_public_acls: block.is_some_and(|block| {
                block.block_public_acls == Some(true) || block.ignore_public_acls == Some(true)
            }),
            has_acls: ownership
                .is_none_or(|rule| rule.object_ownership != ObjectOwnership::BucketOwnerEnforced),
            acl: match want.acl {
                Some(_) => Some(acl::read(aws, name).await?.to_owned()),
                None => None,
            },
            kms_key: match want.kms_key {
                Some(_) => Some(encryption::read(aws, name).await?),
                None => None,
            },
            lifecycle_rules: match want.lifecycle_rules {
                Some(_) => Some(lifecycle::read(aws, name).await?),
                None => None,
            },
        })
    }

    /// S3 turns ACLs off only while the bucket's is private, and takes a public one only once they
    /// are on and not blocked.
    async fn set_access(&self, aws: &Aws, name: &str, have: &Self) -> Result<()> {
        let new_acl = self.acl.as_deref().filter(|_| self.acl != have.acl);
        // While public grants are ignored, S3 does not show them.
        let turns_acls_off = self.acl.is_some() && have.has_acls && !self.has_acls;
        if have.has_acls && new_acl == Some(acl::PRIVATE) || turns_acls_off {
            acl::set(aws, name, acl::PRIVATE).await?;
        }
        let (policies, acls) = (self.blocks_public_policies, self.blocks_public_acls);
        if (policies, acls) != (have.blocks_public_policies, have.blocks_public_acls) {
            let block = PublicAccessBlockConfiguration::builder()
                .block_public_policy(policies)
                .restrict_public_buckets(policies)
                .block_public_acls(acls)
                .ignore_public_acls(acls);
            aws.change(
                aws.s3()
                    .put_public_access_block()
                    .bucket(name)
                    .public_access_block_configuration(block.build()),
            )
            .await?;
        }
        if self.has_acls != have.has_acls {
            let ownership = if self.has_acls {
                ObjectOwnership::BucketOwnerPreferred
            } else {
                ObjectOwnership::BucketOwnerEnforced
            };
            let controls = OwnershipControls::builder()
                .rules(
                    OwnershipControlsRule::builder()
                        .object_ownership(ownership)
                        .build()
                        .complete()?,
                )
                .build()
                .complete()?;
            aws.change(
                aws.s3().put_bucket_ownership_controls().bucket(name).ownership_controls(controls),
            )
            .await?;
        }
        if let Some(public) = new_acl.filter(|new| *new != acl::PRIVATE) {
            acl::set(aws, name, public).await?;
        }
        Ok(())
    }

    async fn set_serving(&self, aws: &Aws, name: &str, have: &Self) -> Result<()> {
        let s3 = aws.s3();
        if self.index_page.is_empty() && !have.index_page.is_empty() {
            aws.delete(s3.delete_bucket_website().bucket(name)).await?;
        } else if (&self.index_page, &self.error_page) != (&have.index_page, &have.error_page) {
            let site = WebsiteConfiguration::builder().index_document(
                IndexDocument::builder().suffix(&self.index_page).build().complete()?,
            );
            let site = site
                .error_document(ErrorDocument::builder().key(&self.error_page).build().complete()?);
            aws.change(s3.put_bucket_website().bucket(name).website_configuration(site.build()))
                .await?;
        }
        if self.cors.is_empty() && !have.cors.is_empty() {
            aws.delete(s3.delete_bucket_cors().bucket(name)).await?;
        } else if self.cors != have.cors {
            let rule = |rule: &Cors| {
                let builder = CorsRule::builder()
                    .set_allowed_origins(as_list(&rule.origins))
                    .set_allowed_methods(as_list(&rule.methods));
                builder
                    .set_allowed_headers(as_list(&rule.headers))
                    .set_expose_headers(as_list(&rule.exposed))
                    .max_age_seconds(rule.max_age)
                    .build()
                    .ok()
            };
            aws.change(
                s3.put_bucket_cors().bucket(name).cors_configuration(
                    CorsConfiguration::builder()
                        .set_cors_rules(self.cors.iter().map(rule).collect())
                        .build()
                        .complete()?,
                ),
            )
            .await?;
        }
        Ok(())
    }
}

/// The region that S3 means by a bucket's location.
pub fn region_of(location: Option<&BucketLocationConstraint>) -> String {
    match location.map_or("", AsRef::as_ref) {
        "" => "us-east-1",
        "EU" => "eu-west-1",
        region => region,
    }
    .to_owned()
}

fn website_url(bucket: &str, region: &str) -> String {
    let separator = if DASHED.split(' ').any(|each| each == region) { '-' } else { '.' };
    let ending = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("http://{bucket}.s3-website{separator}{region}.amazonaws.com{ending}/")
}

impl Kind for Bucket {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, ARN.info, URL.info, WEBSITE.info],
        data: Some("its objects"),
        emptied_by: Some(EMPTYING_FLAG),
        permissions: "s3:CreateBucket s3:DeleteBucket s3:TagResource s3:UntagResource \
                      s3:GetBucketAbac s3:GetBucketTagging \
                      s3:PutBucketTagging s3:GetBucketVersioning s3:PutBucketVersioning \
                      s3:GetBucketWebsite s3:PutBucketWebsite s3:DeleteBucketWebsite \
                      s3:GetBucketCORS s3:PutBucketCORS s3:GetBucketPublicAccessBlock \
                      s3:PutBucketPublicAccessBlock s3:GetBucketOwnershipControls \
                      s3:PutBucketOwnershipControls s3:ListBucket s3:ListBucketVersions \
                      s3:DeleteObject s3:DeleteObjectVersion",
        ..KindInfo::new("aws.bucket", "bucket", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let (name, region) = (target.name.as_str(), aws.region());
        let tags = match aws
            .read(aws.s3().get_bucket_tagging().bucket(name).expected_bucket_owner(aws.account()))
            .await
        {
            Ok(reply) => reply.tag_set.into_iter().map(|tag| (tag.key, tag.value)).collect(),
            Err(fault) => match fault.code() {
                "NoSuchBucket" => return Ok(Vec::new()),
                "NoSuchTagSet" => Tags::new(),
                "AccessDenied" | "PermanentRedirect" if !target.is_claimed => {
                    return Err(Fault::Failed(format!(
                        "the name {name} may be another account's or region's ({fault})"
                    )));
                }
                _ => return Err(fault),
            },
        };
        let spec = if target.existence_only {
            Self::default()
        } else {
            Self::read(aws, name, &target.spec).await?
        };
        let website = (!spec.index_page.is_empty()).then(|| website_url(name, region));
        let observed = Observed::new(name, spec)
            .tagged(tags)
            .output(NAME, name)
            .output(ARN, &*arn::build("s3", region, "", name));
        Ok(vec![observed.output(URL, &*format!("s3://{name}")).output(WEBSITE, website.as_deref())])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let location = (aws.region() != "us-east-1").then(|| aws.region().into());
        let settings = CreateBucketConfiguration::builder()
            .set_location_constraint(location)
            .set_tags(tag_list!(Tag, target.tags));
        aws.create(
            aws.s3()
                .create_bucket()
                .bucket(&target.name)
                .create_bucket_configuration(settings.build()),
        )
        .await
        .map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let (want, have) = (&target.spec, &observed.spec);
        want.set_access(aws, &observed.id, have).await?;
        if want.versioning != have.versioning {
            let status = if want.versioning {
                BucketVersioningStatus::Enabled
            } else {
                BucketVersioningStatus::Suspended
            };
            aws.change(
                aws.s3().put_bucket_versioning().bucket(&observed.id).versioning_configuration(
                    VersioningConfiguration::builder().status(status).build(),
                ),
            )
            .await?;
        }
        if let Some(key) = want.kms_key.as_ref().filter(|_| want.kms_key != have.kms_key) {
            encryption::set(aws, &observed.id, key).await?;
        }
        let rules = want.lifecycle_rules.as_ref();
        if let Some(rules) = rules.filter(|_| want.lifecycle_rules != have.lifecycle_rules) {
            lifecycle::set(aws, &observed.id, rules).await?;
        }
        want.set_serving(aws, &observed.id, have).await
    }

    async fn contents(aws: &Aws, id: &str, entries: &[Record]) -> Result<Option<Contents>> {
        versions::count_foreign(aws, id, entries).await.map(Some)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        if observed.tag(mudeck_model::tags::STORE).is_some() {
            return Err(Fault::Failed(format!(
                "{} holds a team's store, so it is never deleted; pass `--keep` for it",
                observed.id
            )));
        }
        versions::delete_all(aws, &observed.id).await?;
        aws.delete(aws.s3().delete_bucket().bucket(&observed.id)).await.blocked(
            "BucketNotEmpty",
            "something that is still writing to it",
            minutes(2),
        )
    }

    fn metrics(record: &Record) -> Vec<Metric> {
        let daily = |storage| {
            let bucket = Measured::new("AWS/S3", "BucketName", &record.name);
            bucket.and("StorageType", storage).every(86_400)
        };
        vec![
            daily("StandardStorage").average("Standard storage", "BucketSizeBytes", Unit::Bytes),
            daily("AllStorageTypes").average("Objects", "NumberOfObjects", Unit::Count("")),
        ]
    }

    fn charges(&self, _: &Surroundings) -> Vec<Charge> {
        vec![Charge::ByUse("storage"), Charge::ByUse("requests")]
    }

    fn outline(&self, outputs: &Outputs) -> Outline {
        Outline::default().opened_at(Page::at(outputs.text(WEBSITE)))
    }
}

impl Tagged for Bucket {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        // The call replaces them all.
        let all: Tags = observed
            .tags
            .clone()
            .into_iter()
            .filter(|(key, _)| !unset.contains(key))
            .chain(set.clone())
            .collect();
        let tagging = Tagging::builder().set_tag_set(tag_list!(Tag, all)).build().complete()?;
        let request = aws.s3().put_bucket_tagging().bucket(&observed.id).tagging(tagging);
        match aws.change(request).await {
            Err(Fault::Refused { .. }) if has_abac(aws, &observed.id).await => {
                retag_by_s3_control(aws, observed.get(ARN), set, unset).await
            }
            answer => answer.map(drop),
        }
    }
}

/// Whether its tags decide who may use it, which bars replacing them all at once.
async fn has_abac(aws: &Aws, bucket: &str) -> bool {
    let reply = aws.read(aws.s3().get_bucket_abac().bucket(bucket)).await;
    reply.ok().and_then(|reply| reply.abac_status?.status) == Some(BucketAbacStatus::Enabled)
}

async fn retag_by_s3_control(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let (client, tags) = (aws.s3_control(), tag_list!(aws_sdk_s3control::types::Tag, set));
    let tag = client.tag_resource().account_id(aws.account()).resource_arn(arn).set_tags(tags);
    let untag = client.untag_resource().account_id(aws.account()).resource_arn(arn);
    aws.retag(set, tag, unset, untag.set_tag_keys(Some(unset.into()))).await
}
