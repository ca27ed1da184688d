//! A Cloud Storage bucket.

use futures::{StreamExt, TryStreamExt};
use mudeck_engine::Class;
use mudeck_model::{Outline, Outputs, Page, Record};
use mudeck_provider::storage::holds_objects;
use mudeck_provider::storage::{EMPTYING_FLAG, MARK, MOST_COUNTED};

use crate::support::outputs::LOCATION;
use crate::support::prelude::*;

/// The URL of its index page.
const WEBSITE: Output = Output::public("website");

/// A bucket. In the sandbox, the settings that its emulator drops are None.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Bucket<T: Text = String> {
    #[effect(replaces)]
    pub location: T,
    #[effect(in_place)]
    pub storage_class: Option<T>,
    #[effect(in_place)]
    pub versioning: bool,
    #[effect(in_place, key = "bucket_wide_acls")]
    pub uniform_access: Option<bool>,
    /// Empty if it is no website, as is `error_page`.
    #[effect(in_place, key = "web_index_object web")]
    pub index_page: Option<T>,
    #[effect(in_place, key = "web_error_object web")]
    pub error_page: Option<T>,
    #[effect(in_place)]
    pub cors: Option<Vec<CorsRule<T>>>,
}

/// A CORS rule, as Google has it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CorsRule<T: Text = String> {
    #[serde(rename = "origin")]
    pub origins: Vec<T>,
    #[serde(rename = "method")]
    pub methods: Vec<T>,
    /// Of requests and of replies, sorted.
    #[serde(rename = "responseHeader")]
    pub headers: Vec<T>,
    #[serde(rename = "maxAgeSeconds")]
    pub max_age: i64,
}

impl CorsRule {
    fn read(rule: &Json) -> Self {
        let unsorted = |field| Vec::deserialize(&rule[field]).unwrap_or_default();
        Self {
            origins: unsorted("origin"),
            methods: unsorted("method"),
            headers: rule.strings("responseHeader"),
            max_age: rule.number("maxAgeSeconds"),
        }
    }
}

impl Bucket {
    fn read(bucket: &Json) -> Self {
        Self {
            location: bucket.text("location").to_uppercase(),
            storage_class: bucket.optional("storageClass"),
            versioning: bucket.flag("versioning/enabled"),
            uniform_access: Some(bucket.flag("iamConfiguration/uniformBucketLevelAccess/enabled")),
            index_page: Some(bucket.string("website/mainPageSuffix")),
            error_page: Some(bucket.string("website/notFoundPage")),
            cors: Some(bucket.items("cors").iter().map(CorsRule::read).collect()),
        }
    }

    /// Its index page and its error page, where it has them.
    pub fn pages(&self) -> [Option<&str>; 2] {
        [&self.index_page, &self.error_page]
            .map(|page| page.as_deref().filter(|page| !page.is_empty()))
    }

    /// The settings that can change, as a patch, in which a null takes a setting away.
    fn patch(&self) -> Json {
        let [index, error] = self.pages();
        let website =
            index.or(error).map(|_| json!({"mainPageSuffix": index, "notFoundPage": error}));
        let mut patch = json!({
            "storageClass": self.storage_class,
            "versioning": {"enabled": self.versioning},
            "website": website,
            "cors": self.cors.as_deref().unwrap_or_default(),
        });
        if let Some(is_uniform) = self.uniform_access {
            patch["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"] = is_uniform.into();
        }
        patch
    }
}

/// The request that deletes one version of an object.
pub fn delete_version(bucket: &str, object: &Json) -> ApiRequest {
    Api::Storage
        .delete(format!("b/{bucket}/o/{}", escape(object.text("name"))))
        .with("generation", object.text("generation"))
}

