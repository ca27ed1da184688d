//! The journal as viewers see it. The JSON is a promise; the journal's own format is not.

use mudeck_model::clock::Time;
use mudeck_model::{Action, Address, DeployId, Entry, Event, LOOKING, Outcome, RowState, RunEnd};
use serde::Serialize;

use super::line::{Line, Tone};
use super::plan::summary;
use crate::status::{Row, Status};

#[derive(Clone, Debug, Serialize)]
pub struct EventView {
    v: u32,
    seq: u64,
    pub at: Time,
    deploy_id: DeployId,
    event: &'static str,
    resource: Option<Address>,
    pub part: Option<Address>,
    state: &'static str,
    message: String,
    #[serde(skip)]
    tone: Tone,
    /// Too small a thing for a line of text.
    #[serde(skip)]
    is_minor: bool,
    /// The step is resting before another try.
    #[serde(skip)]
    is_resting: bool,
}

/// What an entry means to a viewer. `status` is from just before it.
pub fn event_views(status: &Status, entry: &Entry) -> Vec<EventView> {
    let Event::AllUnchanged { rows } = entry.event else {
        return view_of(status, entry).into_iter().collect();
    };
    let numbers = entry.seq.saturating_sub(rows) + 1..;
    let of_row = |(seq, row): (u64, &Row)| {
        let event = Event::row(&row.step.row, row.unchanged_state(), "");
        view_of(status, &Entry { seq, event, ..*entry })
    };
    numbers.zip(status.planned_rows()).filter_map(of_row).collect()
}

fn view_of(status: &Status, entry: &Entry) -> Option<EventView> {
    let of_run = |event, state, tone, message| EventView {
        v: 1,
        seq: entry.seq,
        at: entry.at,
        deploy_id: status.id().to_owned(),
        event,
        resource: None,
        part: None,
        state,
        message,
        tone,
        is_minor: false,
        is_resting: false,
    };
    Some(match &entry.event {
        Event::RunStarted(run) => {
            let rechecked = status.rechecked_plan(run);
            let plan = rechecked.as_ref().unwrap_or(&run.approval.plan);
            let verb = if run.run == status.ledger.run.run { "resumed" } else { "begun" };
            of_run(
                "run_started",
                "running",
                Tone::Accent,
                format!(
                    "{} {verb} by {}: {}",
                    plan.kind.word(),
                    run.operator(),
                    summary(plan).to_lowercase()
                ),
            )
        }
        Event::Held { reason } => of_run("run_paused", "paused", Tone::Warning, reason.clone()),
        Event::Released => {
            of_run("run_resumed", "running", Tone::Accent, "the run goes on".to_owned())
        }
        Event::RunEnded(RunEnd { outcome, message, .. }) => {
            let state = match outcome {
                Outcome::Done if status.ledger.cleanup_begun => "cleaned",
                Outcome::Done => "ready",
                other => other.word(),
            };
            let tone = if *outcome == Outcome::Done { Tone::Good } else { Tone::Bad };
            of_run(
                "run_ended",
                state,
                tone,
                format!(
                    "{} {}{}{message}",
                    status.kind().word(),
                    outcome.word(),
                    if message.is_empty() { "" } else { ": " }
                ),
            )
        }
        Event::Row { row, state, message, until } => {
            let step = &status.rows.get(row.as_str())?.step;
            let is_minor = message == LOOKING
                || *state == RowState::Waiting
                || step.action == Action::None && *state == RowState::Ready;
            EventView {
                resource: Some(step.resource.clone()),
                part: Some(row.clone()),
                is_minor,
                is_resting: until.is_some(),
                ..of_run("part", state.word(), (*state).into(), message.clone())
            }
        }
        _ => return None,
    })
}

impl EventView {
    pub fn line(&self) -> Option<Line> {
        let time = self.at.with_timezone(&chrono::Local).format("%H:%M:%S ").to_string();
        let part = self.part.as_ref().map(|part| format!("{part}  ")).unwrap_or_default();
        let [state, message] = self.words()?;
        Some(Line::new(Tone::Muted, time).then(state).and(Tone::Text, part).then(message))
    }

    /// The state of its part, if it is about one, and its message.
    pub fn words(&self) -> Option<[Line; 2]> {
        let (tone, state) = match self.is_resting {
            true => (RowState::Waiting.into(), RowState::Waiting.word()),
            false => (self.tone, self.state),
        };
        let about = if tone == Tone::Bad { Tone::Bad } else { Tone::Muted };
        match &self.part {
            _ if self.is_minor => None,
            Some(_) => {
                Some([Line::new(tone, format!("{state:<8}")), Line::new(about, &self.message)])
            }
            None => Some([Line::default(), Line::new(tone, &self.message)]),
        }
    }
}
