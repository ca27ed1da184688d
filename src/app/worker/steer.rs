//! Pausing, cancelling, resuming and retrying.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use mudeck_engine::Context;
use mudeck_model::Ledger;
use mudeck_model::failure::usage;
use mudeck_model::{Address, DeployId, Entry, Event, Outcome, RowState, RunEnd};
use mudeck_store::{Journal, Signal};
use tokio::time::Instant;

use super::launch::{Job, Launch, Started, hand_over, take_lease};
use crate::Backend;
use crate::status::{DeployState, Follower, Status};

const ANSWER_POLL: Duration = Duration::from_millis(20);
const SLOW_ANSWER: Duration = Duration::from_secs(3);

fn not_now(status: &Status, verb: &str) -> anyhow::Error {
    usage(format!("{} is {}, so there is nothing to {verb}", status.id(), status.state().word()))
}

/// Another may have gone on with the deploy while this process waited for its lease.
fn require_unchanged(before: &Status, now: &Ledger) -> Result<()> {
    let has_ended = matches!(now.outcome, Some(Outcome::Done | Outcome::Cancelled));
    anyhow::ensure!(
        now.run.run == before.ledger.run.run && !has_ended,
        "{0} has moved on meanwhile; `mudeck status {0}` shows where it stands",
        before.id()
    );
    Ok(())
}

/// Sends a signal, and follows the run until it ends or an event answers the signal.
async fn signal_and_wait(
    backend: &Backend,
    follower: &mut Follower,
    status: &mut Status,
    signal: Signal,
    is_answer: impl Fn(&Event) -> bool + Sync,
) -> Result<()> {
    let stored = follower.deploy().clone();
    stored.store.send_signal(&stored.id, &signal).await?;
    let (mut is_answered, began, waiting) = (false, Instant::now(), backend.waiting());
    let mut is_silence_told = stored.store.remote().is_none();
    while status.is_live() && !is_answered {
        if began.elapsed() > SLOW_ANSWER && !std::mem::replace(&mut is_silence_told, true) {
            waiting.say(&format!(
                "Waiting for an answer from the worker that {} started. If it has died, that \
                 shows within a minute.",
                status.ledger.run.operator()
            ));
        }
        tokio::time::sleep(backend.poll_interval(ANSWER_POLL)).await;
        let note = |_: &Status, entry: &Entry| is_answered |= is_answer(&entry.event);
        follower.update_patiently(backend, status, note).await?;
    }
    Ok(())
}

pub async fn pause(backend: &Backend, id: &DeployId) -> Result<DeployState> {
    let (mut follower, mut status) = Follower::open(backend, id).await?;
    if status.is_live() {
        signal_and_wait(backend, &mut follower, &mut status, Signal::Pause, |_| false).await?;
    } else if status.state() != DeployState::Paused {
        return Err(not_now(&status, "pause"));
    }
    Ok(status.state())
}

pub async fn cancel(backend: &Backend, id: &DeployId) -> Result<DeployState> {
    let (mut follower, mut status) = Follower::open(backend, id).await?;
    if status.is_live() {
        signal_and_wait(backend, &mut follower, &mut status, Signal::Cancel, |_| false).await?;
        // A worker that died never heard, so its run is ended here.
        if status.ledger.outcome.is_some() {
            return Ok(status.state());
        }
    }
    match status.state() {
        DeployState::Cancelled => {}
        DeployState::Paused | DeployState::Interrupted => {
            let (lease, system) = (take_lease(backend, id).await?, backend.access.system.clone());
            let journal = Journal::open(follower.deploy(), lease, system).await?;
            require_unchanged(&status, &journal.ledger())?;
            journal.commit(Event::RunEnded(RunEnd::new(Outcome::Cancelled, ""))).await?;
            journal.close().await;
        }
        _ => return Err(not_now(&status, "cancel")),
    }
    Ok(DeployState::Cancelled)
}

/// Puts a new worker, with the caller's credentials, on the plan that was last approved.
pub async fn resume(backend: &Backend, id: &DeployId, launch: Launch) -> Result<Started> {
    restart(backend, id, &[], launch).await
}

