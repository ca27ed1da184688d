//! A resource as its basket has it, and as the cloud has it.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::try_join_all;
use mudeck_engine::plan::describe_live;
use mudeck_model::{Address, DeployId, Record};
use mudeck_provider::outputs::SSH_USER;
use serde_json::json;

use super::check::check;
use crate::Backend;

/// The expanded basket, or one resource of it, as YAML.
pub async fn config(
    backend: &Backend,
    id: &DeployId,
    resource: Option<&Address>,
) -> Result<String> {
    let stored = backend.stored(id);
    let approval = stored.ledger().await?.run.approval;
    let revision = stored.revision(approval.revision).await?;
    let expanded = check(backend, revision.files, revision.inputs, approval.choices).await.expanded;
    let Some(resource) = resource else { return Ok(serde_yaml::to_string(&expanded)?) };
    let mut of_type =
        expanded[format!("{}s", resource.type_name())].as_array().into_iter().flatten();
    match of_type.find(|spec| spec["name"] == resource.name()) {
        Some(spec) => Ok(serde_yaml::to_string(spec)?),
        None => Ok("The basket does not declare this.".to_owned()),
    }
}

/// The objects at an address and under it, as YAML.
pub async fn cloud(backend: &Backend, id: &DeployId, address: &Address) -> Result<String> {
    let ledger = backend.stored(id).ledger().await?;
    let session = &backend.session_for(&ledger);
    let is_there = |record: &&Record| record.address == *address || record.resource == *address;
    let reads = ledger.present().filter(is_there).map(|record| async move {
        let mut live = describe_live(session, record).await?;
        // No cloud knows whom we log in as.
        live.iter_mut().for_each(|fields| _ = fields.remove(SSH_USER.info.name));
        anyhow::Ok((&record.address, live.map_or(json!("not found"), |live| json!(live))))
    });
    let objects: BTreeMap<_, _> =
        try_join_all(reads.collect::<Vec<_>>()).await?.into_iter().collect();
    if objects.is_empty() {
        return Ok("Nothing exists here.".to_owned());
    }
    match objects.get(address).filter(|_| objects.len() == 1) {
        Some(only) => Ok(serde_yaml::to_string(only)?),
        None => Ok(serde_yaml::to_string(&objects)?),
    }
}
