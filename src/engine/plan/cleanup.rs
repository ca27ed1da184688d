//! The plan for a cleanup, made from the records alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use mudeck_model::{Action, Address, CautionKind, Ledger, Plan, Record, RefusalCause, RunKind};

use super::{estimate, removal, select};
use crate::lookup::find;
use crate::{Context, Result, Session};

#[derive(Clone, Debug, Default)]
pub struct CleanupScope {
    pub keep: Vec<String>,
    pub only: Vec<String>,
    pub unprotect: Vec<String>,
    /// Empty for all.
    pub regions: Vec<String>,
}

pub async fn cleanup(
    session: &Arc<Session>,
    ledger: &Ledger,
    scope: &CleanupScope,
) -> Result<Plan> {
    let is_listed =
        |record: &Record| scope.regions.is_empty() || scope.regions.contains(&record.site.region);
    let covers_all =
        ledger.present().all(|record| is_listed(record) || !record.site.is_in_a_cloud());
    let in_regions = |record: &Record| covers_all || is_listed(record);
    let mut plan = Plan {
        kind: RunKind::Cleanup,
        whole: scope.only.is_empty() && covers_all,
        ..Plan::default()
    };
    let resources: BTreeSet<_> = ledger.records().map(|record| &record.resource).collect();
    let [keep, only, unprotected] = [&scope.keep, &scope.only, &scope.unprotect]
        .map(|names| select(names, &resources, &mut plan));
    let is_chosen = |record: &Record| {
        in_regions(record)
            && if scope.only.is_empty() {
                !record.retained
            } else {
                only.contains(&record.resource)
            }
    };

    let kept = needed_by(ledger, keep);
    let staying =
        ledger.present().filter(|record| !is_chosen(record)).map(|record| &record.resource);
    let needed = needed_by(ledger, staying);
    let (mut to_delete, mut deletes, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for record in ledger.present() {
        let resource = &record.resource;
        let spared = |action, reason: String| {
            removal::step_for(session, record, action, true).map(|mut step| {
                step.cautions.push(CautionKind::Note.says(reason));
                step
            })
        };
        match (kept.get(resource), needed.get(resource)) {
            _ if !is_chosen(record) && record.retained => others.push(spared(
                Action::Leave,
                format!("kept earlier; `--only {resource}` deletes it"),
            )?),
            (Some(&keeper), _) if keeper == resource => {
                others.push(spared(Action::Keep, "kept as asked".into())?)
            }
            (Some(keeper), _) => others.push(spared(Action::Keep, format!("{keeper} needs it"))?),
            _ if !is_chosen(record) => {}
            (_, Some(&user)) if user != resource && only.contains(resource) => {
                plan.refuse(
                    RefusalCause::StillNeeded,
                    format!("{user} needs {resource}; add `--only {user}`, or leave both"),
                );
            }
            (_, Some(&user)) if user != resource => {
                others.push(spared(Action::Keep, format!("{user} needs it"))?)
            }
            _ => to_delete.push(record),
        }
    }
    if !session.consent.skip_cloud {
        let gone = ledger.records().filter(|record| {
            record.is_gone() && is_chosen(record) && !kept.contains_key(&record.resource)
        });
        to_delete.extend(strays(session, ledger, gone, &mut plan).await);
    }
    for record in &to_delete {
        let resource = &record.resource;
        if record.protect && !record.is_gone() && !unprotected.contains(resource) {
            plan.refuse(
                RefusalCause::Protected,
                format!(
                    "{resource} is protected; pass `--keep {resource}` to spare it, or \
                     `--unprotect {resource}` to delete it"
                ),
            );
        }
        deletes.push(removal::step_for(session, record, Action::Delete, true)?);
    }
    removal::order(&mut deletes, &removal::dependants(&to_delete));
    // Records are in the order of their making, so this is an order in which they can go.
    plan.steps = deletes.into_iter().rev().chain(others).collect();
    estimate(&mut plan, session).await;
    Ok(plan)
}

/// The given resources and all that they need, each with the given resource that needs it.
fn needed_by<'a>(
    ledger: &'a Ledger,
    roots: impl IntoIterator<Item = &'a Address>,
) -> BTreeMap<&'a Address, &'a Address> {
    let owners: BTreeMap<_, _> =
        ledger.present().map(|record| (&record.address, &record.resource)).collect();
    let mut needs: BTreeMap<&Address, Vec<&Address>> = BTreeMap::new();
    for record in ledger.present() {
        needs
            .entry(&record.resource)
            .or_default()
            .extend(record.after.iter().filter_map(|address| owners.get(address)));
    }
    let mut needed: BTreeMap<_, _> = roots.into_iter().map(|root| (root, root)).collect();
    let mut stack: Vec<_> = needed.clone().into_iter().collect();
    while let Some((resource, root)) = stack.pop() {
        for need in needs.get(resource).into_iter().flatten() {
            needed.entry(need).or_insert_with(|| {
                stack.push((need, root));
                root
            });
        }
    }
    needed
}

/// Records that were given up, but whose objects have turned up since.
async fn strays<'a>(
    session: &Arc<Session>,
    ledger: &Ledger,
    gone: impl Iterator<Item = &'a Record>,
    plan: &mut Plan,
) -> Vec<&'a Record> {
    let present: BTreeSet<_> = ledger.present().filter_map(|record| record.id()).collect();
    let look = async |record: &'a Record| {
        let kind = session.kind(&record.kind)?;
        if !kind.info().is_tagged() {
            return Ok(None);
        }
        Ok(find(&Context::query(session, &record.site), kind, record, None).await?.object)
    };
    let looks = join_all(gone.map(|record| async move { (record, look(record).await) })).await;
    let mut strays = Vec::new();
    for (record, found) in looks {
        let found: Result<_> = found;
        match found {
            Ok(Some(object)) if !present.contains(object.id.as_str()) => strays.push(record),
            Ok(_) => {}
            Err(fault) => plan.refuse(
                RefusalCause::Unreadable,
                format!("could not check {}: {fault}", record.address),
            ),
        }
    }
    strays
}
