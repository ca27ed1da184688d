//! The fold itself.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use mudeck_model::clock::{Time, between};
use mudeck_model::failure;
use mudeck_model::graph::{edges, in_order};
use mudeck_model::{Entry, Event, Outcome, RowState, RunKind, Step};
use mudeck_model::Ledger;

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

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub step: Step,
    pub state: RowState,
    pub message: String,
    /// When the retry that the message speaks of is due.
    pub until: Option<Time>,
    /// When it began to wait, or to work.
    pub since: Time,
    pub finished: Option<Time>,
    /// It belongs to the latest run.
    pub is_current: bool,
    /// The indexes of the rows that it comes after.
    pub needs: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    /// Without the settings and tags of its records, or the steps of its plan, which the rows hold.
    pub ledger: Ledger,
    pub rows: IndexMap<Arc<str>, Row>,
    pub has_worker: bool,
    /// Why a live worker can do nothing.
    pub held: Option<String>,
    pub ended_at: Option<Time>,
    pub closing: String,
    /// Notes that a viewer has read from the cloud since they were journalled, by address.
    pub fresh_notes: std::collections::BTreeMap<String, String>,
    /// The latest run is the cleanup that a failed deploy asked for.
    pub is_rollback: bool,
    pub(super) resources: IndexMap<Arc<str>, Vec<usize>>,
    /// The rows' indexes, each after those that it needs.
    pub(super) order: Vec<usize>,
    pub has_notes: bool,
    /// Whose it is, if it was found by its tags and has no journal here.
    pub whose: Option<String>,
    is_followed: bool,
}

impl Status {
    pub fn apply(&mut self, mut entry: Entry) {
        let at = entry.at;
        match &mut entry.event {
            Event::RunStarted(run) => {
                let steps = std::mem::take(&mut run.approval.plan.steps);
                self.begin(steps, run.approval.plan.whole, at);
            }
            Event::RowAdded(step) => {
                self.add(std::mem::take(step), at);
                self.index();
            }
            Event::Row { row, state, message, until } => {
                if let Some(row) = self.rows.get_mut(row.as_str()) {
                    if row.state != *state && matches!(state, RowState::Working | RowState::Waiting)
                    {
                        row.since = at;
                    }
                    row.finished = (state.is_done() || *state == RowState::Failed).then_some(at);
                    (row.state, row.message, row.until) = (*state, std::mem::take(message), *until);
                }
            }
            Event::Record(record) => {
                (record.want, record.tags, record.after) = Default::default();
                self.fresh_notes.remove(&record.address);
                self.has_notes |= record.outputs.contains_key("note");
            }
            Event::Held { reason } => self.held = Some(std::mem::take(reason)),
            Event::Released => self.held = None,
            Event::RunEnded { message, followed, .. } => {
                (self.ended_at, self.closing, self.is_followed, self.held) =
                    (Some(at), std::mem::take(message), *followed, None);
            }
            _ => {}
        }
        self.ledger.apply(&entry);
    }

    fn begin(&mut self, steps: Vec<Step>, is_whole: bool, at: Time) {
        self.is_rollback = std::mem::take(&mut self.is_followed);
        (self.ended_at, self.held) = (None, None);
        self.closing.clear();
        // The rows that a step reported under its own, which have no kind, are reported again.
        let again: std::collections::BTreeSet<_> = steps
            .iter()
            .filter(|step| !is_whole && step.power.is_none())
            .map(|step| &step.resource)
            .collect();
        self.rows.retain(|_, row| {
            !is_whole
                && row.state != RowState::Deleted
                && !(row.step.kind.is_empty() && again.contains(&row.step.resource))
        });
        self.rows.values_mut().for_each(|row| row.is_current = false);
        steps.into_iter().for_each(|step| self.add(step, at));
        self.index();
    }

    fn add(&mut self, step: Step, at: Time) {
        self.rows.insert(
            step.row.as_str().into(),
            Row { step, since: at, is_current: true, ..Row::default() },
        );
    }

    fn index(&mut self) {
        let needs = edges(self.rows.values().map(|row| (&row.step.row, &row.step.after)));
        self.order = in_order(&needs);
        self.resources.clear();
        for (index, (row, needs)) in self.rows.values_mut().zip(needs).enumerate() {
            row.needs = needs;
            self.resources.entry(row.step.resource.as_str().into()).or_default().push(index);
        }
    }

    pub fn id(&self) -> &str {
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

    /// What an unfinished row waits for, or why a finished one is worth a second look.
    pub fn reason(&self, row: &Row, now: Time) -> String {
        match self.state_of(row) {
            RowState::Waiting if !self.is_live() => {
                format!("not finished: the run was {}", self.state().word())
            }
            RowState::Waiting | RowState::Working if self.held.is_some() => {
                "needs new credentials".to_owned()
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
            RowState::Ready => self
                .fresh_notes
                .get(&row.step.row)
                .cloned()
                .or_else(|| self.ledger.output(&row.step.row, "note"))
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
