//! Asks each cloud, before the first write, what it would refuse of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use futures::future::join_all;
use mudeck_engine::{Context, Kinds, Session, with_head_start};
use mudeck_model::clock::seconds;
use mudeck_model::{Action, Ledger, Part, Plan, Record, RefusalCause, Site};
use mudeck_provider::cloud::{Obstacle, Work};

use crate::Backend;

/// The plan is sound without the answers, so it does not wait long for them.
const PATIENCE: Duration = seconds(15);

type WorkBySite<'a> = BTreeMap<&'a Site, Work<'a>>;

fn add_deletion<'a>(backend: &Backend, by_site: &mut WorkBySite<'a>, record: &'a Record) {
    let Some(kind) = backend.catalogue.kind(&record.kind) else { return };
    let work = by_site.entry(&record.site).or_default();
    work.to_delete.extend(kind.info().permissions.split_whitespace());
    work.deleted.push(record);
}

fn work_by_site<'a>(
    backend: &Backend,
    ledger: &'a Ledger,
    parts: &'a [Part],
    plan: &Plan,
) -> WorkBySite<'a> {
    let parts: BTreeMap<_, _> = parts.iter().map(|part| (&part.address, part)).collect();
    let mut by_site = WorkBySite::new();
    for step in plan.steps.iter().filter(|step| step.action.writes()) {
        let Some(kind) = backend.catalogue.kind(&step.kind) else { continue };
        if let Some(record) = step.token.as_ref().and_then(|token| ledger.record(token)) {
            add_deletion(backend, &mut by_site, record);
        } else if let Some(part) = parts.get(&step.row) {
            let work = by_site.entry(&part.site).or_default();
            work.to_write.extend(kind.info().permissions.split_whitespace());
            let is_begun = ledger.current(&step.row).is_some_and(|record| !record.was_ready());
            if step.action == Action::Replace || step.action == Action::Create && !is_begun {
                work.new_parts.push(part);
            }
        }
    }
    by_site
}

async fn ask(backend: &Backend, session: &Arc<Session>, by_site: WorkBySite<'_>) -> Vec<Obstacle> {
    // The sandbox has no permissions and no quotas.
    if backend.access.sandbox.is_some() || session.consent.skip_cloud {
        return Vec::new();
    }
    let asked = by_site.iter().filter_map(|(site, work)| {
        let cloud = backend.catalogue.cloud_at(site).ok()?;
        let cx = Context::query(session, site);
        Some(async move { tokio::time::timeout(PATIENCE, cloud.obstacles(&cx, work)).await })
    });
    join_all(asked.collect::<Vec<_>>()).await.into_iter().flatten().flatten().collect()
}

fn report(obstacles: Vec<Obstacle>, plan: &mut Plan) {
    for obstacle in obstacles {
        match obstacle {
            Obstacle::Likely(notice) => plan.notices.push(notice),
            Obstacle::Certain(message) => plan.refuse(RefusalCause::Unreadable, message),
        }
    }
}

pub(super) async fn look_ahead(
    backend: &Backend,
    session: &Arc<Session>,
    ledger: &Ledger,
    parts: &[Part],
    plan: &mut Plan,
) {
    if plan.refusals.is_empty() {
        let by_site = work_by_site(backend, ledger, parts, plan);
        report(ask(backend, session, by_site).await, plan);
    }
}

/// Looks ahead for a cleanup while its plan is still being made. If the plan does not delete
/// exactly the expected records, that answer is dropped and the clouds are asked again.
pub(super) async fn look_ahead_while_planning(
    backend: &Backend,
    session: &Arc<Session>,
    ledger: &Ledger,
    expected: &[&Record],
    planning: impl Future<Output = Result<Plan>>,
) -> Result<Plan> {
    let mut by_site = WorkBySite::new();
    expected.iter().for_each(|record| add_deletion(backend, &mut by_site, record));
    let (plan, answer) = with_head_start(planning, ask(backend, session, by_site).boxed()).await;
    let mut plan = plan?;
    let writes = plan.steps.iter().filter(|step| step.action.writes());
    let planned: BTreeSet<_> = writes.map(|step| step.token.as_ref()).collect();
    let is_as_expected = planned == expected.iter().map(|record| Some(&record.token)).collect();
    if is_as_expected && plan.refusals.is_empty() {
        report(answer.await, &mut plan);
    } else {
        drop(answer);
        look_ahead(backend, session, ledger, &[], &mut plan).await;
    }
    Ok(plan)
}
