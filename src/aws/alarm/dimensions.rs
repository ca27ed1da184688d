//! What an alarm is about.

use crate::support::declaring::*;

/// The words for a class, its type if a basket can declare one, its dimension and its namespace.
const CLASSES: [(&str, &str, &str, &str); 11] = [
    ("server", "server", "InstanceId", "AWS/EC2"),
    ("loadbalancer", "loadbalancer", "LoadBalancerName", "AWS/ELB"),
    ("bucket", "bucket", "BucketName", "AWS/S3"),
    ("notifier notification", "notifier", "TopicName", "AWS/SNS"),
    ("msgqueue", "msg_queue", "QueueName", "AWS/SQS"),
    ("nosqldb", "nosqldb", "TableName", "AWS/DynamoDB"),
    ("function", "function", "FunctionName", "AWS/Lambda"),
    ("volume", "", "VolumeId", "AWS/EBS"),
    ("serverpool", "", "AutoScalingGroupName", "AWS/EC2"),
    ("database", "", "DBInstanceIdentifier", "AWS/RDS"),
    ("cachecluster", "", "CacheClusterId", "AWS/ElastiCache"),
];

/// The type of resource that a dimension names, if a basket can declare one.
pub fn type_of(dimension: &str) -> &'static str {
    let is_it =
        |name: &str| name == dimension || name == "LoadBalancerName" && dimension == "LoadBalancer";
    CLASSES.iter().find(|(_, _, name, _)| is_it(name)).map_or("", |(_, singular, ..)| singular)
}

pub fn dimensions_key() -> Key {
    let dimension = map([
        key(
            "cloud_class",
            text(),
            "A type, such as `server`, or a dimension's name, such as `InstanceId`.",
        )
        .required(),
        key("name", text(), "A resource of this basket, or of `deploy_id`."),
        key("cloud_id", text(), "Or the dimension's value."),
        key("mu_name", text(), "Or a resource's name in the cloud."),
        key("deploy_id", text(), "The deploy that `name` or `mu_name` is in."),
    ]);
    key("dimensions", list(dimension), "What the metric is about.")
}

/// The namespace, and the value of each dimension.
pub fn resolve(scope: &mut Scope) -> (String, Json) {
    let (spec, mut dimensions, mut implied) = (scope.spec.clone(), json!({}), None);
    for written in spec.list("dimensions") {
        let class = written.text("cloud_class");
        let folded = class.replace('_', "").to_lowercase();
        let known = CLASSES.iter().find(|(words, _, name, _)| {
            *name == class || words.split(' ').any(|word| word == folded)
        });
        let (singular, mut name, mut namespace) = known
            .map_or(("", class, ""), |(_, singular, name, namespace)| (singular, name, namespace));
        let Some((value, sibling)) = value(scope, written, singular) else { continue };
        let flavour = sibling
            .and_then(|address| scope.published::<Json>(&address))
            .map(|published| published["flavour"].clone())
            .unwrap_or_default();
        for (word, prefix, own) in
            [("application", "app/", "AWS/ApplicationELB"), ("network", "net/", "AWS/NetworkELB")]
        {
            if singular == "loadbalancer"
                && (flavour == word || value.as_str().is_some_and(|text| text.starts_with(prefix)))
            {
                (name, namespace) = ("LoadBalancer", own);
            }
        }
        dimensions[name] = value;
        implied = Some(namespace).filter(|namespace| !namespace.is_empty()).or(implied);
    }
    let written = spec.get("namespace");
    let namespace = match (written.as_text(), implied) {
        (Some(given), Some(implied))
            if given != implied && given.starts_with("AWS/") && !given.starts_with("AWS/EBS") =>
        {
            scope
                .warn(written, format!("the dimension is in {implied}, so that namespace is used"));
            implied
        }
        (Some(namespace), _) | (None, Some(namespace)) => namespace,
        (None, None) => {
            if !scope.has_mistakes() {
                scope.error(written, "`namespace` is missing");
            }
            ""
        }
    };
    (namespace.to_owned(), dimensions)
}

/// With the address of the sibling that it comes from, if any.
fn value(scope: &mut Scope, written: &Node, singular: &str) -> Option<(Json, Option<String>)> {
    let given: Vec<_> =
        ["name", "cloud_id", "mu_name"].into_iter().filter(|key| written.has(key)).collect();
    let what = match singular {
        "server" => "id",
        "loadbalancer" => "_dimension",
        _ => "name",
    };
    let (deploy, site) =
        (written.get("deploy_id").as_text().map(str::to_uppercase), scope.site.clone());
    match (&given[..], deploy) {
        (["name"], _) if singular.is_empty() => scope.error(
            written.get("name"),
            "a basket cannot declare one of that class; give its `cloud_id`",
        ),
        (["name"], None) => {
            return scope
                .sibling_named(singular, written.get("name"))
                .map(|address| (output(&address, what), Some(address)));
        }
        (["name"], Some(deploy)) => {
            return scope
                .output_elsewhere(
                    written,
                    &deploy,
                    &format!("{singular}/{}", written.text("name")),
                    what,
                )
                .map(|value| (value.into(), None));
        }
        (["mu_name"], deploy) if singular == "server" => {
            let tags = std::iter::once(("Name".to_owned(), written.text("mu_name").to_owned()))
                .chain(deploy.map(|id| (mudeck_model::tags::DEPLOY.to_owned(), id)));
            let selector = Selector::Tags(tags.collect());
            let id: String = scope.ask(&site, &format!("instance {selector}"), written, |cx| {
                crate::support::machine::existing(cx, selector)
            })?;
            return Some((id.into(), None));
        }
        ([only], _) => return Some((written.text(only).into(), None)),
        _ => scope.error(written, "a dimension takes one of `name`, `cloud_id` and `mu_name`"),
    }
    None
}
