//! The event that calls a function.

use mudeck_engine::{Context, Fault, Result};
use crate::support::declaring::*;
use crate::support::iam;
use crate::support::prelude::{Api, Fields, Google, escape};

const PUBLISHED: &str = "google.cloud.pubsub.topic.v1.messagePublished";
const OF_STORAGE: &str = "google.cloud.storage.object.v1.";
/// The first generation's names, which Mu's baskets have.
const RENAMED: [(&str, &str); 6] = [
    ("google.pubsub.topic.publish", PUBLISHED),
    ("providers/cloud.pubsub/eventTypes/topic.publish", PUBLISHED),
    ("google.storage.object.finalize", "google.cloud.storage.object.v1.finalized"),
    ("google.storage.object.delete", "google.cloud.storage.object.v1.deleted"),
    ("google.storage.object.archive", "google.cloud.storage.object.v1.archived"),
    ("google.storage.object.metadataUpdate", "google.cloud.storage.object.v1.metadataUpdated"),
];

pub fn triggers_key() -> Key {
    let keys = [
        key(
            "event",
            text(),
            "An event of Storage or Pub/Sub, such as google.cloud.storage.object.v1.finalized.",
        )
        .required(),
        key(
            "resource",
            pattern("[A-Za-z0-9_.:/~+%-]+", "a bucket or a topic"),
            "A bucket of this basket, or a bucket or topic that exists.",
        )
        .required(),
    ];
    key(
        "triggers",
        list(map(keys)),
        "At most one; changing it replaces the function. Without it, HTTPS.",
    )
}

pub fn is_known(event: &str) -> bool {
    RENAMED.iter().any(|(_, known)| *known == event)
}

pub fn resolve(scope: &mut Scope, written: &Node) -> Json {
    written.items().iter().skip(1).for_each(|more| {
        scope.error(more, "Google gives a function one trigger; make another function")
    });
    let Some(trigger) = written.items().first() else { return json!({}) };
    let (event, resource, site) =
        (trigger.text("event"), trigger.text("resource"), scope.site.clone());
    let event = RENAMED.iter().find(|(old, _)| *old == event).map_or(event, |(_, new)| new);
    if !is_known(event) {
        let hint = mudeck_model::text::suggestion(event, RENAMED.iter().map(|(_, known)| *known));
        scope.error(
            trigger.get("event"),
            format!("mudeck knows the events of Storage objects, and {PUBLISHED}{hint}"),
        );
    }
    if !event.starts_with(OF_STORAGE) {
        let topic = if resource.contains('/') {
            resource.to_owned()
        } else {
            format!("projects/{}/topics/{resource}", site.project)
        };
        return json!({"event": event, "topic": topic, "bucket": "", "region": site.region});
    }
    let (name, sibling) =
        (last_word(resource).to_owned(), format!("bucket/{}", last_word(resource)));
    if scope.sibling(&sibling).is_some() {
        return json!({"event": event, "topic": "", "bucket": output(&sibling, "name"), "region": output(&sibling, "_location")});
    }
    scope.rely_on(&format!("gs://{name}"));
    let region = scope.ask(&site, &sibling, trigger.get("resource"), |cx| location(cx, name));
    json!({"event": event, "topic": "", "bucket": last_word(resource), "region": region})
}

async fn location(cx: Context, bucket: String) -> Result<String> {
    let found = Google::connect(&cx)
        .await?
        .find(Api::Storage.get(format!("b/{}", escape(&bucket))))
        .await?;
    Ok(found
        .ok_or_else(|| {
            Fault::Failed(format!("there is no bucket `{bucket}`, here or in the basket"))
        })?
        .text("location")
        .to_lowercase())
}

/// Storage sends its events through Pub/Sub, and needs a role for that. Returns the part to wait for.
pub fn let_storage_publish(scope: &mut Scope, trigger: &Json) -> Option<String> {
    let (site, node) = (
        Site { region: Site::GLOBAL.into(), ..scope.site.clone() },
        scope.spec.get("triggers").clone(),
    );
    let ask = |cx: Context| async move {
        let google = Google::connect(&cx).await?;
        Ok(google
            .read(Api::Storage.get(format!("{}/serviceAccount", google.project())))
            .await?
            .text("email_address")
            .to_owned())
    };
    let agent: String = trigger
        .text("event")
        .starts_with(OF_STORAGE)
        .then(|| scope.ask(&site, "storage agent", &node, ask))??;
    let want = json!({"on": format!("projects/{}", site.project), "role": "roles/pubsub.publisher", "member": format!("serviceAccount:{agent}")});
    let address = scope.at("storage-events");
    scope.part(&address, iam::AGENT_INFO, want).part.site = site;
    Some(address)
}
