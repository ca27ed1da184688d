//! The fold itself.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use mudeck_model::clock::Time;
use mudeck_model::graph::{edges, in_order};
use mudeck_model::{
    Action, Address, Entry, Event, LOOKING, Ledger, Plan, Record, RowState, RunStart, Step, Token,
};
use mudeck_provider::Catalogue;
use mudeck_provider::outputs::MEMBERS;
use serde::{Deserialize, Serialize};

use super::outlines::Sketch;
use super::sightings::Sighting;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// Its step is in its run's plan, and was not added on the way.
    is_planned: bool,
    /// The number of the entry that last made it wait or work.
    pub since_seq: u64,
    /// The indexes of the rows that it comes after.
    pub needs: Vec<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Status {
    /// It says what each resource's type can do. Without it, none can do anything.
    #[serde(skip)]
    pub(super) catalogue: Option<&'static Catalogue>,
    /// Without the settings and tags of its records, or the steps of its plan, which the rows
    /// hold.
    pub ledger: Ledger,
    pub rows: IndexMap<Address, Row>,
    pub has_worker: bool,
    /// Why a live worker can do nothing.
    pub held: Option<String>,
    pub ended_at: Option<Time>,
    pub closing: String,
    /// What a viewer has read from the cloud since each part was journalled.
    #[serde(skip)]
    pub(super) sightings: BTreeMap<Address, Sighting>,
    /// A survey has been through all that it covers.
    #[serde(skip)]
    pub is_surveyed: bool,
    /// The latest run is the cleanup that a failed deploy asked for.
    pub is_rollback: bool,
    pub(super) sketches: BTreeMap<Token, Sketch>,
    pub(super) resources: IndexMap<Address, Vec<usize>>,
    /// The rows' indexes, each after those that it needs.
    pub(super) order: Vec<usize>,
    /// Whose it is, if it was found by its tags and has no journal here.
    pub whose: Option<String>,
    pub(super) is_followed: bool,
    /// The run was paused so that another worker can go on with it at once.
    pub is_handed_over: bool,
    /// The first entry that cannot have happened, in words.
    pub(super) impossible: Option<String>,
}

impl Row {
    pub fn has_begun(&self) -> bool {
        self.finished.is_some() || self.state == RowState::Working
    }

    pub(super) fn new(step: Step, since: Time) -> Self {
        Self { step, since, is_current: true, ..Self::default() }
    }

    /// The state that a groom with no changes leaves it in.
    pub fn unchanged_state(&self) -> RowState {
        if self.step.action == Action::Leave { RowState::Kept } else { RowState::Ready }
    }
}

impl Status {
    pub fn knowing(self, catalogue: &'static Catalogue) -> Self {
        Self { catalogue: Some(catalogue), ..self }
    }

    pub fn apply(&mut self, mut entry: Entry) {
        let (at, seq) = (entry.at, entry.seq);
        if let Err(cause) = self.ledger.check(&entry) {
            self.impossible.get_or_insert(cause.to_string());
        }
        match &mut entry.event {
            Event::RunStarted(run) => {
                let plan = self.rechecked_plan(run).unwrap_or_else(|| {
                    let steps = std::mem::take(&mut run.approval.plan.steps);
                    Plan { steps, ..run.approval.plan.clone() }
                });
                run.records.iter_mut().for_each(|record| self.lighten(record, at));
                self.begin(plan, at);
            }
            Event::RowAdded(step) => self.add_during_run(std::mem::take(step), at),
            Event::AllUnchanged { .. } => {
                for row in self.rows.values_mut().filter(|row| row.is_current && row.is_planned) {
                    (row.state, row.finished, row.until) = (row.unchanged_state(), Some(at), None);
                    row.message.clear();
                }
            }
            Event::Row { row, state, message, until } => {
                if let Some(row) = self.rows.get_mut(row.as_str()) {
                    if row.state != *state && matches!(state, RowState::Working | RowState::Waiting)
                    {
                        (row.since, row.since_seq) = (at, seq);
                    }
                    row.finished = (state.is_done() || *state == RowState::Failed).then_some(at);
                    (row.state, row.message, row.until) = (*state, std::mem::take(message), *until);
                }
            }
            Event::Record(record) => {
                self.lighten(record, at);
                self.sightings.remove(&record.address);
            }
            Event::Standing { token, .. } => {
                self.ledger.record(token).and_then(|it| self.sightings.remove(&it.address));
            }
            Event::Held { reason } => self.held = Some(std::mem::take(reason)),
            Event::Released => self.held = None,
            Event::RunEnded(end) => {
                (self.ended_at, self.held) = (Some(at), None);
                (self.is_followed, self.is_handed_over) = (end.followed, end.handed_over);
                self.closing = std::mem::take(&mut end.message);
            }
            _ => {}
        }
        self.ledger.apply(&entry);
        let changed = match &entry.event {
            Event::RunStarted(_) => return self.show_all_members(at),
            Event::Record(record) => Some(&**record),
            Event::Standing { token, .. } => self.ledger.record(token),
            _ => None,
        };
        if let Some(record) = changed.filter(|record| record.outputs.has(MEMBERS)) {
            self.show_members(&record.resource.clone(), at);
        }
    }