/// Deletes every version of every object, if the operator has agreed to that.
async fn empty(google: &Google, name: &str) -> Result<()> {
    const AT_ONCE: usize = 16;
    let mut deleted = 0;
    loop {
        let page = google
            .find(Api::Storage.get(format!("b/{name}/o")).with("versions", true))
            .await?
            .unwrap_or_default();
        let requests: Vec<_> = page
            .items("items")
            .iter()
            .map(|object| delete_version(name, object).emptying())
            .collect();
        if requests.is_empty() {
            return Ok(());
        }
        if !google.cx.may(Class::Empty) {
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

impl Kind for Bucket {
    type Client = Google;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, LINK.info, LOCATION.info, REGION.info, WEBSITE.info],
        data: Some("its objects"),
        emptied_by: Some(EMPTYING_FLAG),
        timeout: minutes(60),
        ..KindInfo::new("google.bucket", "bucket", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(google: &Google, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let (name, link) = (&*target.name, format!("b/{}", target.name));
        let bucket = match google.find(Api::Storage.get(&link)).await {
            Ok(Some(bucket)) => bucket,
            Ok(None) => return Ok(Vec::new()),
            Err(fault) if fault.code() == "forbidden" && !target.is_claimed => {
                return Err(Fault::Failed(format!(
                    "{fault}; all of Google's users share one set of bucket names, so this one \
                     may be taken"
                )));
            }
            Err(fault) => return Err(fault),
        };
        let (spec, location) = (Self::read(&bucket), bucket.text("location").to_lowercase());
        let [index, _] = spec.pages();
        let website = index.map(|index| format!("https://storage.googleapis.com/{name}/{index}"));
        let observed = Observed::new(format!("gs://{name}"), spec)
            .output(NAME, name)
            .output(LINK, &*link)
            .output(LOCATION, &*location)
            .output(REGION, location.contains('-').then_some(&*location))
            .output(WEBSITE, website.as_deref());
        Ok(vec![labels::with_tags(&google.cx, target, observed, &bucket["labels"])])
    }

    async fn create(google: &Google, target: &Target<Self>) -> Result<String> {
        let mut body = without_blanks(target.spec.patch());
        body["name"] = json!(target.name);
        body["location"] = json!(target.spec.location);
        body["labels"] = labels::of(&target.tags).into();
        let insert = |body| Api::Storage.post("b", body).with("project", &google.cx.site.project);
        match google.send(Mode::Create, &insert(body.clone())).await {
            // An organization may insist on uniform access, and the basket has no need of ACLs.
            Err(fault) if fault.code() == STALE && target.spec.uniform_access.is_none() => {
                body["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"] = true.into();
                google.send(Mode::Create, &insert(body)).await?
            }
            answer => answer?,
        };
        Ok(format!("gs://{}", target.name))
    }

    async fn update(
        google: &Google,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> Result<()> {
        let request = Api::Storage.patch(observed.get(LINK), target.spec.patch());
        google.send(Mode::Write, &request).await.map(drop)
    }

    async fn contents(google: &Google, id: &str, entries: &[Record]) -> Result<Option<Contents>> {
        let uploads: std::collections::BTreeSet<_> =
            entries.iter().filter_map(|entry| entry.want["key"].as_str()).collect();
        let is_upload = |object: &Json| {
            uploads.contains(object.text("name"))
                && object["metadata"][MARK] == google.cx.session.deploy.id.as_str()
        };
        let name = id.trim_start_matches("gs://");
        let first = Api::Storage.get(format!("b/{name}/o")).with("versions", true);
        let (mut count, mut next) = (0, Some(first.clone()));
        while let Some(request) = next.take_if(|_| count < MOST_COUNTED) {
            let page = google.find(request).await?.unwrap_or_default();
            count += page.items("items").iter().filter(|object| !is_upload(object)).count();
            let token = Some(page.text("nextPageToken")).filter(|token| !token.is_empty());
            next = token.map(|token| first.clone().with("pageToken", token));
        }
        Ok(Some(Contents { count, noun: "object", has_more: next.is_some() }))
    }

    async fn delete(google: &Google, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        empty(google, observed.get(NAME)).await?;
        match google.delete(Api::Storage.delete(observed.get(LINK))).await {
            Err(fault) if fault.code() == "conflict" => Err(Fault::Blocked {
                by: "something that is still writing to it".into(),
                timeout: minutes(2),
            }),
            result => result,
        }
    }

    fn metrics(record: &Record) -> Vec<Metric> {
        let bucket = Measured { resource_type: "gcs_bucket", label: ("bucket_name", &record.name) };
        let size = bucket.metric(
            "MEAN SUM",
            "Storage",
            "storage.googleapis.com/storage/total_bytes",
            Unit::Bytes,
        );
        // Google measures it once a day.
        vec![Metric { least_period: 86_400, ..size }]
    }

    fn outline(&self, outputs: &Outputs) -> Outline {
        Outline::default().in_zone(&self.location).opened_at(Page::at(outputs.text(WEBSITE)))
    }
}

impl Tagged for Bucket {
    async fn retag(
        google: &Google,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let link = observed.get(LINK);
        let edit = |now: &Json| {
            let mut all = labels::changed(&google.cx, &observed.id, &now["labels"], set, unset);
            for key in unset {
                all.entry(labels::label_key(key)).or_insert(Json::Null);
            }
            let request = Api::Storage.patch(link, json!({"labels": all}));
            Some(request.with("ifMetagenerationMatch", now.text("metageneration")))
        };
        google.revise(Api::Storage.get(link), edit).await
    }
}
