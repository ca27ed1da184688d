//! Finding, making, labelling and deleting Compute Engine's objects.

use super::prelude::*;

/// The path of what is in no region.
pub fn global(google: &Google) -> String {
    format!("{}/global", google.project())
}

/// Reads the target, after waiting for any operation on it. `location` is the path of its zone or
/// region, or `global`.
pub async fn find<K: Kind>(
    google: &Google,
    target: &Target<K>,
    location: &str,
    collection: &str,
) -> Result<Option<Json>> {
    let link = format!("{location}/{collection}/{}", target.name);
    if target.is_claimed {
        google.wait_for_operations(location, |other| other == link).await?;
    }
    google.find(Api::Compute.get(link)).await
}

/// Sends a create, with the record's token as the request's id. Returns the finished operation.
pub async fn insert<K: Kind>(
    google: &Google,
    target: &Target<K>,
    request: ApiRequest,
) -> Result<Json> {
    let id = target.token.parse().unwrap_or_else(|_| google.cx.system().uuid());
    google.write_with_id(id, Mode::Create, request).await
}

pub async fn delete<K: Kind>(google: &Google, observed: &Observed<K>) -> Result<()> {
    google.delete(Api::Compute.delete(observed.get(LINK))).await
}

/// `Tagged::retag` for an object that has labels.
pub async fn relabel<K: Kind>(
    google: &Google,
    observed: &Observed<K>,
    set: &Tags,
    unset: &[String],
) -> Result<()> {
    let link = observed.get(LINK);
    let edit = |now: &Json| {
        let labels = labels::changed(&google.cx, &observed.id, &now["labels"], set, unset);
        let body = json!({"labels": labels, "labelFingerprint": now["labelFingerprint"]});
        Some(Api::Compute.post(format!("{link}/setLabels"), body))
    };
    google.revise(Api::Compute.get(link), edit).await
}

/// Lists a collection in every region and zone.
pub async fn list_everywhere(google: &Google, collection: &str) -> Result<Vec<Json>> {
    let path = format!("{}/aggregated/{collection}", google.project());
    google.list(Api::Compute.get(path), collection).await
}

/// Lists a collection that is in no region.
pub async fn list_global(google: &Google, collection: &str) -> Result<Vec<Json>> {
    google.list(Api::Compute.get(format!("{}/{collection}", global(google))), "items").await
}
