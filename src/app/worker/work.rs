//! A worker from its start to its exit.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use mudeck_engine::plan::CleanupScope;
use mudeck_engine::{Context, Fault, Kinds, Session, execute};
use mudeck_model::{
    Address, Consent, Event, Order, Outcome, Record, RunEnd, RunKind, RunStart, Site,
};
use mudeck_store::{Journal, Signal, StoredDeploy, Timings};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::launch::Job;
use crate::Backend;
use crate::queries::neighbours::holds;
use crate::queries::sweep::{Findings, final_sweep};
use crate::queries::{CleanupRequest, PlanRequest, propose, shared_files};
use crate::status::store_summaries;

/// How long writes that are already out may take to come back, once the process must end.
const GRACE: Duration = Duration::from_secs(2);
const IDENTITY_PATIENCE: Duration = Duration::from_secs(3);
const EXIT_PATIENCE: Duration = Duration::from_secs(20);
const OUTAGE_POLL: Duration = Duration::from_millis(500);
const SIGNAL_POLL: Duration = Duration::from_millis(50);

struct Worker {
    backend: Backend,
    stored: StoredDeploy,
    journal: Arc<Journal>,
    interrupt: CancellationToken,
    /// How many of the store's signals have been acted on.
    signals_heard: usize,
    is_handing_over: bool,
}

/// Carries out a job, and then ends its lease. `interrupt` says that the process must end.
pub async fn work(backend: Backend, job: Job, interrupt: CancellationToken) -> Result<()> {
    let stored = backend.stored(&job.id);
    Timings::read_ahead(&*stored.store);
    let opening = Journal::open(&stored, job.lease, backend.access.system.clone());
    let (journal, order) = futures::join!(opening, stored.order(job.run));
    let (journal, order) = (Arc::new(journal?), order?);
    let (has_signal, closing) = (interrupt.clone(), journal.clone());
    let mut worker =
        Worker { backend, stored, journal, interrupt, signals_heard: 0, is_handing_over: false };
    let to_the_end = async {
        let result = worker.run_and_roll_back(job.run, order).await;
        match &result {
            Ok(()) => {
                if let Err(error) = store_summaries(&worker.backend, &job.id).await {
                    tracing::error!("{error:#}");
                }
            }
            Err(error) => tracing::error!("{error:#}"),
        }
        closing.close().await;
        result
    };
    // A remote store that cannot be reached would hold the process for ever.
    let out_of_time = async {
        has_signal.cancelled().await;
        tokio::time::sleep(EXIT_PATIENCE).await;
    };
    tokio::select! {
        biased;
        result = to_the_end => result,
        () = out_of_time => bail!("the worker was told to end, and could not journal that in time"),
    }
}

/// Holds the run for as long as its store cannot be reached. It returns if the lease is lost.
async fn mind_store(session: &Arc<Session>) {
    let Some(remote) = session.access.store.remote() else { return std::future::pending().await };
    let is_back = || async { remote.outage().map_or(Ok(()), |cause| Err(Fault::Failed(cause))) };
    loop {
        tokio::time::sleep(OUTAGE_POLL).await;
        if let Ok(Err(_)) = tokio::time::timeout(Duration::ZERO, remote.confirm_leases()).await {
            return;
        }
        if let Some(cause) = remote.outage().filter(|_| !session.stop.is_cancelled()) {
            let reason = format!(
                "the store cannot be reached ({cause}); the run holds, and sends nothing until it \
                 can be"
            );
            (session.access.notify)(&reason);
            Context::query(session, &Site::default()).hold(reason, is_back).await.ok();
        }
    }
}

/// Any other run has no sweep, and so no findings.
async fn sweep_if_deploy_ends(backend: &Backend, session: &Session, journal: &Journal) -> Findings {
    let ledger = journal.ledger().clone();
    let plan = &ledger.run.approval.plan;
    let ends_deploy = plan.kind == RunKind::Cleanup
        && !plan.is_incomplete
        && !plan.is_partial_search
        && (plan.whole || ledger.present().all(|record| ledger.is_retained(record)));
    if ends_deploy { final_sweep(backend, session, &ledger).await } else { Findings::default() }
}

