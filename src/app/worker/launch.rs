//! Hands an approved plan to a worker.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use mudeck_model::{DeployId, Event};
use mudeck_store::{JournalReader, Lease, Position, Signal};
use tokio::task::JoinHandle;

use crate::Backend;
use crate::queries::Proposal;
use crate::queries::enclosed::unpack;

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
    let Proposal { order, revision, based_on, enclosed, .. } = proposal;
    let stored = backend.stored(&order.deploy.id);
    if let Some(refusal) = order.approval.plan.refusals.first() {
        bail!("{}", refusal.message);
    }
    let lease = take_lease(backend, &stored.id).await?;
    let (ledger, position) = stored.ledger_with_position().await?;
    if ledger.seq != based_on {
        bail!("{} has changed since this plan was made; plan again", stored.id);
    }
    if let Some(revision) = &revision {
        stored.save_revision(order.approval.revision, revision).await?;
    }
    unpack(&enclosed, &backend.access.home.deploy(&stored.id))?;
    let run = ledger.run.run + 1;
    stored.save_order(run, &order).await?;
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
        tokio::time::sleep(START_POLL).await;
    }
}
