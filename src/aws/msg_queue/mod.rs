//! `msg_queues`: an SQS queue, and the queue that takes its failures.

mod adopt;
mod delivery;
mod queue;

use serde_json::{Value as Json, json};

use super::support::Kind;
use mudeck_basket::Node;
use mudeck_basket::shape::{Key, Shape, key, map, text};
use mudeck_model::expr::{arn_of, id_of};
use mudeck_provider::compile::{Naming, ResourceType, Scope};
use delivery::Delivery;
use queue::Queue;
pub use queue::existing_queue;

pub static TYPE: ResourceType = ResourceType {
    imply,
    kinds: &[Queue::KIND, Delivery::KIND],
    ..ResourceType::new("msg_queue", "SQS queues.", keys, expand, &adopt::Queues)
};

const SETTINGS: [&str; 8] = [
    "max_msg_size",
    "retain",
    "delay",
    "receive_timeout",
    "visibility_timeout",
    "fifo",
    "dedup",
    "kms",
];

fn keys() -> Vec<Key> {
    const DAY: i64 = 86_400;
    let failqueue = map([
        key("create", Shape::Bool, "Make a queue called `NAME-fail`, with the same settings."),
        key("name", text(), "Or use this queue: one of the basket, or one that exists."),
        key(
            "retries_before_fail",
            Shape::Int(1, 1000),
            "Receives before a message is moved there.",
        )
        .default("10"),
    ]);
    let kms = map([
        key("key_id", text(), "A KMS key's id, ARN or alias.").required(),
        key("key_reuse_period", Shape::Seconds(60, DAY), "How long a data key is reused.")
            .default("5 minutes"),
    ]);
    vec![
        key("max_msg_size", Shape::Int(1, 256), "The largest message, in KiB.").default("256"),
        key("retain", Shape::Seconds(60, 14 * DAY), "How long a message is kept.")
            .default("4 days"),
        key("delay", Shape::Seconds(0, 900), "How long a new message is hidden.").default("0"),
        key("receive_timeout", Shape::Seconds(0, 20), "How long a receive waits for a message.")
            .default("0"),
        key(
            "visibility_timeout",
            Shape::Seconds(0, DAY / 2),
            "How long a received message is hidden.",
        )
        .default("30"),
        key("fifo", Shape::Bool, "Keep messages in order. The name gains `.fifo`.")
            .default("false"),
        key("dedup", Shape::Bool, "Drop repeats of the same content. Needs `fifo`.")
            .default("false"),
        key("failqueue", failqueue, "Where messages go that cannot be handled."),
        key("kms", kms, "Encrypt with this key instead of SQS's own."),
    ]
}

fn imply(scope: &mut Scope) {
    let spec = scope.spec.clone();
    if spec.get("failqueue").flag("create") {
        scope.imply(
            "msg_queue",
            &format!("{}-fail", scope.name()),
            SETTINGS.map(|key| (key, spec.get(key).clone())),
        );
    }
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let (is_fifo, kms) = (spec.flag("fifo"), spec.get("kms"));
    if spec.get("fifo").as_bool() == Some(false) {
        scope.forbid(&spec, &["dedup"], "needs `fifo: true`");
    }
    let redrive = fail_queue(scope, spec.get("failqueue"), is_fifo);
    let want = json!({
        "fifo": is_fifo,
        "dedup": spec.flag("dedup"),
        "max_bytes": spec.int("max_msg_size") * 1024,
        "retain": spec.int("retain"),
        "delay": spec.int("delay"),
        "receive_timeout": spec.int("receive_timeout"),
        "visibility_timeout": spec.int("visibility_timeout"),
        "retries_before_fail": redrive.as_ref().map(|_| spec.get("failqueue").int("retries_before_fail")),
        "fail_queue": redrive.unwrap_or(json!("")),
        "kms_key": kms.text("key_id"),
        "key_reuse": kms.get("key_reuse_period").as_int(),
    });
    let name = scope.cloud_name(Naming {
        suffix: if is_fifo { ".fifo" } else { "" },
        ..Naming::within(80, "_")
    });
    scope.main_part(Queue::INFO, want).named(name);
}

fn fail_queue(scope: &mut Scope, failqueue: &Node, is_fifo: bool) -> Option<Json> {
    let name = failqueue.get("name");
    if failqueue.is_given()
        && failqueue.flag("create") == name.is_given()
        && !failqueue.get("create").is_invalid()
    {
        scope.error(failqueue, "`failqueue` takes either `create: true` or a `name`");
    }
    if failqueue.flag("create") {
        return Some(arn_of(&format!("{}-fail", scope.address)));
    }
    let written = name.as_text()?.to_owned();
    let address = format!("msg_queue/{written}");
    let (arn, is_other_fifo) = match scope.sibling(&address) {
        Some((other, site)) => (
            scope.require_same_site(name, &address, &site).then(|| arn_of(&address)),
            other.flag("fifo"),
        ),
        None => (
            existing_queue(scope, name, &written, &scope.site.clone()).map(Json::from),
            written.ends_with(".fifo"),
        ),
    };
    if is_other_fifo != is_fifo {
        scope.error(name, "a queue and its fail queue must both be FIFO, or both not");
    }
    arn
}

/// Lets a topic deliver to a queue of this basket. Returns the part to wait for.
pub fn admit_topic(scope: &mut Scope, queue: &str, topic: Json) -> String {
    let address = format!("{queue}/delivery");
    if scope.existing_part(&address).is_none() {
        let site = scope.sibling(queue).map(|(_, site)| site).unwrap_or_default();
        scope
            .part(
                &address,
                Delivery::INFO,
                json!({"url": id_of(queue), "arn": arn_of(queue), "topics": []}),
            )
            .within(queue)
            .late()
            .part
            .site = site;
    }
    if let Some(topics) =
        scope.existing_part(&address).and_then(|draft| draft.part.want["topics"].as_array_mut())
    {
        topics.push(topic);
    }
    address
}
