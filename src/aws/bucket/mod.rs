//! `buckets`: an S3 bucket, with its policy and the files that are uploaded to it.

mod adopt;
mod container;
mod object;
mod statements;

use self::container::Bucket;
use self::object::Object;
pub use self::statements::Statements;
use super::support::declaring::*;
use super::support::statements::{grantees, is_open, resource_policy_keys, statement};
use mudeck_provider::storage;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[Bucket::KIND, Statements::KIND, Object::KIND],
    ..ResourceType::new("bucket", "S3 buckets.", keys, expand, &adopt::Buckets)
};

fn keys() -> Vec<Key> {
    const CLASSES: &[&str] = &[
        "STANDARD",
        "REDUCED_REDUNDANCY",
        "STANDARD_IA",
        "ONEZONE_IA",
        "INTELLIGENT_TIERING",
        "GLACIER",
    ];
    let policy =
        resource_policy_keys("Who it is for. Without it, **everyone**.").into_iter().map(|each| {
            match each.name {
                "permissions" => Key {
                    required: false,
                    about: "IAM actions. Without it, s3:GetObject and s3:ListBucket.",
                    ..each
                },
                _ => each,
            }
        });
    vec![
        key("versioning", Shape::Bool, "Keep earlier versions of objects.").default("false"),
        key("web", Shape::Bool, "Serve it as a website. A policy must let everyone read it.")
            .default("false"),
        key("web_index_object", text(), "Without it, index.html."),
        key("web_error_object", text(), "Without it, error.html."),
        key("storage_class", Shape::OneOf(CLASSES), "Of what is uploaded.").default("STANDARD"),
        key(
            "policies",
            list(map(policy)),
            "Statements of its policy. With no `targets`, about the bucket and its objects.",
        ),
        storage::upload_key(),
        storage::cors_key(),
        key("acl", text(), "")
            .lacking("does not offer it, since S3 turns a bucket's ACLs off; use `policies`"),
    ]
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let name = scope.cloud_name(Naming { lowercase: true, ..Naming::within(63, ".") });
    if name.stem.contains("..") || name.stem.ends_with(['.', '-']) {
        scope.error(
            spec.get("name"),
            "a bucket's name has no `..`, and ends with a letter or a digit",
        );
    }
    let is_open_by_policy = policy(scope, &spec);
    let has_acls = spec.list("upload").iter().any(|upload| upload.text("acl") != "private");
    if !spec.flag("web") {
        scope.forbid(&spec, &["web_index_object", "web_error_object"], "needs `web: true`");
    } else if !is_open_by_policy && !has_acls {
        scope.warn(
            spec.get("web"),
            "nobody may read this website; add `policies: [{name: public}]` to let everyone",
        );
    }
    if !spec.has("upload") && spec.text("storage_class") != "STANDARD" {
        scope.warn(
            spec.get("storage_class"),
            "`storage_class` has no effect without `upload`: in S3 it is each object's own",
        );
    }
    let page = |key, default| {
        if spec.flag("web") { spec.get(key).as_text().unwrap_or(default) } else { "" }
    };
    let want = json!({
        "versioning": spec.flag("versioning"),
        "index_page": page("web_index_object", "index.html"),
        "error_page": page("web_error_object", "error.html"),
        "cors": storage::cors(&spec),
        "blocks_public_policies": !is_open_by_policy,
        "blocks_public_acls": !has_acls,
        "has_acls": has_acls,
    });
    scope.main_part(Bucket::INFO, want).named(name);
    storage::add_objects(scope, Object::INFO);
}

/// Whether S3 would call it public.
fn policy(scope: &mut Scope, spec: &Node) -> bool {
    const OWN: &str = "#SELF";
    let (bucket, mut statements, mut exposures, mut is_public) =
        (scope.address.clone(), Vec::new(), Vec::new(), false);
    let own = super::support::arn::build("s3", &scope.site.region, "", OWN);
    for written in spec.list("policies") {
        let mut each = statement(scope, written, Some(&own));
        each["Principal"] = grantees(scope, written).unwrap_or(json!({"AWS": "*"}));
        if !written.has("permissions") {
            each["Action"] = json!(["s3:GetObject", "s3:ListBucket"]);
        }
        if !written.has("targets") {
            each["Resource"] = json!([own, format!("{own}/*")]);
        }
        // S3 counts most conditions as leaving a statement public.
        if is_open(&json!({"Effect": each["Effect"], "Principal": each["Principal"]})) {
            let limit = if is_open(&each) { "" } else { " who meets its conditions" };
            exposures.push(format!("the policy `{}` is for everyone{limit}", written.text("name")));
            is_public = true;
        }
        statements.push(each);
    }
    if !statements.is_empty() {
        let want = json!({"bucket": output(&bucket, "name"), "sid": "", "policy": {"Statement": statements}});
        scope
            .part(&scope.at("policy"), Statements::INFO, want)
            .within(&bucket)
            .late()
            .exposes(exposures);
    }
    is_public
}
