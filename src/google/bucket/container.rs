use futures::{StreamExt, TryStreamExt};

use crate::support::prelude::*;
use crate::support::values::given;
use mudeck_provider::storage::holds_objects;

pub struct Bucket;

impl Bucket {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["location"],
        data: Some("its objects"),
        guards_data: true,
        timeout: minutes(60),
        ..KindInfo::new("google.bucket", "bucket", Ownership::Named)
    };
}

/// In a patch, a null takes a setting away.
fn settings(want: &Json) -> Json {
    let website = json!({"mainPageSuffix": Some(want.text("index_page")).filter(|page| !page.is_empty()), "notFoundPage": Some(want.text("error_page")).filter(|page| !page.is_empty())});
    json!({
        "storageClass": want["storage_class"],
        "versioning": {"enabled": want["versioning"]},
        "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": want.flag("uniform_access")}},
        "website": Some(website).filter(|_| !want.text("index_page").is_empty() || !want.text("error_page").is_empty()),
        "cors": want.items("cors"),
    })
}

pub fn deleting(bucket: &str, object: &Json) -> Request {
    Api::Storage
        .delete(format!("b/{bucket}/o/{}", escape(object.text("name"))))
        .with("generation", object.text("generation"))
}

async fn empty(google: &Google, name: &str) -> Result<()> {
    const AT_ONCE: usize = 16;
    let mut deleted = 0;
    loop {
        let page = google
            .find(Api::Storage.get(format!("b/{name}/o")).with("versions", true))
            .await?
            .unwrap_or_default();
        let requests: Vec<_> =
            page.items("items").iter().map(|object| deleting(name, object)).collect();
        if requests.is_empty() {
            return Ok(());
        }
        if !google.cx.session.consent.delete_contents {
            return Err(holds_objects(name));
        }
        deleted += requests.len();
        futures::stream::iter(requests)
            .map(Ok)
            .try_for_each_concurrent(AT_ONCE, |request| google.delete(request))
            .await?;
        google.cx.report(format!("emptying it: {deleted} deleted"));
    }
}

#[async_trait]
impl Kind for Bucket {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let (name, link) = (&*target.name, format!("b/{}", target.name));
        let found =
            Google::connect(cx).await?.find(Api::Storage.get(&link)).await.map_err(|fault| match fault.code() {
                "forbidden" if !target.is_claimed => Fault::Failed(format!(
                    "{fault}; all of Google's users share one set of bucket names, so this one may be taken"
                )),
                _ => fault,
            });
        let Some(bucket) = found? else { return Ok(Vec::new()) };
        let rule = |rule: &Json| json!({"origin": rule.items("origin"), "method": rule.items("method"), "responseHeader": rule.texts("responseHeader"), "maxAgeSeconds": rule.number("maxAgeSeconds")});
        let (location, index) = (bucket.text("location"), bucket.text("website/mainPageSuffix"));
        let spec = json!({
            "location": location.to_uppercase(),
            "storage_class": bucket["storageClass"],
            "versioning": bucket.flag("versioning/enabled"),
            "uniform_access": bucket.flag("iamConfiguration/uniformBucketLevelAccess/enabled"),
            "index_page": index,
            "error_page": bucket.text("website/notFoundPage"),
            "cors": bucket.items("cors").iter().map(rule).collect::<Json>(),
        });
        let website =
            (!index.is_empty()).then(|| format!("https://storage.googleapis.com/{name}/{index}"));
        let seen = Observed::new(format!("gs://{name}"), spec)
            .output("name", name)
            .output("_link", &*link)
            .output("_location", &*location.to_lowercase())
            .output("_region", location.contains('-').then(|| location.to_lowercase()).as_deref())
            .output("website", website.as_deref());
        Ok(vec![labels::labelled(cx, target, seen, &bucket["labels"])])
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let mut body = given(settings(&target.spec));
        (body["name"], body["location"], body["labels"]) =
            (json!(target.name), target.spec["location"].clone(), labels::of(&target.tags).into());
        Google::connect(cx)
            .await?
            .send(Mode::Create, &Api::Storage.post("b", body).with("project", &cx.site.project))
            .await?;
        Ok(format!("gs://{}", target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        Google::connect(cx)
            .await?
            .send(Mode::Write, &Api::Storage.patch(seen.get("_link"), settings(&target.spec)))
            .await
            .map(drop)
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        let edit = |now: &Json| {
            let mut all = labels::changed(cx, seen, &now["labels"], set, unset);
            for key in unset {
                all.entry(labels::spell_key(key)).or_insert(Json::Null);
            }
            Some(
                Api::Storage
                    .patch(seen.get("_link"), json!({"labels": all}))
                    .with("ifMetagenerationMatch", now.text("metageneration")),
            )
        };
        Google::connect(cx).await?.revise(Api::Storage.get(seen.get("_link")), edit).await
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        let google = Google::connect(cx).await?;
        empty(&google, seen.get("name")).await?;
        google.delete(Api::Storage.delete(seen.get("_link"))).await.map_err(|fault| {
            match fault.code() {
                "conflict" => Fault::Blocked {
                    by: "something that is still writing to it".into(),
                    timeout: minutes(2),
                },
                _ => fault,
            }
        })
    }
}
