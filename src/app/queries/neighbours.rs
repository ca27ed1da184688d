//! What the other deploys of the store have to do with this one's objects.

use std::collections::BTreeMap;

use anyhow::Result;
use mudeck_engine::identity::{Key, handles, mentions};
use mudeck_engine::{Hold, Holds, Kinds};
use mudeck_model::{Approval, DeployId, Ledger, Record, Reliance};

use crate::Backend;
use crate::status::{DeployState, Listing, listings};

/// The other deploys that are in one of the same accounts or refer to this one, cleaned or not.
pub(super) fn neighbours(all: Vec<Listing>, id: &DeployId, approval: &Approval) -> Vec<Listing> {
    let shares_account = |other: &Listing| {
        let mut own = approval.accounts.values();
        own.any(|account| *account == other.account || other.accounts.contains(account))
    };
    let refers_to_it =
        |other: &Listing| other.relies_on.iter().any(|it| it.deploy_id.as_ref() == Some(id));
    let others = all.into_iter().filter(|other| other.deploy_id != *id);
    others.filter(|other| shares_account(other) || refers_to_it(other)).collect()
}

/// The holds that other deploys have on what a plan deletes.
pub async fn holds(backend: &Backend, ledger: &Ledger, approval: &Approval) -> Result<Holds> {
    let deletes = approval.plan.steps.iter().filter(|step| step.action.deletes());
    let going = deletes.filter_map(|step| ledger.record(step.token.as_ref()?));
    let going: BTreeMap<_, _> = going.map(|record| (&record.token, record)).collect();
    let mut holds = Holds::new();
    if going.is_empty() || approval.consent.skip_cloud {
        return Ok(holds);
    }
    let (mut by_handle, mut by_key) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for record in going.values() {
        let Some(kind) = backend.catalogue.kind(&record.kind) else { continue };
        for handle in handles(kind.info(), record) {
            by_handle.entry(handle).or_default().push(&record.token);
        }
        // An entry cannot outlast the object that it is in.
        if !record.parent.as_ref().is_some_and(|parent| going.contains_key(parent)) {
            by_key.extend(entry_key(backend, record, approval).zip(Some(&record.token)));
        }
    }
    for other in neighbours(listings(backend).await?, &ledger.deploy.id, approval) {
        if other.state == DeployState::Cleaned && other.left.is_empty() {
            continue;
        }
        let id = other.deploy_id;
        // A journal that cannot be acted on still says what its last plan relied on.
        let theirs = backend.stored(&id).ledger().await.ok();
        for record in theirs.iter().flat_map(|theirs| theirs.present().map(move |it| (theirs, it)))
        {
            let (theirs, record) = record;
            let key = entry_key(backend, record, &theirs.run.approval);
            if let Some(token) = key.and_then(|key| by_key.get(&key)) {
                holds.insert((*token).clone(), Hold::SharedWith(id.clone()));
            }
        }
        for reliance in theirs.as_ref().map_or(other.relies_on, live_reliances) {
            for token in by_handle.get(reliance.id.as_str()).into_iter().flatten() {
                let user = format!("{} of the deploy {id}", reliance.resource);
                holds.insert((*token).clone(), Hold::UsedBy(user));
            }
        }
    }
    Ok(holds)
}

fn entry_key(backend: &Backend, record: &Record, approval: &Approval) -> Option<Key> {
    let kind = backend.catalogue.kind(&record.kind)?;
    let is_entry = !kind.info().is_tagged() && record.site.is_in_a_cloud();
    is_entry.then(|| Key::of(kind, record, &approval.accounts))?
}

/// Whether an object of the resource was last given settings that name what it relied on.
pub(super) fn is_still_mentioned(ledger: &Ledger, reliance: &Reliance) -> bool {
    let mut own = ledger.present().filter(|record| record.resource == reliance.resource);
    own.any(|record| mentions(&record.want, &reliance.id))
}

/// What the deploy's objects use, or what its basket has yet to make will use.
fn live_reliances(ledger: &Ledger) -> Vec<Reliance> {
    let approval = &ledger.run.approval;
    let is_live = |reliance: &&Reliance| {
        let mut own = ledger.records().filter(|it| it.resource == reliance.resource).peekable();
        let is_to_come =
            own.peek().is_none() || approval.plan.kind != mudeck_model::RunKind::Cleanup;
        is_to_come && !ledger.cleanup_begun || own.any(|record| !record.is_gone())
    };
    let former = approval.relied_on.iter().filter(|each| is_still_mentioned(ledger, each));
    approval.relies_on.iter().filter(is_live).chain(former).cloned().collect()
}
