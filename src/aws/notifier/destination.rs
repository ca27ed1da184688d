//! Where a subscription delivers.

use super::subscription::as_listed;
use crate::msg_queue::{admit_topic, existing_queue};
use crate::support::declaring::*;
use crate::support::{arn, callers};

pub struct Destination {
    pub protocol: String,
    pub endpoint: Expr,
    /// The end of the subscription's address.
    pub label: String,
    /// The part that permits the delivery.
    pub after: Option<Address>,
}

/// The destination of a subscription that gives an `endpoint`.
pub fn endpoint(scope: &mut Scope, node: &Node, protocol: &Node) -> Option<Destination> {
    let endpoint = node.as_text()?;
    let protocol = match (protocol.as_text(), infer(endpoint)) {
        (Some(given), inferred)
            if given == "application" || inferred == Some(given.trim_end_matches("-json")) =>
        {
            given
        }
        (Some(given), _) => {
            return refuse(scope, node, &format!("this is not an endpoint for {given}"));
        }
        (None, Some(inferred)) => inferred,
        (None, None) => {
            return refuse(
                scope,
                node,
                "this is not a URL, an address, a telephone number, or a queue's or function's \
                 ARN; give its `type`",
            );
        }
    };
    match protocol {
        "sqs" => check_outside_queue(scope, node, endpoint),
        "lambda" => scope.warn(
            node,
            "mudeck does not change a function from outside the basket; its own policy must let \
             this topic call it",
        ),
        _ => {}
    }
    let endpoint =
        if protocol == "sms" { endpoint.replace(['-', ' '], "") } else { endpoint.to_owned() };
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

/// The protocol that an endpoint looks like.
fn infer(endpoint: &str) -> Option<&'static str> {
    let digits = endpoint.trim_start_matches('+').replace(['-', ' '], "");
    let is_address = endpoint.split_once('@').is_some_and(|(user, domain)| {
        !user.is_empty() && domain.contains('.') && !endpoint.contains(' ')
    });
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

/// The destination of a subscription that gives a `resource`.
pub fn resource(scope: &mut Scope, written: &Node) -> Option<Destination> {
    let (reference, protocol) = (written.get("resource"), written.get("type").as_text());
    let has = |singular| scope.sibling(&Address::new(singular, reference.text("name"))).is_some();
    let is_only_function = has("function") && !has("msg_queue") && !reference.has("habitat");
    let is_function = scope
        .type_named(reference.get("type"))
        .map_or(protocol == Some("lambda") || is_only_function, |singular| singular == "function");
    if protocol.is_some_and(|protocol| protocol != if is_function { "lambda" } else { "sqs" }) {
        return refuse(
            scope,
            written.get("type"),
            "a queue is subscribed with `sqs`, and a function with `lambda`",
        );
    }
    if is_function { function(scope, reference) } else { queue(scope, reference) }
}

fn function(scope: &mut Scope, reference: &Node) -> Option<Destination> {
    match scope.locate(reference, "function") {
        Found::Sibling(function) => {
            let topic = scope.address.clone();
            let after = Some(callers::admit(
                scope,
                &function,
                &topic,
                "sns.amazonaws.com",
                Some(arn_of(&topic)),
            ));
            Some(Destination {
                protocol: "lambda".into(),
                endpoint: arn_of(&function),
                label: reference.text("name").to_owned(),
                after,
            })
        }
        Found::Outside(Selector::Id(id), site) => {
            let account = arn::account_at(scope, &site);
            let arn = if id.starts_with("arn:") {
                id
            } else {
                arn::build("lambda", &site.region, &account, &format!("function:{id}"))
            };
            scope.rely_on(&arn);
            endpoint(scope, &Node::from_json(&arn.into(), reference.span), &Node::default())
        }
        Found::Outside(..) => {
            refuse(scope, reference, "name a function from outside the basket by its `id`")
        }
        Found::Unknown => None,
    }
}

fn queue(scope: &mut Scope, reference: &Node) -> Option<Destination> {
    if let Some(account) = reference.get("habitat").get("id").as_text() {
        let name = arn::last_word(
            reference.get("id").or(reference.get("name")).as_text().unwrap_or_default(),
        );
        let arn = arn::build(
            "sqs",
            reference.get("region").as_text().unwrap_or(&scope.site.region),
            account,
            name,
        );
        return endpoint(scope, &Node::from_json(&arn.into(), reference.span), &Node::default());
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
                    "SNS may not use the key alias/aws/sqs; drop the queue's `kms`, or give it a \
                     key of your own",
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
        Found::Outside(..) => {
            return refuse(scope, reference, "name a queue from outside the basket by its `id`");
        }
        Found::Unknown => return None,
    };
    Some(Destination { protocol: "sqs".into(), endpoint, label, after })
}

fn check_outside_queue(scope: &mut Scope, node: &Node, queue: &str) {
    if queue.ends_with(".fifo") {
        scope.error(node, NO_FIFO);
    }
    scope.rely_on(queue);
    scope.warn(
        node,
        "mudeck does not change a queue from outside the basket; its own policy must allow \
         sqs:SendMessage from this topic",
    );
}