impl Worker {
    async fn run_and_roll_back(&mut self, run: u32, mut order: Order) -> Result<()> {
        if self.journal.ledger().run.run == run {
            shared_files::use_for_order(&self.backend, &mut order).await?;
        }
        let rolls_back = order.approval.consent.cleanup_on_failure;
        let end = self.run(run, order).await?;
        let (outcome, followed) = (end.outcome, rolls_back && end.outcome == Outcome::Failed);
        self.end(RunEnd { followed, ..end }).await?;
        if !followed {
            return Ok(());
        }
        let end = match self.plan_rollback(run + 1).await {
            Ok(order) => {
                let end = self.run(run + 1, order).await?;
                let cause = "the deploy failed, and --cleanup-on-failure was given";
                let message = format!("{cause}; {}", end.message);
                RunEnd::new(end.outcome, message.trim_end_matches("; "))
            }
            Err(error) => RunEnd::new(outcome, format!("it was not cleaned up: {error:#}")),
        };
        self.end(end).await
    }

    async fn plan_rollback(&self, run: u32) -> Result<Order> {
        // Its volumes have held nothing yet but their image.
        let consent = Consent { skip_snapshots: true, ..Consent::default() };
        let (id, scope) =
            (self.stored.id.clone(), CleanupScope { is_rollback: true, ..Default::default() });
        let request = CleanupRequest { id, scope, consent, ..Default::default() };
        let order = propose(&self.backend, PlanRequest::Cleanup(request)).await?.order;
        if let Some(refusal) = order.approval.plan.refusals.first() {
            bail!("{}", refusal.message);
        }
        self.stored.save_order(run, &order).await.map(|()| order)
    }

    async fn end(&self, end: RunEnd) -> Result<()> {
        let handed_over = self.is_handing_over && end.outcome == Outcome::Paused;
        self.journal.commit(Event::RunEnded(RunEnd { handed_over, ..end })).await
    }

    async fn journal_start(&self, run: u32, order: &Order) -> Result<()> {
        let (journal, system) = (&self.journal, &self.backend.access.system);
        if journal.ledger().seq == 0 {
            journal.append(Event::Created(order.deploy.clone()));
        }
        let is_first_attempt = journal.ledger().run.run != run;
        let mut records = if is_first_attempt { order.found.clone() } else { Vec::new() };
        if order.approval.plan.renames.is_empty() {
            records.drain(..).for_each(|record| _ = journal.append(Event::record(record)));
        }
        let identity = if is_first_attempt { None } else { self.identity(order).await };
        let recheck = order.approval.as_recheck_of(&journal.ledger().run.approval);
        let approval = if recheck.is_some() { Default::default() } else { order.approval.clone() };
        let (user, pid, identity) = (system.user(), system.pid(), identity.unwrap_or_default());
        let host = self.stored.store.remote().map(|_| system.host()).unwrap_or_default();
        let start = RunStart { run, user, host, pid, approval, recheck, records, identity };
        journal.commit(Event::RunStarted(Box::new(start))).await
    }

    /// It is only for the history, so the run does not wait long for it.
    async fn identity(&self, order: &Order) -> Option<String> {
        let ledger = self.journal.ledger().clone();
        let sites =
            order.parts.iter().map(|part| &part.site).chain(ledger.present().map(|it| &it.site));
        let site = sites
            .filter(|site| site.is_in_a_cloud() && !order.approval.consent.skip_cloud)
            .min()?;
        let session = self.backend.session_for(&ledger);
        let asked = tokio::time::timeout(IDENTITY_PATIENCE, self.backend.identify(&session, site));
        Some(asked.await.ok()?.ok()?.caller)
    }

    async fn run(&mut self, run: u32, order: Order) -> Result<RunEnd> {
        let ((), still_failed) =
            futures::try_join!(self.journal_start(run, &order), self.still_failed())?;
        let session = self.session_for(&order).await?;
        let (findings, stopped) = self.walk(&session, order, still_failed).await;
        let ledger = self.journal.ledger().clone();
        let approval = &ledger.run.approval;
        let (plan, mut notices) = (&approval.plan, approval.plan.notices.clone());
        let is_clear = findings.as_ref().is_some_and(|found| found.obstacles.is_empty());
        let is_done = is_clear && !plan.is_incomplete;
        let findings = findings.unwrap_or_default();
        let news = findings.obstacles.into_iter().chain(findings.notices);
        notices.extend(news.filter(|notice| !plan.notices.contains(notice)));
        let erases_keys =
            plan.kind == RunKind::Cleanup && plan.whole && !approval.consent.keep_keys;
        if is_done && erases_keys && !self.are_keys_needed() {
            self.stored.erase_keys().await?;
            self.stored.erase_copies_of_keys(&self.backend.access.home.deploy(&self.stored.id))?;
        }
        let outcome = if is_done { Outcome::Done } else { stopped.unwrap_or(Outcome::Failed) };
        Ok(RunEnd::new(outcome, notices.join("; ")))
    }

