//! Who ran what on a deploy, and what came of it.

use std::collections::BTreeMap;

use anyhow::Result;
use mudeck_model::clock::Time;
use mudeck_model::{Address, DeployId, Entry, Event, Plan, RowState, RunKind, RunStart};
use mudeck_store::JournalReader;
use serde::Serialize;

use crate::Backend;

pub const RENAME: &str = "rename";

/// One attempt at an order. The fields are those of `history --json`.
#[derive(Serialize)]
pub struct Run {
    pub run: u32,
    pub action: RunKind,
    pub revision: u32,
    pub user: String,
    /// Only in a store that several machines share.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    pub identity: String,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub outcome: &'static str,
    pub changes: Vec<Changed>,
}

#[derive(Serialize)]
pub struct Changed {
    pub resource: Address,
    pub part: Address,
    pub action: &'static str,
    /// What changed in an object that was there already, in the basket's words.
    pub keys: Vec<String>,
    /// How far it got.
    pub state: RowState,
}

#[derive(Default)]
struct History {
    runs: Vec<Run>,
    /// The index of each row among the last run's changes.
    rows: BTreeMap<Address, usize>,
}

/// Oldest first.
pub async fn history(backend: &Backend, id: &DeployId) -> Result<Vec<Run>> {
    let (stored, mut history) = (backend.stored(id), History::default());
    JournalReader::new(stored.clone()).read(|entry| history.apply(entry)).await?;
    if let Some(last) = history.runs.last_mut().filter(|run| run.ended_at.is_none())
        && stored.has_worker().await?
    {
        last.outcome = "running";
    }
    Ok(history.runs)
}

impl History {
    fn apply(&mut self, entry: Entry) {
        match (entry.event, self.runs.last_mut()) {
            (Event::RunStarted(start), _) => self.begin(*start, entry.at),
            (Event::Row { row, state, .. }, Some(run)) => {
                if let Some(index) = self.rows.get(&row) {
                    run.changes[*index].state = state;
                }
            }
            (Event::RunEnded(end), Some(run)) => {
                (run.ended_at, run.outcome) = (Some(entry.at), end.outcome.word());
            }
            _ => {}
        }
    }

    fn begin(&mut self, start: RunStart, at: Time) {
        let RunStart { run, user, host, approval, recheck, identity, .. } = start;
        let (action, revision, approver) = match recheck {
            Some(recheck) => (RunKind::Groom, recheck.revision, recheck.identity),
            None => (approval.plan.kind, approval.revision, approval.identity),
        };
        // Whoever resumes a run does so with their own credentials.
        let is_resumed = self.runs.last().is_some_and(|last| last.run == run);
        let identity = if is_resumed { identity } else { approver };
        let changes = changes_in(&approval.plan);
        let of_steps = changes.iter().enumerate().filter(|(_, it)| it.state == RowState::Waiting);
        self.rows = of_steps.map(|(index, change)| (change.part.clone(), index)).collect();
        let (started_at, ended_at, outcome) = (at, None, "interrupted");
        self.runs.push(Run {
            run,
            action,
            revision,
            user,
            host,
            identity,
            started_at,
            ended_at,
            outcome,
            changes,
        });
    }
}

fn changes_in(plan: &Plan) -> Vec<Changed> {
    // These take effect as the run starts.
    let at_once = |resource: Address, action, key: String| Changed {
        part: resource.clone(),
        resource,
        action,
        keys: vec![key],
        state: RowState::Ready,
    };
    let renames = plan
        .renames
        .0
        .iter()
        .map(|(old, new)| at_once(new.clone(), RENAME, format!("from {}", old.name())));
    let outputs = plan
        .outputs
        .iter()
        .map(|it| at_once(Address::new("output", &it.field), "update", "outputs".into()));
    let steps = plan.steps.iter().filter(|step| step.action.writes()).map(|step| {
        let of_existing =
            step.changes.iter().filter(|_| step.action != mudeck_model::Action::Create);
        Changed {
            resource: step.resource.clone(),
            part: step.row.clone(),
            action: step.action.word(),
            keys: of_existing.map(|change| change.label()).collect(),
            state: RowState::Waiting,
        }
    });
    renames.chain(steps).chain(outputs).collect()
}