async fn restart(
    backend: &Backend,
    id: &DeployId,
    signals: &[Signal],
    launch: Launch,
) -> Result<Started> {
    let (mut follower, mut status) = Follower::open(backend, id).await?;
    sign_in(backend, &status.ledger).await?;
    let was_live = status.is_live();
    if was_live {
        backend.access.store.send_signal(id, &Signal::HandOver).await?;
        signal_and_wait(backend, &mut follower, &mut status, Signal::Pause, |_| false).await?;
    }
    match status.ledger.outcome {
        Some(Outcome::Done) if was_live => Ok(Started {
            id: id.clone(),
            after: status.ledger.seq,
            foreground: None,
            detached: None,
        }),
        Some(Outcome::Done) => Err(not_now(&status, "resume")),
        Some(Outcome::Cancelled) => Err(usage(format!(
            "that run of {id} was cancelled; `mudeck groom {id}` or `mudeck cleanup {id}` plans a \
             new one"
        ))),
        _ => {
            let lease = take_lease(backend, id).await?;
            let (ledger, end) = follower.deploy().ledger_with_position().await?;
            require_unchanged(&status, &ledger)?;
            // A worker that died before it journalled its start leaves the first order to run.
            let run = ledger.run.run.max(1);
            hand_over(backend, Job { id: id.clone(), run, lease }, end, signals, launch).await
        }
    }
}

pub async fn retry(
    backend: &Backend,
    id: &DeployId,
    resource: Option<String>,
    launch: Launch,
) -> Result<Started> {
    let (mut follower, mut status) = Follower::open(backend, id).await?;
    let is_asked = |name: &Address| resource.as_ref().is_none_or(|selector| name.matches(selector));
    let failed = status.current_rows().filter(|row| {
        matches!(row.state, RowState::Failed | RowState::Skipped) && is_asked(&row.step.resource)
    });
    let failed: Vec<_> = failed.map(|row| row.step.row.clone()).collect();
    if failed.is_empty() {
        let subject = resource.as_deref().unwrap_or(id);
        return Err(usage(format!("nothing of {subject} has failed in its last run")));
    }
    // What was only skipped is tried again by way of the failures that hold it back.
    let has_own_failure = failed.iter().any(|row| status.rows[row].state == RowState::Failed);
    let others = status.current_rows().filter(|row| {
        has_own_failure && row.state == RowState::Failed && !is_asked(&row.step.resource)
    });
    let others = others.map(|row| Signal::StillFailed(row.step.row.clone(), row.message.clone()));
    let others: Vec<_> = others.collect();
    if !status.is_live() {
        return restart(backend, id, &others, launch).await;
    }
    let (after, run) = (status.ledger.seq, status.ledger.run.run);
    let is_answer = |event: &Event| match event {
        Event::Row { row, state: RowState::Waiting, .. } => failed.contains(row),
        other => matches!(other, Event::RunStarted(_)),
    };
    signal_and_wait(
        backend,
        &mut follower,
        &mut status,
        Signal::Retry(resource.clone()),
        is_answer,
    )
    .await?;
    let is_still_failed =
        |row: &Address| status.rows.get(row).is_some_and(|row| row.since_seq <= after);
    match status.ledger.outcome {
        _ if status.ledger.run.run != run => {
            Err(usage(format!("that run of {id} has ended, and another has begun")))
        }
        _ if !failed.iter().all(is_still_failed) => {
            Ok(Started { id: id.clone(), after, foreground: None, detached: None })
        }
        // The walk ended before the worker heard.
        None | Some(Outcome::Failed | Outcome::Interrupted) => {
            restart(backend, id, &others, launch).await
        }
        Some(_) => Err(not_now(&status, "retry")),
    }
}

/// A worker cannot ask for a code, so any that the run needs is asked for first.
async fn sign_in(backend: &Backend, ledger: &Ledger) -> Result<()> {
    let Ok(order) = backend.stored(&ledger.deploy.id).order(ledger.run.run.max(1)).await else {
        return Ok(());
    };
    let sites =
        order.parts.iter().map(|part| &part.site).chain(ledger.present().map(|it| &it.site));
    let session = backend.session_for(ledger);
    for site in sites.collect::<BTreeSet<_>>() {
        if let Ok(cloud) = backend.catalogue.cloud_at(site) {
            cloud.sign_in(&Context::query(&session, site)).await?;
        }
    }
    Ok(())
}
