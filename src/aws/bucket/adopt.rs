use super::{Bucket, Object as Upload, Statements};
use crate::providers::aws::support::describing::*;
use crate::providers::aws::support::statements::SELF;

pub struct Buckets;

#[async_trait]
impl Adopter for Buckets {
    fn permissions(&self) -> &'static str {
        "s3:ListAllMyBuckets s3:GetBucketLocation s3:GetObject"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Lead>> {
        let (aws, mut leads) = (Aws::connect(cx).await?, Vec::new());
        for bucket in pages!(aws, aws.s3().list_buckets().bucket_region(aws.region()), buckets, continuation_token => set_continuation_token)?
        {
            let region = match bucket.bucket_region {
                Some(region) => Some(region),
                None => read!(aws, aws.s3().get_bucket_location().set_bucket(bucket.name.clone()))?
                    .location_constraint
                    .map(|place| place.to_string()),
            };
            if region.as_deref().filter(|region| !region.is_empty()).unwrap_or("us-east-1")
                == aws.region()
            {
                leads.push(Lead::resource(Bucket::TRAITS, bucket.name.as_deref()));
            }
        }
        Ok(leads)
    }

    async fn inside(
        &self,
        cx: &Context,
        bucket: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Lead>> {
        if !bucket.is(Bucket::TRAITS) {
            return Ok(Vec::new());
        }
        let (aws, name) = (Aws::connect(cx).await?, &bucket.name);
        let versions = super::container::versions(&aws, name, "").await?;
        if purpose == Purpose::Cleanup {
            // Each upload says in its own metadata whether it is this deploy's.
            let keys: std::collections::BTreeSet<_> =
                versions.into_iter().map(|(key, ..)| key).collect();
            return Ok(keys
                .iter()
                .map(|key| Lead::entry(Upload::TRAITS, json!({"bucket": name, "key": key})))
                .collect());
        }
        let s3 = aws.s3();
        let lifecycle = read!(aws, s3.get_bucket_lifecycle_configuration().bucket(name)).found()?;
        let logging = read!(aws, s3.get_bucket_logging().bucket(name))?.logging_enabled;
        let encryption = read!(aws, s3.get_bucket_encryption().bucket(name))
            .found()?
            .and_then(|reply| reply.server_side_encryption_configuration?.rules.pop());
        let lead = Lead::entry(Statements::TRAITS, json!({"bucket": name}));
        bucket.notes = present(&[
            (!versions.is_empty(), "the objects in it"),
            (lifecycle.is_some(), "its lifecycle rules"),
            (logging.is_some(), "its access logging"),
            (
                encryption
                    .and_then(|rule| rule.apply_server_side_encryption_by_default)
                    .is_some_and(|default| default.sse_algorithm.as_str() != "AES256"),
                "its KMS key",
            ),
        ]);
        Ok(vec![lead])
    }

    fn describe(&self, writer: &mut Writer, bucket: &Object) -> Json {
        let (own, mut policies) = (
            bucket.seen.get("arn").replace(&format!(":{}", bucket.name), &format!(":{SELF}")),
            Vec::new(),
        );
        let statements = writer
            .inventory
            .inside(bucket, Statements::TRAITS.name)
            .flat_map(|found| one_or_many(&found["policy"]["Statement"]));
        for (place, statement) in statements.enumerate() {
            let name = statement["Sid"]
                .as_str()
                .filter(|sid| !sid.is_empty())
                .map_or_else(|| format!("statement{}", place + 1), str::to_owned);
            match short_statement(writer, &name, statement, bucket, Some(&own)) {
                Some(short) => policies.push(short),
                None => writer.lacks(format!("the statement `{name}` of its policy")),
            }
        }
        let rule = |rule: &Json| {
            json!({"allowed_origins": rule["origins"], "allowed_methods": unless(&rule["methods"], json!(["GET"])), "allowed_headers": unless(&rule["headers"], json!(["*"])),
                "expose_headers": rule["exposed"], "max_age_seconds": rule["max_age"]})
        };
        json!({
            "versioning": bucket["versioning"],
            "web": bucket["index_page"] != "",
            "web_index_object": unless(&bucket["index_page"], "index.html"),
            "web_error_object": unless(&bucket["error_page"], "error.html"),
            "policies": policies,
            "cors": one_or_many(&bucket["cors"]).iter().map(rule).collect::<Json>(),
        })
    }
}
