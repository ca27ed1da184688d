//! A resource as its basket has it, and as the cloud has it.

use std::sync::Arc;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value as Json, json};

use super::check::check;
use mudeck_engine::plan::describe_live;
use mudeck_engine::{Access, Session};
use mudeck_model::Ledger;

pub fn session_for(access: &Access, ledger: &Ledger) -> Arc<Session> {
    Arc::new(Session::new(
        access.clone(),
        ledger.deploy.clone(),
        ledger.run.approval.accounts.clone(),
    ))
}

/// The expanded basket, or one resource of it, as YAML.
pub async fn config(access: &Access, id: &str, resource: Option<&str>) -> Result<String> {
    let folder = access.home.deploy(id);
    let approval = folder.ledger()?.run.approval;
    let revision = folder.revision(approval.revision)?;
    let expanded = check(revision.files, revision.inputs, approval.choices).await.expanded;
    let Some((singular, name)) = resource.and_then(|resource| resource.split_once('/')) else {
        return Ok(serde_yaml::to_string(&expanded)?);
    };
    let found = expanded[format!("{singular}s")]
        .as_array()
        .into_iter()
        .flatten()
        .find(|spec| spec["name"] == name);
    found.map_or_else(
        || Ok("The basket does not declare this.".to_owned()),
        |spec| Ok(serde_yaml::to_string(spec)?),
    )
}

/// The objects at an address and under it, as YAML.
pub async fn cloud(access: &Access, id: &str, address: &str) -> Result<String> {
    let ledger = access.home.deploy(id).ledger()?;
    let session = &session_for(access, &ledger);
    let records =
        ledger.present().filter(|record| record.address == address || record.resource == address);
    let described = records.map(|record| async move {
        let live = describe_live(session, record).await?;
        anyhow::Ok((record.address.clone(), live.unwrap_or(json!("not found"))))
    });
    let described: serde_json::Map<String, Json> =
        try_join_all(described).await?.into_iter().collect();
    if described.is_empty() {
        Ok("Nothing exists here.".to_owned())
    } else {
        Ok(serde_yaml::to_string(&described)?)
    }
}

/// The present note of each part whose note changes by itself: an alarm's state, a target's health.
pub async fn notes(access: &Access, ledger: &Ledger) -> std::collections::BTreeMap<String, String> {
    let session = &session_for(access, ledger);
    let lively = ledger.present().filter(|record| {
        record.was_ready() && session.kind(&record.kind).is_ok_and(|kind| kind.info().reports_health)
    });
    let read = lively.map(|record| async move {
        let note = match describe_live(session, record).await {
            Ok(Some(live)) => live["outputs"]["note"].as_str().unwrap_or_default().to_owned(),
            Ok(None) => "not found".to_owned(),
            Err(fault) => format!("could not check: {fault}"),
        };
        (record.address.clone(), note)
    });
    futures::future::join_all(read).await.into_iter().collect()
}
