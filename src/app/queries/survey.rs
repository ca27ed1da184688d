//! Reads a deploy's objects, for their health and their drift.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use futures::{Stream, StreamExt, stream};
use mudeck_engine::survey::{Expected, Finding, examine};
use mudeck_engine::{Budget, Kinds, Passwords, Session};
use mudeck_model::clock::Time;
use mudeck_model::{Address, DeployId, Drift, Ledger, Part, Record, RunKind, Site, Subject};
use mudeck_provider::outputs::MEMBERS;
use mudeck_store::StoredDeploy;

use super::wording::reword;
use crate::Backend;
use crate::status::{Sighting, Status};

/// The budget sets the pace. A few at once are enough to use it, and keep its queue short.
const AT_ONCE_WITH_A_BUDGET: usize = 6;
const AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Only the kinds that report their health, and no drift.
    Health,
    Whole,
}

/// One look at each of a deploy's objects.
pub struct Survey {
    backend: Backend,
    session: Arc<Session>,
    subjects: Vec<(Record, Option<Expected>)>,
    /// What to say of the drift of an object that is there, and was not compared.
    uncompared: Option<Drift>,
    /// Why nothing can be read at these sites.
    unreachable: BTreeMap<Site, String>,
    /// One listing may serve the whole survey, so nothing is said to be newer than this.
    began: Time,
}

/// Reads everything now, and adds it to the status.
pub async fn look_at(backend: &Backend, status: &mut Status) -> Result<()> {
    let survey = Survey::prepare(backend, status.id(), Depth::Whole, None).await?;
    for sighting in survey.sightings().collect::<Vec<_>>().await {
        status.see(sighting);
    }
    status.is_surveyed = true;
    Ok(())
}

/// The parts of the last deploy or groom.
async fn last_parts(stored: &StoredDeploy, ledger: &Ledger) -> Result<Vec<Part>> {
    anyhow::ensure!(!ledger.cleanup_begun, "a cleanup has begun");
    let is_running = ledger.outcome.is_none() && stored.has_worker().await?;
    anyhow::ensure!(!is_running, "a run is changing the deploy");
    for run in (1..=ledger.run.run).rev() {
        let order = stored.order(run).await?;
        let plan = &order.approval.plan;
        if plan.kind != RunKind::Cleanup && plan.steps.iter().all(|step| step.power.is_none()) {
            return Ok(order.parts);
        }
    }
    anyhow::bail!("the deploy has no basket")
}

async fn expectations(session: &Session, ledger: &Ledger) -> Result<BTreeMap<Address, Expected>> {
    let parts = last_parts(&session.stored(), ledger).await?;
    let passwords = Passwords::read(session, &Vec::from_iter(&parts)).await?;
    let expect = |part: Part| (part.address.clone(), Expected::new(part, ledger, &passwords));
    Ok(parts.into_iter().map(expect).collect())
}

impl Survey {
    pub async fn prepare(
        backend: &Backend,
        id: &DeployId,
        depth: Depth,
        budget: Option<&Arc<Budget>>,
    ) -> Result<Self> {
        let ledger = backend.stored(id).ledger().await?;
        let session = backend.paced_session(&ledger.deploy, &ledger.run.approval.accounts, budget);
        let (mut expected, uncompared) = match depth {
            Depth::Health => (BTreeMap::new(), None),
            Depth::Whole => match expectations(&session, &ledger).await {
                Ok(expected) => (expected, Some(Drift::None)),
                Err(error) => (BTreeMap::new(), Some(Drift::Unknown(format!("{error:#}")))),
            },
        };
        let reports_health = |record: &Record| {
            backend.catalogue.kind(&record.kind).is_some_and(|kind| kind.info().reports_health)
        };
        let mut subjects = Vec::new();
        for record in ledger.into_current().filter(Record::was_ready) {
            let expected = expected.remove(&record.address);
            // A final snapshot is the operator's to keep or to delete.
            let is_left = record.retained && !record.is_main() && expected.is_none();
            if !is_left && (depth == Depth::Whole || reports_health(&record)) {
                subjects.push((record, expected));
            }
        }
        subjects.sort_by_cached_key(|(record, _)| !reports_health(record));
        let (backend, began, unreachable) = (backend.clone(), backend.now(), BTreeMap::new());
        let mut survey = Self { backend, session, subjects, uncompared, unreachable, began };
        survey.try_sites().await;
        Ok(survey)
    }

    /// Credentials that do not work then cost one call, and not one for each object.
    async fn try_sites(&mut self) {
        let sites = self.subjects.iter().map(|(record, _)| &record.site);
        for site in std::collections::BTreeSet::from_iter(sites.filter(|it| it.is_in_a_cloud())) {
            if let Err(error) = self.backend.identify(&self.session, site).await {
                self.unreachable.insert(site.clone(), format!("{error:#}"));
            }
        }
    }

    /// Those that report their health come first.
    pub fn sightings(mut self) -> impl Stream<Item = Sighting> + Send {
        let width = if self.session.budget.is_some() { AT_ONCE_WITH_A_BUDGET } else { AT_ONCE };
        let (subjects, survey) = (std::mem::take(&mut self.subjects), Arc::new(self));
        let sight = move |(record, expected)| {
            let survey = survey.clone();
            async move { survey.sight(record, expected).await }
        };
        stream::iter(subjects).map(sight).buffer_unordered(width)
    }

    async fn sight(&self, record: Record, expected: Option<Expected>) -> Sighting {
        let finding = match self.unreachable.get(&record.site) {
            Some(cause) => Finding::unknown(cause),
            None => examine(&self.session, &record, expected)
                .await
                .unwrap_or_else(|fault| Finding::unknown(&fault.to_string())),
        };
        let mut drift = match (finding.drift, &self.uncompared) {
            // A look at its health alone, if it fails, takes nothing from an earlier comparison.
            (Some(Drift::Unknown(_)), None) => None,
            (found, uncompared) => found.or_else(|| uncompared.clone()),
        };
        if let Some(Drift::Changed(changes)) = &mut drift {
            reword(self.backend.catalogue, &record.kind, None, changes);
            for secret in changes.iter_mut().filter(|change| change.subject == Subject::Secret) {
                secret.diff = vec!["  it differs, and may hold secrets".into()];
            }
        }
        Sighting {
            part: record.address,
            resource: record.resource,
            token: record.token,
            at: self.began,
            health: finding.health,
            drift: drift.map(|drift| (drift, self.began)),
            watched_metric: finding.watched_metric.map(Box::new),
            members: finding.outputs.get(MEMBERS),
        }
    }
}
