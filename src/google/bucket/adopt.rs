//! Adopts buckets, with the entries in their policies.

use super::ROLES;
use super::kind::{Bucket, CorsRule};
use super::object::{Upload, is_ours};
use crate::support::iam::{self, Binding};
use crate::support::prelude::*;
use crate::support::values::sorted;

pub struct Buckets;

#[async_trait]
impl Adopter for Buckets {
    fn group(&self) -> Group {
        Group::Storage
    }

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
            return iam::candidates(&google, bucket.seen.get(LINK), |member| {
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
            ..Candidate::entry(Upload {
                bucket: bucket.name.clone(),
                key: key.into(),
                ..Upload::default()
            })
        };
        Ok(keys.into_iter().map(candidate).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, object: &Object) -> Json {
        let policy = |Binding { role, member, .. }: &Binding| {
            let email = member.strip_prefix("serviceAccount:");
            let grantee = match email.and_then(|email| writer.sibling(email, object)) {
                Some((_, name)) => json!({"name": name}),
                None => json!({"id": member}),
            };
            let word = ROLES.into_iter().find(|(_, own)| own == role).map(|(word, _)| word);
            json!({"permissions": [word.unwrap_or(role)], "grant_to": [grantee]})
        };
        let rule = |rule: &CorsRule| {
            json!({
                "allowed_origins": rule.origins,
                "allowed_methods": rule.methods,
                "allowed_headers": rule.headers,
                "max_age_seconds": rule.max_age,
            })
        };
        let bucket: Bucket = object.settings().unwrap_or_default();
        json!({
            "storage_class": bucket.storage_class,
            "location": Some(&bucket.location).filter(|location| !location.contains('-')),
            "versioning": bucket.versioning,
            "web": bucket.pages().iter().any(Option::is_some),
            "web_index_object": bucket.index_page.as_ref().filter(|page| *page != "index.html"),
            "web_error_object": bucket.error_page.as_ref().filter(|page| *page != "error.html"),
            "bucket_wide_acls": bucket.uniform_access,
            "policies": iam::adopted_bindings(writer, object).iter().map(policy).collect::<Json>(),
            "cors": bucket.cors.iter().flatten().map(rule).collect::<Json>(),
        })
    }
}
