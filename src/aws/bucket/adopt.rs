//! Finds buckets, and writes them as `buckets`.

use std::collections::BTreeSet;

use super::{Bucket, Object as Upload, Statements, versions};
use super::{acl, encryption, lifecycle};
use crate::support::describing::*;
use crate::support::statements::SELF;

pub struct Buckets;

fn rule_keys((name, rule): (&String, &lifecycle::Rule)) -> Json {
    let transition = |(class, days)| json!({"days": days, "storage_class": class});
    let mut keys = json!(rule);
    keys["name"] = json!(name);
    keys["transitions"] = rule.transitions.iter().map(transition).collect();
    keys
}

#[async_trait]
impl Adopter for Buckets {
    fn permissions(&self) -> &'static str {
        "s3:ListAllMyBuckets s3:GetBucketLocation s3:GetObject s3:GetBucketAcl"
    }

    fn sweep_permissions(&self) -> &'static str {
        "s3:ListAllMyBuckets s3:GetBucketLocation s3:GetBucketTagging"
    }

    fn group(&self) -> Group {
        Group::Storage
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let (aws, mut candidates) = (Aws::connect(cx).await?, Vec::new());
        for bucket in aws
            .pages(aws.s3().list_buckets().bucket_region(aws.region()), |page| page.buckets())
            .await?
        {
            let region = match bucket.bucket_region {
                Some(region) => Some(region),
                None => {
                    let request = aws.s3().get_bucket_location().set_bucket(bucket.name.clone());
                    Some(super::region_of(aws.read(request).await?.location_constraint()))
                }
            };
            if region.as_deref() == Some(aws.region()) {
                candidates.push(Candidate::resource(Bucket::INFO, bucket.name.as_deref()));
            }
        }
        Ok(candidates)
    }

    async fn inside(
        &self,
        cx: &Context,
        bucket: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if !bucket.is(Bucket::INFO) {
            return Ok(Vec::new());
        }
        if bucket.seen.tag(mudeck_model::tags::STORE).is_some() {
            bucket.extra = json!({"obstacle": "it holds a team's store"});
            return Ok(Vec::new());
        }
        let (aws, name) = (Aws::connect(cx).await?, &bucket.name);
        let versions = versions::first_page(&aws, name, "").await?;
        if purpose == Purpose::Cleanup {
            // Each upload says in its own metadata whether it is this deploy's.
            let keys: BTreeSet<_> = versions.into_iter().map(|version| version.key).collect();
            let upload = |key| Upload { bucket: name.clone(), key, ..Upload::default() };
            return Ok(keys.into_iter().map(upload).map(Candidate::entry).collect());
        }
        let s3 = aws.s3();
        let (rules, key) =
            (lifecycle::read(&aws, name).await?, encryption::read(&aws, name).await?);
        let logging = aws.read(s3.get_bucket_logging().bucket(name)).await?.logging_enabled;
        // A basket that named only some of the rules would remove the rest.
        let has_unusual_rule = rules.values().any(|rule| rule.is_unusual);
        let rules = rules.iter().filter(|_| !has_unusual_rule).map(rule_keys);
        let found_acl = acl::read(&aws, name).await.if_allowed()?;
        bucket.extra = json!({
            "lifecycle_rules": rules.collect::<Json>(),
            "kms_key_id": key,
            "acl": found_acl.filter(|found| acl::exposure(found).is_some()),
        });
        let candidate =
            Candidate::entry(Statements { bucket: name.clone(), ..Statements::default() });
        bucket.notes = present(&[
            (!versions.is_empty(), "the objects in it"),
            (has_unusual_rule, "its lifecycle rules"),
            (found_acl == Some(acl::CUSTOM), "the grants of its ACL"),
            (logging.is_some(), "its access logging"),
        ]);
        Ok(vec![candidate])
    }

    fn basket_keys(&self, writer: &mut Writer, bucket: &Object) -> Json {
        let own = bucket.seen.get(ARN).replace(&format!(":{}", bucket.name), &format!(":{SELF}"));
        let mut policies = Vec::new();
        let statements = writer
            .inventory
            .inside(bucket, Statements::INFO.name)
            .flat_map(|found| one_or_many(&found["policy"]["Statement"]));
        for (index, statement) in statements.enumerate() {
            let name = statement["Sid"]
                .as_str()
                .filter(|sid| !sid.is_empty())
                .map_or_else(|| format!("statement{}", index + 1), str::to_owned);
            match short_statement(writer, &name, statement, bucket, Some(&own)) {
                Some(short) => policies.push(short),
                None => writer.lacks(format!("the statement `{name}` of its policy")),
            }
        }
        let rule = |rule: &Json| {
            json!({
                "allowed_origins": rule["origins"],
                "allowed_methods": unless(&rule["methods"], json!(["GET"])),
                "allowed_headers": unless(&rule["headers"], json!(["*"])),
                "expose_headers": rule["exposed"],
                "max_age_seconds": rule["max_age"],
            })
        };
        json!({
            "versioning": bucket["versioning"],
            "web": bucket["index_page"] != "",
            "web_index_object": unless(&bucket["index_page"], "index.html"),
            "web_error_object": unless(&bucket["error_page"], "error.html"),
            "kms_key_id": bucket.extra["kms_key_id"],
            "lifecycle_rules": bucket.extra["lifecycle_rules"],
            "acl": bucket.extra["acl"],
            "policies": policies,
            "cors": one_or_many(&bucket["cors"]).iter().map(rule).collect::<Json>(),
        })
    }
}