    /// The rows that a `retry` of one resource leaves as they are.
    async fn still_failed(&self) -> Result<BTreeMap<Address, String>> {
        let signals = self.stored.store.signals(&self.stored.id).await?;
        let failure = |signal| match signal {
            Signal::StillFailed(row, message) => Some((row, message)),
            _ => None,
        };
        Ok(signals.into_iter().filter_map(failure).collect())
    }

    async fn session_for(&self, order: &Order) -> Result<Arc<Session>> {
        let (approval, stop) = (&order.approval, CancellationToken::new());
        // Another deploy may have come to need something since the plan was made.
        let ledger = self.journal.ledger().clone();
        let holds = holds(&self.backend, &ledger, approval).await?;
        let (access, accounts) = (self.backend.access.clone(), approval.accounts.clone());
        let session = Session::new(access, order.deploy.clone(), accounts);
        Ok(Arc::new(session.for_run(self.journal.clone(), approval, holds, stop)))
    }

    /// Returns what the final sweep found, or None if the run is unfinished. With that comes what
    /// stopped the run, if anything did.
    async fn walk(
        &mut self,
        session: &Arc<Session>,
        order: Order,
        still_failed: BTreeMap<Address, String>,
    ) -> (Option<Findings>, Option<Outcome>) {
        let (backend, journal) = (self.backend.clone(), self.journal.clone());
        let (retry, mut retries) = mpsc::unbounded_channel();
        let mut lease_lost = pin!(mind_store(session));
        let sweep = || sweep_if_deploy_ends(&backend, session, &journal);
        let walk =
            execute(session.clone(), journal.clone(), order, still_failed, &mut retries, sweep);
        let mut walk = pin!(walk);
        let mut stopped = None;
        let findings = loop {
            let outcome = tokio::select! {
                biased;
                findings = &mut walk => break findings,
                () = &mut lease_lost => Outcome::Interrupted,
                outcome = self.next_reason_to_stop(&retry) => outcome,
            };
            session.stop.cancel();
            stopped = Some(outcome);
            if outcome == Outcome::Interrupted {
                break tokio::time::timeout(GRACE, &mut walk).await.ok().flatten();
            }
        };
        (findings, stopped)
    }

    /// Whether something that stays is still reached with the deploy's keys, or is among them.
    fn are_keys_needed(&self) -> bool {
        let needs_keys = |record: &Record| {
            self.backend
                .catalogue
                .kind(&record.kind)
                .is_none_or(|kind| kind.info().needs_deploy_keys)
        };
        self.journal.ledger().present().any(needs_keys)
    }

    async fn next_reason_to_stop(
        &mut self,
        retry: &mpsc::UnboundedSender<Option<String>>,
    ) -> Outcome {
        loop {
            let poll = async {
                tokio::time::sleep(self.backend.poll_interval(SIGNAL_POLL)).await;
                self.stored.store.signals(&self.stored.id).await.unwrap_or_default()
            };
            let signals = tokio::select! {
                biased;
                () = self.interrupt.cancelled() => return Outcome::Interrupted,
                () = self.journal.broken() => return Outcome::Interrupted,
                signals = poll => signals,
            };
            let mut outcome = None;
            for signal in signals.into_iter().skip(self.signals_heard) {
                self.signals_heard += 1;
                match signal {
                    Signal::Pause => outcome = outcome.or(Some(Outcome::Paused)),
                    Signal::HandOver => self.is_handing_over = true,
                    Signal::Cancel => outcome = Some(Outcome::Cancelled),
                    Signal::Retry(resource) => drop(retry.send(resource)),
                    Signal::StillFailed(..) => {}
                }
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }
}