    /// Drops what no viewer reads, once the little that a list shows has been taken from it.
    fn lighten(&mut self, record: &mut Record, at: Time) {
        self.sketch(record, at);
        (record.want, record.tags) = Default::default();
        if !record.retained {
            record.after = Vec::new();
        }
    }

    /// The plan of a run whose entry holds none, since it follows from the last run's.
    pub fn rechecked_plan(&self, run: &RunStart) -> Option<Plan> {
        run.recheck.as_ref()?;
        let steps = self.planned_rows().map(|row| row.step.clone()).collect();
        Some(Plan { steps, ..Plan::default() }.rechecked())
    }

    /// The rows of the latest run's plan.
    pub fn planned_rows(&self) -> impl Iterator<Item = &Row> {
        self.current_rows().filter(|row| row.is_planned)
    }

    /// What is wrong with the journal's history, if anything is.
    pub(super) fn journal_warning(&self) -> Option<String> {
        let damage =
            self.impossible.as_ref().map(|cause| format!("its journal is damaged: {cause}"));
        damage.or(self.ledger.warning())
    }

    fn begin(&mut self, plan: Plan, at: Time) {
        let (is_recheck, Plan { steps, whole: is_whole, .. }) = (plan.is_recheck(), plan);
        (self.is_handed_over, self.is_surveyed) = (false, false);
        self.sightings.values_mut().for_each(|sighting| sighting.drift = None);
        self.is_rollback = std::mem::take(&mut self.is_followed);
        (self.ended_at, self.held) = (None, None);
        self.closing.clear();
        // The rows that a step reported under its own, which have no kind, are reported again.
        let again: BTreeSet<_> = steps
            .iter()
            .filter(|step| !is_whole && step.power.is_none())
            .map(|step| &step.resource)
            .collect();
        let is_present = |token: &Token| self.ledger.record(token).is_some_and(|it| !it.is_gone());
        self.rows.retain(|_, row| {
            let is_stale = row.step.action == Action::Leave
                && !row.step.token.as_ref().is_some_and(is_present);
            let is_reported_again = row.step.kind.is_empty() && again.contains(&row.step.resource);
            !(is_whole || is_stale || is_reported_again || row.state == RowState::Deleted)
        });
        self.rows.values_mut().for_each(|row| row.is_current = false);
        for step in steps {
            let mut row = Row { is_planned: true, ..Row::new(step, at) };
            // Such a run journals nothing for a row until all are done.
            if is_recheck {
                (row.state, row.message) = (RowState::Working, LOOKING.to_owned());
            }
            self.rows.insert(row.step.row.clone(), row);
        }
        self.index();
    }

    /// No planned row waits for such a row, so the order of the others stands.
    fn add_during_run(&mut self, step: Step, at: Time) {
        let needs = step.after.iter().filter_map(|row| self.rows.get_index_of(row)).collect();
        let resource = step.resource.clone();
        let (index, earlier) =
            self.rows.insert_full(step.row.clone(), Row { needs, ..Row::new(step, at) });
        if earlier.is_none() {
            self.order.push(index);
            self.resources.entry(resource).or_default().push(index);
        }
    }

    pub(super) fn index(&mut self) {
        let needs = edges(self.rows.values().map(|row| (&row.step.row, &row.step.after)));
        self.order = in_order(&needs);
        self.resources.clear();
        for (index, (row, needs)) in self.rows.values_mut().zip(needs).enumerate() {
            row.needs = needs;
            self.resources.entry(row.step.resource.clone()).or_default().push(index);
        }
    }
}
