//! What a cluster's workloads made in Compute Engine, which Google does not delete with it.

use mudeck_model::Record;

use super::settings::Cluster;
use crate::support::prelude::*;

/// What to tell the operator before this record's object is deleted, if it is a cluster.
pub async fn notice(google: &Google, record: &Record) -> Option<String> {
    if record.kind != Cluster::INFO.name {
        return None;
    }
    let is_its_volume = |disk: &&Json| {
        disk["labels"]["goog-k8s-cluster-name"] == record.name
            && !disk["labels"]["goog-gke-volume"].is_null()
    };
    let disks = compute::list_everywhere(google, "disks").await.unwrap_or_default();
    let names: Vec<_> = disks.iter().filter(is_its_volume).map(|disk| disk.text("name")).collect();
    let named = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    Some(format!(
        "the persistent disks of {}{named} stay and are billed, and so may its load balancers; \
         delete its volume claims and services first to take them too",
        record.resource
    ))
}
