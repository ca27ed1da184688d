//! An uploaded file. It carries a mark, so that only the versions that we wrote are deleted.

use base64::Engine;

use super::container::deleting;
use crate::support::prelude::*;
use mudeck_provider::storage::{MARK, planned_content};

pub struct Upload;

impl Upload {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["bucket", "key"],
        ..KindInfo::new("google.object", "object", Ownership::Entry)
    };
}

/// A basket's word, who it lets read, and Google's word.
const ACLS: [(&str, &str, &str); 2] = [
    ("public-read", "allUsers", "publicRead"),
    ("authenticated-read", "allAuthenticatedUsers", "authenticatedRead"),
];

pub fn is_ours(cx: &Context, object: &Json) -> bool {
    object["metadata"][MARK] == cx.session.deploy.id
}

async fn own_versions(google: &Google, want: &Json) -> Result<Vec<Json>> {
    let request = Api::Storage
        .get(format!("b/{}/o", want.text("bucket")))
        .with("prefix", want.text("key"))
        .with("versions", true);
    let mut versions = google.list(request, "items").await.found()?.unwrap_or_default();
    versions.retain(|object| object["name"] == want["key"] && is_ours(google.cx, object));
    Ok(versions)
}

/// Naming the generation keeps a repeat from adding a version.
async fn upload(cx: &Context, target: &Target, over_generation: &str) -> Result<String> {
    let (want, key) = (&target.spec, target.spec.text("key"));
    let (content, content_type) = (
        planned_content(want.text("path"), want.text("md5"))?,
        mime_guess::from_path(key).first_or_octet_stream(),
    );
    let about = json!({"name": key, "contentType": content_type.as_ref(), "metadata": {MARK: cx.session.deploy.id}});
    let boundary = uuid::Uuid::new_v4().simple();
    let head = format!(
        "--{boundary}\r\nContent-Type: application/json\r\n\r\n{about}\r\n--{boundary}\r\nContent-Type: {content_type}\r\n\r\n"
    );
    let body =
        [head.into_bytes(), content, format!("\r\n--{boundary}--\r\n").into_bytes()].concat();
    let request = Api::Upload
        .act(format!("b/{}/o", want.text("bucket")))
        .with("uploadType", "multipart")
        .with("ifGenerationMatch", over_generation);
    let acl = ACLS.into_iter().filter(|(word, ..)| want["acl"] == *word);
    let request = acl.fold(request, |request, (.., acl)| request.with("predefinedAcl", acl));
    let request = request.bytes(&format!("multipart/related; boundary={boundary}"), body);
    match Google::connect(cx).await?.send(Mode::Write, &request).await {
        Err(fault) if fault.code() != STALE => Err(fault),
        _ => Ok(key.to_owned()),
    }
}

#[async_trait]
impl Kind for Upload {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let (google, want, key) =
            (Google::connect(cx).await?, &target.spec, target.spec.text("key"));
        if target.existence_only {
            return Ok(own_versions(&google, want)
                .await?
                .first()
                .map(|_| Observed::new(key, want.clone()))
                .into_iter()
                .collect());
        }
        // One listing serves a folder, without reading all that else the bucket may hold.
        let (bucket, folder) = (want.text("bucket"), key.rfind('/').map_or("", |end| &key[..=end]));
        let request = Api::Storage
            .get(format!("b/{bucket}/o"))
            .with("prefix", folder)
            .with("delimiter", "/")
            .with("projection", "full");
        let list = async {
            let objects = google.list(request, "items").await.found()?.unwrap_or_default();
            Ok(objects
                .into_iter()
                .map(|object| (object.text("name").to_owned(), object))
                .collect::<std::collections::BTreeMap<_, _>>())
        };
        let listing = cx.shared_read(&format!("{bucket}/{folder}"), list).await?;
        let Some(object) = listing.get(key) else { return Ok(Vec::new()) };
        let mut spec = want.clone();
        spec["md5"] = hex::encode(
            base64::prelude::BASE64_STANDARD.decode(object.text("md5Hash")).unwrap_or_default(),
        )
        .into();
        // Google shows no ACL to a caller who may not read it, nor under uniform access.
        if let Some(acl) = object["acl"].as_array() {
            let granted = ACLS
                .into_iter()
                .find(|(_, who, _)| acl.iter().any(|entry| entry["entity"] == *who));
            spec["acl"] = granted.map_or("private", |(word, ..)| word).into();
        }
        Ok(vec![Observed::new(key, spec).output("_generation", object.text("generation"))])
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        upload(cx, target, "0").await
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        upload(cx, target, seen.get("_generation")).await.map(drop)
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        let google = Google::connect(cx).await?;
        for version in own_versions(&google, &seen.spec).await? {
            google.delete(deleting(seen.spec.text("bucket"), &version)).await?;
        }
        Ok(())
    }
}
