//! Pausing, cancelling, resuming and retrying.

use std::time::Duration;

use anyhow::Result;

use super::launch::{Launch, Started, hand_over, take_lock};
use mudeck_engine::Access;
use mudeck_model::failure::usage;
use mudeck_model::{Event, Outcome, RowState, selects};
use crate::status::{DeployState, Follower, Status};
use mudeck_store::{DeployFolder, Journal, Request};

fn status(folder: &DeployFolder) -> Result<Status> {
    Follower::new(folder.clone()).status()
}

fn not_now(status: &Status, verb: &str) -> anyhow::Error {
    usage(format!("{} is {}, so there is nothing to {verb}", status.id(), status.state().word()))
}

/// Returns when the worker has stopped, which it does between calls.
async fn stop(folder: &DeployFolder, request: &Request) -> Result<Status> {
    folder.send(request)?;
    let mut follower = Follower::new(folder.clone());
    let mut status = follower.status()?;
    while status.is_live() {
        tokio::time::sleep(Duration::from_millis(20)).await;
        status.has_worker = follower.poll(|entry| status.apply(entry))?;
    }
    Ok(status)
}

pub async fn pause(folder: &DeployFolder) -> Result<DeployState> {
    match status(folder)? {
        status if status.is_live() => Ok(stop(folder, &Request::Pause).await?.state()),
        status if status.state() == DeployState::Paused => Ok(DeployState::Paused),
        status => Err(not_now(&status, "pause")),
    }
}

pub async fn cancel(folder: &DeployFolder) -> Result<DeployState> {
    let status = status(folder)?;
    match status.state() {
        _ if status.is_live() => return Ok(stop(folder, &Request::Cancel).await?.state()),
        DeployState::Cancelled => {}
        DeployState::Paused | DeployState::Interrupted => {
            let journal = Journal::open(folder, take_lock(folder)?)?;
            journal
                .commit(Event::RunEnded {
                    outcome: Outcome::Cancelled,
                    message: String::new(),
                    followed: false,
                })
                .await
                .map_err(anyhow::Error::msg)?;
        }
        _ => return Err(not_now(&status, "cancel")),
    }
    Ok(DeployState::Cancelled)
}

/// Puts a new worker, with the caller's credentials, on the plan that was last approved.
pub async fn resume(access: &Access, folder: DeployFolder, launch: Launch) -> Result<Started> {
    let mut status = status(&folder)?;
    let was_live = status.is_live();
    if was_live {
        status = stop(&folder, &Request::Pause).await?;
    }
    match status.ledger.outcome {
        Some(Outcome::Done) if was_live => {
            Ok(Started { folder, after: status.ledger.seq, foreground: None })
        }
        Some(Outcome::Done) => Err(not_now(&status, "resume")),
        Some(Outcome::Cancelled) => Err(usage(format!(
            "that run of {0} was cancelled; `mudeck groom {0}` or `mudeck cleanup {0}` plans a new one",
            folder.id
        ))),
        _ => {
            let lock = take_lock(&folder)?;
            let ledger = folder.ledger()?;
            hand_over(access, folder, lock, ledger.run.run, ledger.seq, launch).await
        }
    }
}

pub async fn retry(
    access: &Access,
    folder: DeployFolder,
    resource: Option<String>,
    launch: Launch,
) -> Result<Started> {
    let status = status(&folder)?;
    let is_asked = |name: &str| resource.as_ref().is_none_or(|selector| selects(selector, name));
    if !status.current_rows().any(|row| {
        matches!(row.state, RowState::Failed | RowState::Skipped) && is_asked(&row.step.resource)
    }) {
        return Err(usage(format!(
            "nothing of {} has failed in its last run",
            resource.as_deref().unwrap_or(status.id())
        )));
    }
    if !status.is_live() {
        return resume(access, folder, launch).await;
    }
    folder.send(&Request::Retry(resource))?;
    Ok(Started { folder, after: status.ledger.seq, foreground: None })
}
