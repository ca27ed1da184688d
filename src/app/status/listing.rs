//! One line's worth about each deploy, and finding one by a prefix of its id.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use mudeck_model::clock::Time;
use mudeck_model::failure::usage;
use mudeck_model::graph::in_order;
use mudeck_model::text::suggestion;
use mudeck_model::{DeployId, Reliance, RunKind};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::fold::Status;
use super::follow::advance_checkpoint;
use super::left::Left;
use super::state::DeployState;
use crate::Backend;

const JOURNALS_AT_ONCE: usize = 16;

/// The fields of `list --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub deploy_id: DeployId,
    pub appname: String,
    pub environment: String,
    pub state: DeployState,
    pub action: RunKind,
    pub account: String,
    /// All its accounts and projects.
    #[serde(default)]
    pub accounts: Vec<String>,
    pub regions: Vec<String>,
    pub created_at: Time,
    pub created_by: String,
    pub revision: u32,
    pub expires_at: Option<Time>,
    pub relies_on: Vec<Reliance>,
    pub owner: String,
    /// It was found by its tags, and has no record here.
    pub discovered: bool,
    pub note: String,
    pub left: Vec<Left>,
}

impl Listing {
    pub fn of(status: &Status) -> Self {
        let (deploy, approval) = (&status.ledger.deploy, &status.ledger.run.approval);
        Self {
            deploy_id: deploy.id.clone(),
            appname: deploy.appname.clone(),
            environment: deploy.environment.clone(),
            state: status.state(),
            action: status.kind(),
            account: approval.account().to_owned(),
            accounts: approval.accounts.values().cloned().collect(),
            regions: approval.regions.clone(),
            created_at: status.ledger.created_at,
            created_by: deploy.created_by.clone(),
            revision: approval.revision,
            expires_at: approval.expires,
            relies_on: approval.relies_on.clone(),
            owner: deploy.owner.clone(),
            discovered: status.whose.is_some(),
            note: status.whose.clone().unwrap_or_default(),
            left: status.left(),
        }
    }

    /// Whether it is still up after its time to live.
    pub fn has_expired(&self, now: Time) -> bool {
        self.state != DeployState::Cleaned && self.expires_at.is_some_and(|at| at < now)
    }

    /// Tags say nothing of when a deploy with a chosen id was made.
    pub fn has_an_age(&self) -> bool {
        self.created_at != Time::default()
    }

    pub async fn read(backend: &Backend, id: &DeployId) -> Result<Self> {
        Self::with_summary(backend, id, backend.access.store.summary(id).await?).await
    }

    /// Without a summary, the journal is read.
    async fn with_summary(backend: &Backend, id: &DeployId, summary: Option<Json>) -> Result<Self> {
        if let Some(listing) = summary.and_then(|it| serde_json::from_value(it).ok()) {
            return Ok(listing);
        }
        let listing = Self::of(&Status::read(backend, id).await?);
        Ok(match backend.stored(id).exported_to().await?.as_deref() {
            None => listing,
            Some("") => Self { note: "exported".into(), ..listing },
            Some(store) => Self { note: format!("moved to {store}"), ..listing },
        })
    }
}

/// Spares later readers the journal of a run that has ended. The caller has the deploy's lease.
pub async fn store_summaries(backend: &Backend, id: &DeployId) -> Result<()> {
    backend.stored(id).read_ledger_checkpoint_ahead();
    let (follower, status) = advance_checkpoint(backend, id).await?;
    if status.ledger.outcome.is_some() && !status.is_live() {
        let summary = serde_json::to_value(Listing::of(&status))?;
        backend.access.store.keep_summary(id, follower.size_read(), summary).await?;
    }
    follower.deploy().checkpoint_ledger().await
}

/// Oldest first.
pub async fn listings(backend: &Backend) -> Result<Vec<Listing>> {
    let read = |(id, summary)| async move { Listing::with_summary(backend, &id, summary).await };
    let summaries = stream::iter(backend.access.store.summaries().await?);
    let mut all: Vec<_> = summaries.map(read).buffered(JOURNALS_AT_ONCE).try_collect().await?;
    all.sort_by_key(|listing| listing.created_at);
    Ok(all)
}

/// Those that can be cleaned up from here, each before any that it uses.
pub async fn expired_deploys(backend: &Backend) -> Result<Vec<DeployId>> {
    let (mut deploys, mut ids_of_objects) = (Vec::new(), Vec::new());
    for deploy in listings(backend).await?.into_iter().rev() {
        let stored = backend.stored(&deploy.deploy_id);
        if deploy.has_expired(backend.now()) && stored.exported_to().await?.is_none() {
            let ledger = stored.ledger().await.unwrap_or_default();
            let words = ledger.present().flat_map(|record| record.outputs.iter());
            ids_of_objects.push(BTreeSet::from_iter(words.map(|(_, word)| word.to_owned())));
            deploys.push(deploy);
        }
    }
    let users = |ids: &BTreeSet<String>| {
        let uses = |user: &usize| deploys[*user].relies_on.iter().any(|it| ids.contains(&it.id));
        (0..deploys.len()).filter(uses).collect()
    };
    let order = in_order(&ids_of_objects.iter().map(users).collect::<Vec<_>>());
    Ok(order.into_iter().map(|index| deploys[index].deploy_id.clone()).collect())
}

/// A whole id, or a prefix that just one deploy that is not cleaned has.
pub async fn find_deploy(backend: &Backend, typed: &str) -> Result<DeployId> {
    if let Ok(id) = DeployId::parse(typed)
        && backend.stored(&id).exists().await?
    {
        return Ok(id);
    }
    let (all, prefix) = (backend.access.store.deploy_ids().await?, typed.to_uppercase());
    let (mut live, mut cleaned) = (Vec::new(), Vec::new());
    for id in all.iter().filter(|id| !prefix.is_empty() && id.starts_with(&prefix)) {
        match Listing::read(backend, id).await?.state {
            DeployState::Cleaned => cleaned.push(id.clone()),
            _ => live.push(id.clone()),
        }
    }
    let home = &backend.access.home;
    Err(usage(match (&live[..], cleaned.last()) {
        ([only], _) => return Ok(only.clone()),
        ([], Some(last)) => {
            format!(
                "every deploy that begins with `{typed}` is cleaned; give a whole id, such as \
                 {last}"
            )
        }
        ([], None) => {
            let hint = suggestion(&prefix, all.iter().map(DeployId::as_str));
            let other =
                if home.is_sandbox() { "" } else { ", and `mudeck list --sandbox` the sandbox's" };
            let place = match backend.access.store.remote() {
                Some(_) => backend.access.store.location(),
                None => home.base().display().to_string(),
            };
            format!(
                "no deploy begins with `{typed}`{hint}; `mudeck list` shows those in {place}{other}"
            )
        }
        _ => format!("`{typed}` could be {}; give more of the id", live.join(" or ")),
    }))
}
