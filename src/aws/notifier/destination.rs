//! Where a subscription delivers.

use mudeck_model::Site;

use super::protocols;
use super::subscription::as_listed;
use crate::msg_queue::{admit_topic, existing_queue};
use crate::support::declaring::*;
use crate::support::refusing::refuse_if_new;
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
    let protocol = match (protocol.as_text(), protocols::infer(endpoint)) {
        (Some(given), inferred)
            if given == "application" || inferred == Some(given.trim_end_matches("-json")) =>
        {
            given
        }
        (Some(given), _) => {
            return refuse(scope, node, &unsuited(given));
        }
        (None, Some(inferred)) => inferred,
        (None, None) => {
            return refuse(
                scope,
                node,
                "this is not a URL, an address, a telephone number, or a queue's or function's \
                 ARN; for a device's ARN, add `type: application`",
            );
        }
    };
    let is_known = !scope.holds_reference(endpoint);
    let endpoint =
        if is_known { protocols::spell(protocol, endpoint) } else { endpoint.to_owned() };
    let label = as_listed(protocol, &endpoint);
    if is_known && !protocols::suits(protocol, &endpoint) {
        // The message leaves the endpoint out, since a URL may hold a password.
        refuse_if_new(scope, &scope.at(&format!("{protocol}/{label}")), node, unsuited(protocol));
    }
    match protocol {
        "sqs" => check_outside_queue(scope, node, &endpoint),
        "lambda" => scope.warn(
            node,
            "mudeck does not change a function from outside the basket; its own policy must let \
             this topic call it, and AWS may let only the function's own account subscribe it",
        ),
        _ => {}
    }
    Some(Destination { label, protocol: protocol.into(), endpoint: endpoint.into(), after: None })
}

fn unsuited(protocol: &str) -> String {
    format!("this is not an endpoint for {protocol}, which takes {}", protocols::form(protocol))
}

fn refuse(scope: &mut Scope, node: &Node, message: &str) -> Option<Destination> {
    scope.error(node, message);
    None
}

const NO_FIFO: &str = "a topic cannot deliver to a FIFO queue";

/// The destination of a subscription that gives a `resource`.
pub fn resource(scope: &mut Scope, written: &Node) -> Option<Destination> {
    let (reference, protocol) = (written.get("resource"), written.get("type").as_text());
    let has = |singular| scope.sibling(&Address::new(singular, reference.text("name"))).is_some();
    let is_only_function = has("function") && !has("msg_queue") && !reference.has("habitat");
    let looks_like_one =
        protocol == Some("lambda") || is_only_function || reference.text("id").contains(":lambda:");
    let is_function = scope
        .type_named(reference.get("type"))
        .map_or(looks_like_one, |singular| singular == "function");
    if protocol.is_some_and(|protocol| protocol != if is_function { "lambda" } else { "sqs" }) {
        return refuse(
            scope,
            written.get("type"),
            "a queue is subscribed with `sqs`, and a function with `lambda`",
        );
    }
    if is_function { function(scope, reference) } else { queue(scope, reference) }
}

/// The account that a reference's `habitat` names.
fn habitat(scope: &mut Scope, reference: &Node) -> Option<String> {
    let written = Some(reference.get("habitat")).filter(|written| written.is_given())?;
    let (id, profile) = (written.get("id"), written.get("credentials"));
    let account = match (id.as_text(), profile.as_text()) {
        (Some(id), None) => id.to_owned(),
        (Some(id), Some(_)) => {
            scope.warn(profile, "`credentials` has no effect here, since `id` names the account");
            id.to_owned()
        }
        (None, Some(profile)) => {
            let site = Site { profile: Some(profile.to_owned()), ..scope.site.clone() };
            return Some(arn::account_at(scope, &site));
        }
        (None, None) => {
            scope.error(id, "`habitat` needs the account's `id`, or its `credentials`");
            return None;
        }
    };
    Some(account)
}

/// Whether this function of the topic's own account is subscribed already. It then stays so,
/// whatever the `habitat`, since an upgrade changes nothing that is deployed.
fn stays_subscribed(scope: &mut Scope, reference: &Node, label: &str) -> bool {
    let is_deployed = scope.record(&scope.at(&format!("lambda/{label}"))).is_some();
    if is_deployed {
        scope.warn(
            reference.get("habitat"),
            "the function of the topic's own account is subscribed, and stays so; to change to \
             the other account's, give its ARN as `endpoint`",
        );
    }
    is_deployed
}

/// Where a function is. One of another account is never this basket's, whatever its name.
fn locate_function(scope: &mut Scope, reference: &Node, is_foreign: bool) -> Found {
    let name = reference.text("name");
    let has_only_name =
        !name.is_empty() && !["id", "tag", "deploy_id"].iter().any(|key| reference.has(key));
    let is_sibling = scope.sibling(&Address::new("function", name)).is_some();
    let is_outside = has_only_name
        && reference.has("habitat")
        && (!is_sibling || is_foreign && !stays_subscribed(scope, reference, name));
    if !is_outside {
        return scope.locate(reference, "function");
    }
    let region = reference.get("region").as_text().unwrap_or(&scope.site.region).to_owned();
    Found::Outside(Selector::Id(name.to_owned()), Site { region, ..scope.site.clone() })
}

fn function(scope: &mut Scope, reference: &Node) -> Option<Destination> {
    let foreign = habitat(scope, reference).filter(|account| *account != arn::account(scope));
    match locate_function(scope, reference, foreign.is_some()) {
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
            let own = arn::account_at(scope, &site);
            let in_account = |account: &str| {
                arn::build("lambda", &site.region, account, &format!("function:{id}"))
            };
            let arn = match foreign {
                _ if id.starts_with("arn:") => id.clone(),
                Some(account) if !stays_subscribed(scope, reference, &in_account(&own)) => {
                    in_account(&account)
                }
                _ => in_account(&own),
            };
            let named = reference.get("habitat").get("id");
            if id == arn && named.as_text().is_some_and(|it| arn.split(':').nth(4) != Some(it)) {
                scope.warn(named, "`habitat` has no effect, since the ARN names another account");
            }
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
    if let Some(account) = habitat(scope, reference) {
        let name = arn::last_word(
            reference.get("id").or(reference.get("name")).as_text().unwrap_or_default(),
        );
        let arn = arn::build(
            "sqs",
            reference.get("region").as_text().unwrap_or(&scope.site.region),
            &account,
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
