//! Reads a deploy's objects, for their health and their drift.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{Stream, StreamExt, stream};
use mudeck_engine::survey::{Finding, Referents, examine};
use mudeck_engine::{Budget, Kinds, Session};
use mudeck_model::clock::{Time, blocking};
use mudeck_model::{
    Address, DeployId, Drift, Ledger, Outputs, Part, Record, RunKind, Site, Subject,
};
use mudeck_provider::Catalogue;
use mudeck_provider::outputs::MEMBERS;
use mudeck_store::StoredDeploy;

use super::wording::reword;
use crate::Backend;
use crate::packed::Packed;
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

/// One look at each of a deploy's objects. That can take minutes, so what waits its turn is packed.
pub struct Survey {
    records: Packed<Record>,
    /// In the order of the records. None if they are not compared.
    parts: Option<Packed<Option<Part>>>,
    sites: BTreeSet<Site>,
    examiner: Examiner,
}

/// What all the looks of one survey share.
struct Examiner {
    backend: Backend,
    session: Arc<Session>,
    referents: Referents,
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
    for sighting in survey.sightings().await.collect::<Vec<_>>().await {
        status.see(sighting);
    }
    status.is_surveyed = true;
    Ok(())
}

/// The records to look at, with those that report their health first.
fn subjects<'a>(ledger: &'a Ledger, catalogue: &Catalogue, depth: Depth) -> Vec<&'a Record> {
    let reports_health = |record: &Record| {
        catalogue.kind(&record.kind).is_some_and(|kind| kind.info().reports_health)
    };
    let ready = ledger.current_records().filter(|record| record.was_ready());
    let mut subjects: Vec<_> =
        ready.filter(|record| depth == Depth::Whole || reports_health(record)).collect();
    subjects.sort_by_cached_key(|record| !reports_health(record));
    subjects
}

/// The parts of the last deploy or groom.
async fn last_parts(stored: &StoredDeploy, latest_run: u32) -> Result<Vec<Part>> {
    for run in (1..=latest_run).rev() {
        let order = stored.order(run).await?;
        let plan = &order.approval.plan;
        if plan.kind != RunKind::Cleanup && plan.steps.iter().all(|step| step.power.is_none()) {
            return Ok(order.parts);
        }
    }
    anyhow::bail!("the deploy has no basket")
}

/// What a check for drift needs of a ledger. It is much smaller, so the parts can be read beside
/// it.
struct Baseline {
    latest_run: u32,
    /// Of the subjects, in their order.
    addresses: Vec<Address>,
    /// Of every record, whether or not it is a subject.
    outputs: BTreeMap<Address, Outputs>,
}

impl Baseline {
    /// Fails if the deploy is in no state to be compared with its basket.
    async fn of(session: &Session, ledger: &Ledger, subjects: &[&Record]) -> Result<Self> {
        anyhow::ensure!(!ledger.cleanup_begun, "a cleanup has begun");
        let is_running = ledger.outcome.is_none() && session.stored().has_worker().await?;
        anyhow::ensure!(!is_running, "a run is changing the deploy");
        let current = ledger.current_records();
        Ok(Self {
            latest_run: ledger.run.run,
            addresses: subjects.iter().map(|record| record.address.clone()).collect(),
            outputs: current.map(|it| (it.address.clone(), it.outputs.clone())).collect(),
        })
    }

    /// The part of each subject that has one, and what those parts refer to.
    async fn parts(self, session: &Session) -> Result<(Packed<Option<Part>>, Referents)> {
        let parts = last_parts(&session.stored(), self.latest_run).await?;
        let referents = Referents::read(session, &parts, &self.outputs).await?;
        let by_address: BTreeMap<_, _> = parts.iter().map(|part| (&part.address, part)).collect();
        let in_order =
            self.addresses.iter().map(|address| by_address.get(address).copied().cloned());
        Ok((blocking(|| Packed::new(in_order))?, referents))
    }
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
        let subjects = subjects(&ledger, backend.catalogue, depth);
        let sites = BTreeSet::from_iter(subjects.iter().map(|record| &record.site));
        let sites = sites.into_iter().filter(|site| site.is_in_a_cloud()).cloned().collect();
        let baseline = match depth {
            Depth::Health => None,
            Depth::Whole => Some(Baseline::of(&session, &ledger, &subjects).await),
        };
        let records = blocking(|| Packed::new(subjects.into_iter().cloned()))?;
        drop(ledger);
        let (parts, referents, uncompared) = match baseline {
            None => (None, Referents::default(), None),
            Some(baseline) => match async { baseline?.parts(&session).await }.await {
                Ok((parts, referents)) => (Some(parts), referents, Some(Drift::None)),
                Err(error) => {
                    (None, Referents::default(), Some(Drift::Unknown(format!("{error:#}"))))
                }
            },
        };
        let (backend, began) = (backend.clone(), backend.now());
        let examiner = Examiner {
            backend,
            session,
            referents,
            uncompared,
            unreachable: BTreeMap::new(),
            began,
        };
        Ok(Self { records, parts, sites, examiner })
    }

    /// Those that report their health come first.
    pub async fn sightings(self) -> impl Stream<Item = Sighting> + Send {
        let Self { records, parts, sites, mut examiner } = self;
        examiner.try_sites(sites).await;
        let width = if examiner.session.budget.is_some() { AT_ONCE_WITH_A_BUDGET } else { AT_ONCE };
        let mut parts = parts.map(Packed::unpack);
        let subjects = records.unpack().filter_map(move |record| {
            let part = parts.as_mut().and_then(Iterator::next).flatten();
            // A final snapshot is the operator's to keep or to delete.
            let is_left = record.retained && !record.is_main() && part.is_none();
            (!is_left).then_some((record, part))
        });
        let examiner = Arc::new(examiner);
        let sight = move |(record, part)| {
            let examiner = examiner.clone();
            async move { examiner.sight(record, part).await }
        };
        stream::iter(subjects).map(sight).buffer_unordered(width)
    }
}

impl Examiner {
    /// Credentials that do not work then cost one call, and not one for each object.
    async fn try_sites(&mut self, sites: BTreeSet<Site>) {
        for site in sites {
            if let Err(error) = self.backend.identify(&self.session, &site).await {
                self.unreachable.insert(site, format!("{error:#}"));
            }
        }
    }

    async fn sight(&self, record: Record, part: Option<Part>) -> Sighting {
        let expected = part.map(|part| self.referents.resolve(part));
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
