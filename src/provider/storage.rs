//! What the buckets of every cloud share: uploads and CORS.

use serde_json::{Value as Json, json};

use super::compile::{Scope, files};
use crate::basket::Node;
use crate::basket::shape::{Key, Shape, key, list, map, text};
use crate::engine::{Fault, Result, Traits};
use crate::model::reference::output;

/// The name of the metadata that says which deploy wrote an object.
pub const MARK: &str = "mudeck";

pub fn upload_key() -> Key {
    let upload = map([
        key("source", text(), "A file or a folder, found as an include is.").required(),
        key(
            "destination",
            text(),
            "The key. For a folder, or if it ends with `/`, what the keys begin with.",
        )
        .required(),
        key(
            "acl",
            Shape::OneOf(&["private", "public-read", "public-read-write", "authenticated-read"]),
            "Any other than `private` uses the bucket's ACLs.",
        )
        .default("private"),
    ]);
    key("upload", list(upload), "Files to keep in it. They are this deploy's, and go at cleanup.")
}

pub fn cors_key() -> Key {
    let cors = map([
        key("allowed_origins", list(text()), "The sites.").required(),
        key(
            "allowed_methods",
            list(Shape::OneOf(&["GET", "PUT", "POST", "DELETE", "HEAD"])),
            "Without it, GET.",
        ),
        key("allowed_headers", list(text()), "Without it, any."),
        key("expose_headers", list(text()), "What scripts may read of a reply."),
        key(
            "max_age_seconds",
            Shape::Int(0, i32::MAX.into()),
            "How long a browser remembers the answer.",
        )
        .default("3600"),
    ]);
    key("cors", list(cors), "Rules for requests from other sites.")
}

pub fn cors(spec: &Node) -> Json {
    let rule = |rule: &Node| {
        let or = |key, default| if rule.has(key) { rule.texts(key) } else { vec![default] };
        json!({"origins": rule.texts("allowed_origins"), "methods": or("allowed_methods", "GET"), "headers": or("allowed_headers", "*"),
            "exposed": rule.texts("expose_headers"), "max_age": rule.int("max_age_seconds")})
    };
    spec.list("cors").iter().map(rule).collect()
}

pub fn object_of(bucket: &str, key: &str) -> String {
    format!("{bucket}/object/{key}")
}

/// Adds a part of this kind for each file of the bucket's `upload`.
pub fn add_objects(scope: &mut Scope, kind: &Traits) {
    let (spec, bucket) = (scope.spec.clone(), &scope.address.clone());
    for upload in spec.list("upload") {
        let (destination, acl) =
            (upload.text("destination").trim_start_matches('/'), upload.text("acl"));
        let Some(source) = files::remembered(scope, upload.get("source"), files::Source::read)
        else {
            continue;
        };
        for file in &source.files {
            let is_prefix =
                source.is_folder || destination.is_empty() || destination.ends_with('/');
            let key = if is_prefix {
                format!("{}/{}", destination.trim_end_matches('/'), file.name)
                    .trim_start_matches('/')
                    .to_owned()
            } else {
                destination.to_owned()
            };
            if scope.existing_part(&object_of(bucket, &key)).is_some() {
                scope.error(
                    upload.get("destination"),
                    format!("another upload also writes `{key}`"),
                );
            }
            let want = json!({"bucket": output(bucket, "name"), "key": key, "md5": file.md5, "class": spec.text("storage_class"), "acl": acl, "path": source.path_of(file)});
            scope
                .part(&object_of(bucket, &key), kind, want)
                .within(bucket)
                .late()
                .exposes((acl != "private").then(|| format!("its ACL is {acl}")));
        }
    }
}

/// The file's bytes, if they are still those that were planned.
pub fn planned_content(path: &str, md5: &str) -> Result<Vec<u8>> {
    let bytes = tokio::task::block_in_place(|| files::content(path.as_ref()))?;
    if files::md5(&bytes) == md5 {
        Ok(bytes)
    } else {
        Err(Fault::Failed(format!("{path} has changed since the plan; groom again")))
    }
}

pub fn holds_objects(bucket: &str) -> Fault {
    Fault::Failed(format!(
        "{bucket} holds objects, so it stays; pass --empty-buckets to delete them, or --keep to keep it"
    ))
}
