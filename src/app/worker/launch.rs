//! Hands an approved plan to a worker.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use mudeck_model::{DeployId, Event};
use mudeck_store::{JournalReader, Lease, Position, Signal};
use tokio::task::JoinHandle;

use super::claim::{claim_app, claim_key};
use crate::Backend;
use crate::queries::enclosed::unpack;
use crate::queries::{Proposal, shared_files};

const START_POLL: Duration = Duration::from_millis(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launch {
    /// So that the run outlives whoever started it.
    Detached,
    /// In this process, so that the run ends with it.
    Foreground,
}

/// What a worker is to do: carry out the stored order of this number.
pub struct Job {
    pub id: DeployId,
    pub run: u32,
    pub lease: Box<dyn Lease>,
}

/// It ends when the worker does. Aborting it does not end a detached worker.
pub type WorkerHandle = JoinHandle<Result<()>>;

#[async_trait]
pub trait Launcher: Send + Sync {
    /// Has `work` called for the job, somewhere, and returns without waiting for it.
    async fn launch(&self, backend: &Backend, job: Job, launch: Launch) -> Result<WorkerHandle>;
}

pub struct Started {
    pub id: DeployId,
    /// The number of the last entry before this run.
    pub after: u64,
    pub foreground: Option<WorkerHandle>,
    /// A worker that this process began elsewhere. It can say what its journal cannot take.
    pub detached: Option<WorkerHandle>,
}

pub async fn start(backend: &Backend, proposal: Proposal, launch: Launch) -> Result<Started> {
    let Proposal { mut order, revision, based_on, enclosed, premises, .. } = proposal;
    let stored = backend.stored(&order.deploy.id);
    if let Some(refusal) = order.approval.plan.refusals.first() {
        bail!("{}", refusal.message);
    }
    if premises.is_only_copy {
        stored.store.read_ahead(&claim_key(&order.deploy));
    }
    let lease = backend.lease(&stored.id).await?;
    let (is_ours, read) =
        futures::join!(stored.require_not_exported(), stored.ledger_with_position());
    let (ledger, position) = is_ours.and(read)?;
    if ledger.seq != based_on {
        bail!("{} has changed since this plan was made; plan again", stored.id);
    }
    if premises.is_only_copy {
        claim_app(backend, &mut order).await?;
    }
    unpack(&enclosed, &backend.access.home.deploy(&stored.id))?;
    let (number, run) = (order.approval.revision, ledger.run.run + 1);
    let save_basket = async {
        let Some(revision) = &revision else { return Ok(()) };
        stored.save_revision(number, revision).await?;
        shared_files::share(backend, &stored.id, number, &premises.files_read).await
    };
    futures::try_join!(save_basket, stored.save_order(run, &order))?;
    hand_over(backend, Job { id: stored.id, run, lease }, position, &[], launch).await
}

pub(super) async fn take_lease(backend: &Backend, id: &DeployId) -> Result<Box<dyn Lease>> {
    let lease = backend.lease(id).await?;
    backend.stored(id).require_not_exported().await.map(|()| lease)
}

/// Returns once the run is in the journal, which now ends at `end`. The worker hears `signals`
/// before it starts.
pub(super) async fn hand_over(
    backend: &Backend,
    job: Job,
    end: Position,
    signals: &[Signal],
    launch: Launch,
) -> Result<Started> {
    let id = job.id.clone();
    backend.access.store.clear_signals(&id).await?;
    for signal in signals {
        backend.access.store.send_signal(&id, signal).await?;
    }
    let mut reader = JournalReader::resume(backend.stored(&id), end);
    let worker = backend.launcher.launch(backend, job, launch).await?;
    loop {
        let (has_ended, mut has_begun) = (worker.is_finished(), false);
        reader.read(|entry| has_begun |= matches!(entry.event, Event::RunStarted(_))).await?;
        if has_begun {
            let (foreground, detached) = match launch {
                Launch::Foreground => (Some(worker), None),
                Launch::Detached => (None, Some(worker)),
            };
            return Ok(Started { id, after: end.end.seq, foreground, detached });
        }
        if has_ended {
            worker.await?.context("the worker did not start")?;
            bail!("the worker did not start");
        }
        tokio::time::sleep(backend.poll_interval(START_POLL)).await;
    }
}
