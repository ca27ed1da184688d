//! `notifiers`: an SNS topic and its subscriptions.

mod adopt;
mod destination;
mod subscription;
mod topic;

use self::destination::Destination;
pub use self::subscription::Subscription;
use self::subscription::as_listed;
use self::topic::Topic;
use super::support::declaring::*;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[Topic::KIND, Subscription::KIND],
    ..ResourceType::new("notifier", "SNS topics.", keys, expand, &adopt::Topics)
};

fn keys() -> Vec<Key> {
    const PROTOCOLS: &[&str] =
        &["http", "https", "email", "email-json", "sms", "sqs", "application", "lambda"];
    let account = Shape::MapOrText(
        vec![key("id", pattern("[0-9]{12}", "an account id of 12 digits"), "Its id.").required()],
        "id",
    );
    let mut reference = reference_keys(&[], &[]);
    reference.retain(|each| each.name != "habitat");
    reference.push(key("habitat", account, "The account of a queue that is another's."));
    let subscription = map([
        key("endpoint", text(), "A URL, an address, a telephone number or an ARN."),
        key(
            "resource",
            Shape::MapOrText(reference, "name"),
            "Or a queue or a function. One of this basket gets the permission that delivery needs; `habitat: ACCOUNT` names another account's queue.",
        ),
        key(
            "type",
            Shape::OneOf(PROTOCOLS),
            "The protocol. Without it, what the endpoint looks like.",
        ),
    ]);
    vec![key("subscriptions", list(subscription), "Who gets its messages.")]
}

fn expand(scope: &mut Scope) {
    let (spec, topic) = (scope.spec.clone(), scope.address.clone());
    let name = scope.cloud_name(Naming::within(256, "_"));
    scope.main_part(Topic::INFO, json!({})).named(name);
    for written in spec.list("subscriptions") {
        let destination = match (written.has("endpoint"), written.has("resource")) {
            (true, false) => {
                destination::endpoint(scope, written.get("endpoint"), written.get("type"))
            }
            (false, true) => destination::resource(scope, written),
            _ => {
                return scope
                    .error(written, "a subscription takes either an `endpoint` or a `resource`");
            }
        };
        if destination.is_some_and(|destination| !add(scope, &topic, destination)) {
            scope.error(written, "this subscription is given twice");
        }
    }
}

/// For another type that has a notifier of this basket tell an endpoint.
pub fn subscribe(scope: &mut Scope, topic: &str, endpoint: &Node, protocol: &Node) {
    if let Some(destination) = destination::endpoint(scope, endpoint, protocol) {
        add(scope, topic, destination);
    }
}

/// Whether it is new.
fn add(
    scope: &mut Scope,
    topic: &str,
    Destination { protocol, endpoint, label, after }: Destination,
) -> bool {
    let address = format!("{topic}/{protocol}/{label}");
    let is_new = scope.existing_part(&address).is_none();
    let listed =
        endpoint.as_str().map_or(endpoint.clone(), |text| as_listed(&protocol, text).into());
    let want = json!({"topic": arn_of(topic), "protocol": protocol, "endpoint": listed, "whole_endpoint": endpoint});
    scope.part(&address, Subscription::INFO, want).within(topic).after(after).late();
    is_new
}
