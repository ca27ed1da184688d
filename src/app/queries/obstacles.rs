//! Asks each cloud, before the first write, what it would refuse of a plan.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use mudeck_engine::Kinds;
use mudeck_engine::{Context, Session};
use mudeck_model::clock::seconds;
use mudeck_model::{Action, Ledger, Part, Plan, RefusalCause, Site};
use mudeck_provider::cloud::{Obstacle, Work};

use crate::Backend;

/// The plan is sound without the answers, so it does not wait long for them.
const PATIENCE: Duration = seconds(15);

fn work_by_site<'a>(
    backend: &Backend,
    ledger: &'a Ledger,
    parts: &'a [Part],
    plan: &Plan,
) -> BTreeMap<&'a Site, Work<'a>> {
    let parts: BTreeMap<_, _> = parts.iter().map(|part| (&part.address, part)).collect();
    let mut by_site = BTreeMap::<_, Work>::new();
    for step in plan.steps.iter().filter(|step| step.action.writes()) {
        let Some(kind) = backend.catalogue.kind(&step.kind) else { continue };
        let permissions = kind.info().permissions.split_whitespace();
        if let Some(record) = step.token.as_ref().and_then(|token| ledger.record(token)) {
            let work = by_site.entry(&record.site).or_default();
            work.to_delete.extend(permissions);
            work.deleted.push(record);
        } else if let Some(part) = parts.get(&step.row) {
            let work = by_site.entry(&part.site).or_default();
            work.to_write.extend(permissions);
            let is_begun = ledger.current(&step.row).is_some_and(|record| !record.was_ready());
            if step.action == Action::Replace || step.action == Action::Create && !is_begun {
                work.new_parts.push(part);
            }
        }
    }
    by_site
}

pub(super) async fn look_ahead(
    backend: &Backend,
    session: &Arc<Session>,
    ledger: &Ledger,
    parts: &[Part],
    plan: &mut Plan,
) {
    // The sandbox has no permissions and no quotas.
    if backend.access.sandbox.is_some() || session.consent.skip_cloud || !plan.refusals.is_empty() {
        return;
    }
    let by_site = work_by_site(backend, ledger, parts, plan);
    let asked = by_site.iter().filter_map(|(site, work)| {
        let cloud = backend.catalogue.cloud_at(site).ok()?;
        let cx = Context::query(session, site);
        Some(async move { tokio::time::timeout(PATIENCE, cloud.obstacles(&cx, work)).await })
    });
    for obstacle in join_all(asked.collect::<Vec<_>>()).await.into_iter().flatten().flatten() {
        match obstacle {
            Obstacle::Likely(notice) => plan.notices.push(notice),
            Obstacle::Certain(message) => plan.refuse(RefusalCause::Unreadable, message),
        }
    }
}
