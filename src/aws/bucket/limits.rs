//! What S3 refuses of a bucket's name and settings.

use crate::support::declaring::*;
use crate::support::refusing::{refuse_if_new, require};

/// S3 keeps these for its own kinds of bucket and access point.
const PREFIXES: [&str; 3] = ["xn--", "sthree-", "amzn-s3-demo-"];
const SUFFIXES: [&str; 5] = ["-s3alias", "--ol-s3", ".mrap", "--x-s3", "--table-s3"];

pub fn check_name(scope: &mut Scope, name: &str) {
    let (bucket, written) = (scope.address.clone(), scope.spec.get("name").clone());
    if name.contains("..") || name.ends_with(['.', '-']) {
        scope.error(
            &written,
            format!(
                "a bucket's name has no `..`, and ends with a letter or a digit; this one would be \
                 `{name}`"
            ),
        );
    }
    let prefix = PREFIXES.into_iter().find(|prefix| name.starts_with(prefix));
    if let Some(reserved) = prefix.or(SUFFIXES.into_iter().find(|suffix| name.ends_with(suffix))) {
        let message = format!("S3 reserves the `{reserved}` of `{name}`; choose another name");
        refuse_if_new(scope, &bucket, &written, message);
    }
}

pub fn check_settings(scope: &mut Scope, spec: &Node) {
    let bucket = scope.address.clone();
    if spec.flag("web") {
        let is_file = |text: &str| !text.is_empty() && !text.contains('/');
        require(scope, &bucket, (spec, "web_index_object"), is_file, "a file's name, with no `/`");
    }
    for (key, most) in [("cors", 100), ("lifecycle_rules", 1000)] {
        if spec.list(key).len() > most {
            refuse_if_new(
                scope,
                &bucket,
                spec.get(key),
                format!("`{key}` has at most {most} rules"),
            );
        }
    }
    for rule in spec.list("cors") {
        for key in ["allowed_origins", "allowed_headers"] {
            let is_simple = |text: &str| text.matches('*').count() <= 1;
            require(scope, &bucket, (rule, key), is_simple, "written with at most one `*`");
        }
        let is_whole = |text: &str| !text.contains('*');
        require(scope, &bucket, (rule, "expose_headers"), is_whole, "a whole name, with no `*`");
    }
    for upload in spec.list("upload") {
        let fits = |text: &str| text.trim_start_matches('/').len() <= 1024;
        require(scope, &bucket, (upload, "destination"), fits, "at most 1024 bytes long");
    }
}
