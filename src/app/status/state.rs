//! What the fold says of a deploy as a whole, and of each row.

use std::time::Duration;

use mudeck_model::clock::{Time, between};
use mudeck_model::outputs::NOTE;
use mudeck_model::{DeployId, Outcome, RowState, RunKind, failure};
use mudeck_provider::remote::Member;
use serde::{Deserialize, Serialize};

use super::fold::{Row, Status};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeployState {
    Running,
    Paused,
    Ready,
    Failed,
    Cancelled,
    Interrupted,
    Cleaned,
}

impl DeployState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Ready => "ready",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
            Self::Cleaned => "cleaned",
        }
    }
}

/// The parts of a whole deploy, whichever run last had them in hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub done: usize,
    pub failed: usize,
    pub all: usize,
}

impl Status {
    pub fn id(&self) -> &DeployId {
        &self.ledger.deploy.id
    }

    pub fn kind(&self) -> RunKind {
        self.ledger.run.approval.plan.kind
    }

    pub fn is_live(&self) -> bool {
        self.has_worker && (self.ledger.outcome.is_none() || self.is_followed)
    }

    pub fn state(&self) -> DeployState {
        match self.ledger.outcome {
            _ if self.is_live() && self.held.is_some() => DeployState::Paused,
            _ if self.is_live() => DeployState::Running,
            None | Some(Outcome::Interrupted) => DeployState::Interrupted,
            Some(Outcome::Paused) => DeployState::Paused,
            Some(Outcome::Cancelled) => DeployState::Cancelled,
            Some(Outcome::Done) if self.ledger.cleaned => DeployState::Cleaned,
            Some(Outcome::Done) if self.rows.values().all(|row| row.state.is_done()) => {
                DeployState::Ready
            }
            Some(Outcome::Done | Outcome::Failed) => DeployState::Failed,
        }
    }

    /// `deploying` rather than `running`.
    pub fn state_in_words(&self) -> &'static str {
        match (self.state(), self.kind()) {
            (DeployState::Running, RunKind::Deploy) => "deploying",
            (DeployState::Running, RunKind::Groom) => "grooming",
            (DeployState::Running, RunKind::Cleanup) => "cleaning up",
            (state, _) => state.word(),
        }
    }

    pub fn exit_status(&self) -> u8 {
        if self.ledger.outcome == Some(Outcome::Done) && !self.is_rollback {
            failure::DONE
        } else {
            failure::FAILED
        }
    }

    pub fn current_rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.values().filter(|row| row.is_current)
    }

    /// How many rows of the latest run are done, and how many it has.
    pub fn progress(&self) -> (usize, usize) {
        (self.current_rows().filter(|row| row.state.is_done()).count(), self.current_rows().count())
    }

    pub fn tally(&self) -> Tally {
        // What has been deleted is progress while the run lasts, and then is no longer there.
        let counts_deleted = self.is_live() || self.ledger.cleanup_begun;
        let mut tally = Tally::default();
        for row in self.rows.values() {
            let is_member = !row.is_current && Member::id_in(&row.step.row).is_some();
            if !is_member && (counts_deleted || row.state != RowState::Deleted) {
                tally.all += 1;
                tally.done += usize::from(row.state.is_done());
                tally.failed += usize::from(row.state == RowState::Failed);
            }
        }
        tally
    }

    /// The present, or the moment at which the run stopped.
    pub fn clock(&self, now: Time) -> Time {
        if self.is_live() { now } else { self.ended_at.unwrap_or(self.ledger.last_at) }
    }

    pub fn elapsed(&self, now: Time) -> Duration {
        between(self.ledger.started_at, self.clock(now))
    }

    /// Nothing is being worked on once the worker has gone.
    pub fn state_of(&self, row: &Row) -> RowState {
        if row.state == RowState::Working && !self.is_live() {
            RowState::Waiting
        } else {
            row.state
        }
    }

    /// Whether its step is only resting before another try.
    pub fn is_resting(&self, row: &Row) -> bool {
        self.state_of(row) == RowState::Working && row.until.is_some()
    }

    /// What an unfinished row waits for, or why a finished one is worth a second look.
    pub fn reason(&self, row: &Row, now: Time) -> String {
        match self.state_of(row) {
            RowState::Waiting if !self.is_live() => match self.state() {
                DeployState::Failed => "not finished by an earlier run".to_owned(),
                state => format!("not finished: the run was {}", state.word()),
            },
            RowState::Waiting | RowState::Working if self.held.is_some() => {
                "the run is held".to_owned()
            }
            RowState::Waiting => {
                let mut unfinished = row
                    .needs
                    .iter()
                    .map(|index| &self.rows[*index])
                    .filter(|need| !need.state.is_done());
                let Some(first) = unfinished.next() else { return "about to start".to_owned() };
                let more = Some(unfinished.count())
                    .filter(|more| *more > 0)
                    .map_or_else(String::new, |more| format!(" and {more} more"));
                format!(
                    "{} {}{more}",
                    if first.step.action.deletes() { "after" } else { "needs" },
                    first.step.row
                )
            }
            RowState::Working => match row.until.filter(|until| *until > now) {
                Some(until) => {
                    format!("again in {}s; {}", between(now, until).as_secs() + 1, row.message)
                }
                None => row.message.clone(),
            },
            RowState::Ready if Member::id_in(&row.step.row).is_some() => row.message.clone(),
            RowState::Ready => self
                .sighting(row)
                .map(|sighting| sighting.health.reason.clone())
                .or_else(|| self.ledger.output(&row.step.row, NOTE).map(str::to_owned))
                .unwrap_or_default(),
            RowState::Kept => {
                row.step.cautions.first().map(|caution| caution.text.clone()).unwrap_or_default()
            }
            _ => row.message.clone(),
        }
    }

    /// How long it took, or has been working or waiting.
    pub fn time_of(&self, row: &Row, now: Time) -> Option<Duration> {
        let end =
            row.finished.or((self.is_live() && row.state != RowState::Skipped).then_some(now))?;
        Some(between(row.since, end))
    }
}
