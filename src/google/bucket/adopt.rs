use super::ROLES;
use super::container::Bucket;
use super::object::{Upload, is_ours};
use crate::support::iam;
use crate::support::prelude::*;
use crate::support::values::sorted;

pub struct Buckets;

#[async_trait]
impl Adopter for Buckets {
    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let buckets = Google::connect(cx)
            .await?
            .list(Api::Storage.get("b").with("project", &cx.site.project), "items")
            .await?;
        let candidate = |bucket: &Json| {
            Candidate::resource(Bucket::INFO, bucket.text("name")).noting(&[
                (!bucket["lifecycle"].is_null(), "its lifecycle rules"),
                (!bucket["retentionPolicy"].is_null(), "its retention policy"),
                (!bucket.text("encryption/defaultKmsKeyName").is_empty(), "its KMS key"),
            ])
        };
        // Cloud Functions keeps its sources in buckets of its own.
        Ok(buckets
            .iter()
            .filter(|bucket| !bucket.text("name").starts_with("gcf-"))
            .map(candidate)
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        bucket: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        if !bucket.is(Bucket::INFO) {
            return Ok(Vec::new());
        }
        if purpose != Purpose::Cleanup {
            // Every new bucket has entries for the project's own owners, editors and viewers.
            return iam::candidates(&google, bucket.seen.get("_link"), |member| {
                !member.starts_with("project") && !member.starts_with("deleted:")
            })
            .await;
        }
        let objects = google
            .list(Api::Storage.get(format!("b/{}/o", bucket.name)).with("versions", true), "items")
            .await?;
        let keys = sorted(
            objects.iter().filter(|object| is_ours(cx, object)).map(|object| object.text("name")),
        );
        let candidate = |key: &str| Candidate {
            name: format!("object/{key}"),
            ..Candidate::entry(Upload::INFO, json!({"bucket": bucket.name, "key": key}))
        };
        Ok(keys.into_iter().map(candidate).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, bucket: &Object) -> Json {
        let policy = |binding: &Object| {
            let (role, member) = (binding.text("role"), binding.text("member"));
            let user = member
                .strip_prefix("serviceAccount:")
                .and_then(|email| writer.sibling(email, bucket));
            let word =
                ROLES.into_iter().find(|(_, own)| *own == role).map_or(role, |(word, _)| word);
            json!({"permissions": [word], "grant_to": [user.map_or(json!({"id": member}), |(_, name)| json!({"name": name}))]})
        };
        let rule = |rule: &Json| json!({"allowed_origins": rule["origin"], "allowed_methods": rule["method"], "allowed_headers": rule["responseHeader"], "max_age_seconds": rule["maxAgeSeconds"]});
        let page = |field, usual| Some(bucket.text(field)).filter(|page| *page != usual);
        json!({
            "storage_class": bucket["storage_class"],
            "location": Some(bucket.text("location")).filter(|location| !location.contains('-')),
            "versioning": bucket["versioning"],
            "web": bucket["index_page"] != "" || bucket["error_page"] != "",
            "web_index_object": page("index_page", "index.html"),
            "web_error_object": page("error_page", "error.html"),
            "bucket_wide_acls": bucket["uniform_access"],
            "policies": writer.inventory.inside(bucket, iam::INFO.name).map(policy).collect::<Json>(),
            "cors": bucket.seen.spec.items("cors").iter().map(rule).collect::<Json>(),
        })
    }
}
