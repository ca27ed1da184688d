//! A worker from its start to its exit.

use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::launch::Launch;
use mudeck_engine::{Access, Session, execute};
use mudeck_model::{Consent, Event, Order, Outcome, RunKind, RunStart};
use crate::queries::{self, CleanupRequest};
use crate::status::Listing;
use mudeck_store::{DeployFolder, Journal, Lock, Request, Tail, user_name};

/// How long writes that are already out may take to come back, once the process must end.
const GRACE: Duration = Duration::from_secs(2);
const REQUEST_POLL: Duration = Duration::from_millis(50);

struct Worker {
    access: Access,
    folder: DeployFolder,
    journal: Arc<Journal>,
    requests: Tail<Request>,
    launch: Launch,
    terminate: Signal,
    interrupt: Signal,
    hangup: Signal,
}

/// The worker's standard input is the deploy's lock.
pub async fn detached_main(access: Access, id: &str, run: u32) -> Result<()> {
    nix::unistd::setsid().ok();
    let lock = Lock::take(std::io::stdin().as_fd().try_clone_to_owned()?.into())?
        .ok_or_else(|| anyhow!("{id} is locked"))?;
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let folder = access.home.deploy(id);
    live(access, folder, lock, run, Launch::Detached).await
}

pub(super) async fn live(
    access: Access,
    folder: DeployFolder,
    lock: Lock,
    run: u32,
    launch: Launch,
) -> Result<()> {
    let (diagnostics, _flushed_on_drop) =
        tracing_appender::non_blocking(folder.open_to_append("diagnostics.log")?);
    // Only our own lines: the SDK's would hold request bodies.
    let ours = Targets::new().with_target("mudeck", tracing::Level::DEBUG);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(diagnostics).with_filter(ours))
        .try_init()
        .ok();
    let mut worker = Worker {
        terminate: signal(SignalKind::terminate())?,
        interrupt: signal(SignalKind::interrupt())?,
        hangup: signal(SignalKind::hangup())?,
        journal: Arc::new(Journal::open(&folder, lock)?),
        requests: folder.requests(),
        access,
        folder,
        launch,
    };
    let result = worker.work(run).await;
    if let Err(error) = result
        .as_ref()
        .map_err(|error| anyhow!("{error:#}"))
        .and_then(|()| Listing::store(&worker.folder))
    {
        tracing::error!("{error:#}");
    }
    result
}

impl Worker {
    async fn work(&mut self, run: u32) -> Result<()> {
        let order = self.folder.order(run)?;
        let rolls_back = order.approval.consent.cleanup_on_failure;
        let notices = order.approval.plan.notices.join("; ");
        let outcome = self.run(run, order).await?;
        let followed = rolls_back && outcome == Outcome::Failed;
        self.end(outcome, notices, followed).await?;
        if !followed {
            return Ok(());
        }
        // Its volumes have held nothing yet but their image.
        let request = CleanupRequest {
            id: self.folder.id.clone(),
            consent: Consent { skip_snapshots: true, ..Consent::default() },
            ..CleanupRequest::default()
        };
        let order = queries::propose(&self.access, queries::Request::Cleanup(request))
            .await
            .and_then(|proposal| {
                proposal
                    .order
                    .approval
                    .plan
                    .refusals
                    .first()
                    .map_or(Ok(()), |refusal| Err(anyhow!("{}", refusal.message)))?;
                self.folder.save_order(run + 1, &proposal.order).map(|()| proposal.order)
            });
        match order {
            Ok(order) => {
                let outcome = self.run(run + 1, order).await?;
                self.end(
                    outcome,
                    "the deploy failed, and --cleanup-on-failure was given".into(),
                    false,
                )
                .await
            }
            Err(error) => {
                self.end(outcome, format!("it was not cleaned up: {error:#}"), false).await
            }
        }
    }

    async fn end(&self, outcome: Outcome, message: String, followed: bool) -> Result<()> {
        self.journal
            .commit(Event::RunEnded { outcome, message, followed })
            .await
            .map_err(anyhow::Error::msg)
    }

    async fn run(&mut self, run: u32, order: Order) -> Result<Outcome> {
        let (journal, approval) = (self.journal.clone(), order.approval.clone());
        let erases_keys = approval.plan.kind == RunKind::Cleanup
            && approval.plan.whole
            && !approval.consent.keep_keys;
        let stop = CancellationToken::new();
        let session =
            Session::new(self.access.clone(), order.deploy.clone(), approval.accounts.clone());
        let session =
            Arc::new(session.for_run(journal.clone(), approval.consent.clone(), stop.clone()));
        if journal.ledger().seq == 0 {
            journal.append(Event::Created(order.deploy.clone()));
        }
        let is_first_attempt = journal.ledger().run.run != run;
        for record in order.found.iter().filter(|_| is_first_attempt) {
            journal.append(Event::Record(Box::new(record.clone())));
        }
        let is_incomplete = approval.plan.is_incomplete;
        let start = RunStart { run, user: user_name(), pid: std::process::id(), approval };
        journal.commit(Event::RunStarted(Box::new(start))).await.map_err(anyhow::Error::msg)?;

        let (retry, mut retries) = mpsc::unbounded_channel();
        let mut walk = std::pin::pin!(execute(session, journal.clone(), order, &mut retries));
        let mut stopped = None;
        let is_complete = loop {
            let outcome = tokio::select! {
                is_complete = &mut walk => break is_complete,
                outcome = self.next_reason_to_stop(&retry) => outcome,
            };
            stop.cancel();
            stopped = Some(outcome);
            if outcome == Outcome::Interrupted {
                break tokio::time::timeout(GRACE, &mut walk).await.unwrap_or(false);
            }
        };
        // A server that is kept is still reached with the deploy's key, and a kept secret is among the keys.
        if is_complete
            && erases_keys
            && journal.ledger().present().all(|record| {
                !record.outputs.contains_key("ssh_user") && record.site.is_in_a_cloud()
            })
        {
            self.folder.erase_keys()?;
        }
        Ok(if is_complete && !is_incomplete {
            Outcome::Done
        } else {
            stopped.unwrap_or(Outcome::Failed)
        })
    }

    async fn next_reason_to_stop(
        &mut self,
        retry: &mpsc::UnboundedSender<Option<String>>,
    ) -> Outcome {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => return Outcome::Interrupted,
                _ = self.interrupt.recv() => return Outcome::Interrupted,
                _ = self.hangup.recv() => if self.launch == Launch::Foreground { return Outcome::Interrupted },
                () = self.journal.broken() => return Outcome::Interrupted,
                () = tokio::time::sleep(REQUEST_POLL) => {}
            }
            let mut outcome = None;
            for request in self.requests.read().unwrap_or_default() {
                match request {
                    Request::Pause => outcome = outcome.or(Some(Outcome::Paused)),
                    Request::Cancel => outcome = Some(Outcome::Cancelled),
                    Request::Retry(resource) => drop(retry.send(resource)),
                }
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }
}
