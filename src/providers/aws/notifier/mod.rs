//! `notifiers`: an SNS topic and its subscriptions.

mod subscription;
mod topic;

use serde_json::{Value as Json, json};

use super::msg_queue::{admit_topic, existing_queue};
use super::support::AwsKind;
use crate::basket::Node;
use crate::basket::shape::{Key, Shape, key, list, map, text};
use crate::model::reference::arn_of;
use crate::providers::compile::{Found, Naming, ResourceType, Scope, Selector, reference_keys};
use subscription::{Subscription, as_listed};
use topic::Topic;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[Topic::KIND, Subscription::KIND],
    ..ResourceType::new("notifier", "SNS topics.", keys, expand)
};

fn keys() -> Vec<Key> {
    const PROTOCOLS: &[&str] = &["http", "https", "email", "email-json", "sms", "sqs", "application", "lambda"];
    let subscription = map([
        key("endpoint", text(), "A URL, an address, a telephone number or an ARN."),
        key(
            "resource",
            Shape::MapOrText(reference_keys(&[], &[]), "name"),
            "Or a queue. One of this basket gets the policy that delivery needs.",
        ),
        key("type", Shape::OneOf(PROTOCOLS), "The protocol. Without it, what the endpoint looks like."),
    ]);
    vec![key("subscriptions", list(subscription), "Who gets its messages.")]
}

/// Where a subscription delivers.
struct Destination {
    protocol: String,
    endpoint: Json,
    label: String,
    after: Option<String>,
}

fn expand(scope: &mut Scope) {
    let (spec, topic) = (scope.spec.clone(), scope.address.clone());
    let name = scope.cloud_name(Naming::within(256, "_"));
    scope.main_part(Topic::TRAITS, json!({})).named(name);
    for written in spec.list("subscriptions") {
        let destination = match (written.has("endpoint"), written.has("resource")) {
            (true, false) => endpoint(scope, written),
            (false, true) => resource(scope, written),
            _ => return scope.error(written, "a subscription takes either an `endpoint` or a `resource`"),
        };
        let Some(Destination { protocol, endpoint, label, after }) = destination else { continue };
        let address = scope.at(&format!("{protocol}/{label}"));
        if scope.existing_part(&address).is_some() {
            scope.error(written, "this subscription is given twice");
        }
        let listed = endpoint.as_str().map_or(endpoint.clone(), |text| as_listed(&protocol, text).into());
        let want =
            json!({"topic": arn_of(&topic), "protocol": protocol, "endpoint": listed, "whole_endpoint": endpoint});
        scope.part(&address, Subscription::TRAITS, want).within(&topic).after(after).late();
    }
}

fn endpoint(scope: &mut Scope, written: &Node) -> Option<Destination> {
    let (node, given) = (written.get("endpoint"), written.get("type").as_text());
    let endpoint = node.as_text()?;
    let inferred = infer(endpoint);
    let protocol = match (given, inferred) {
        (Some(given), _) if given == "application" || inferred == Some(given.trim_end_matches("-json")) => given,
        (Some(given), _) => return refuse(scope, node, &format!("this is not an endpoint for {given}")),
        (None, Some(inferred)) => inferred,
        (None, None) => {
            return refuse(
                scope,
                node,
                "this is not a URL, an address, a telephone number, or a queue's or function's ARN; give its `type`",
            );
        }
    };
    if protocol == "sqs" {
        check_outside_queue(scope, node, endpoint);
    }
    let endpoint = if protocol == "sms" { endpoint.replace(['-', ' '], "") } else { endpoint.to_owned() };
    Some(Destination {
        label: as_listed(protocol, &endpoint),
        protocol: protocol.into(),
        endpoint: endpoint.into(),
        after: None,
    })
}

fn refuse(scope: &mut Scope, node: &Node, message: &str) -> Option<Destination> {
    scope.error(node, message);
    None
}

fn infer(endpoint: &str) -> Option<&'static str> {
    let digits = endpoint.trim_start_matches('+').replace(['-', ' '], "");
    let is_address = endpoint
        .split_once('@')
        .is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.') && !endpoint.contains(' '));
    let signs = [
        ("http", endpoint.starts_with("http:")),
        ("https", endpoint.starts_with("https:")),
        ("sqs", endpoint.contains(":sqs:")),
        ("lambda", endpoint.contains(":lambda:")),
        ("sms", !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_digit())),
        ("email", is_address),
    ];
    signs.into_iter().find_map(|(protocol, shows)| shows.then_some(protocol))
}

const NO_FIFO: &str = "a topic cannot deliver to a FIFO queue";

fn resource(scope: &mut Scope, written: &Node) -> Option<Destination> {
    let reference = written.get("resource");
    if written.get("type").as_text().is_some_and(|protocol| protocol != "sqs") {
        return refuse(scope, written.get("type"), "a queue is subscribed with `sqs`");
    }
    let (label, endpoint, after) = match scope.locate(reference, "msg_queue") {
        Found::Sibling(queue) => {
            let (spec, _) = scope.sibling(&queue)?;
            if spec.flag("fifo") {
                return refuse(scope, reference, NO_FIFO);
            } else if spec.get("kms").text("key_id") == "alias/aws/sqs" {
                return refuse(
                    scope,
                    reference,
                    "SNS may not use the key alias/aws/sqs; drop the queue's `kms`, or give it a key of your own",
                );
            }
            let topic = arn_of(&scope.address);
            (spec.text("name").to_owned(), arn_of(&queue), Some(admit_topic(scope, &queue, topic)))
        }
        Found::Outside(Selector::Id(id), site) => {
            check_outside_queue(scope, reference, &id);
            let arn = existing_queue(scope, reference, &id, &site)?;
            (arn.clone(), arn.into(), None)
        }
        Found::Outside(..) => return refuse(scope, reference, "name a queue from outside the basket by its `id`"),
        Found::Unknown => return None,
    };
    Some(Destination { protocol: "sqs".into(), endpoint, label, after })
}

fn check_outside_queue(scope: &mut Scope, node: &Node, queue: &str) {
    if queue.ends_with(".fifo") {
        scope.error(node, NO_FIFO);
    }
    scope.rely_on(queue);
    scope.warn(node, "mudeck does not change a queue from outside the basket; its own policy must allow sqs:SendMessage from this topic");
}
