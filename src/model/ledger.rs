//! The journal folded into what exists.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::outputs::Output;
use crate::{
    Address, Deploy, Entry, Event, Outcome, Record, RowState, RunKind, RunStart, Standing, Step,
    Token,
};

/// An entry that cannot follow those before it. Acting on such a journal could orphan an object.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImpossibleHistory {
    #[error("entry {found} stands where entry {expected} should")]
    OutOfSequence { expected: u64, found: u64 },
    #[error("it does not begin with the deploy's creation")]
    NotCreated,
    #[error("entry {0} creates the deploy a second time")]
    CreatedTwice(u64),
    #[error("entry {0} is about the object {1}, which no earlier entry records")]
    UnknownToken(u64, Token),
    #[error("entry {0} makes the object {1} current again without its record")]
    Revived(u64, Token),
    #[error("entry {0} belongs to a run, and none has started")]
    NoRun(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub deploy: Deploy,
    pub created_at: Time,
    /// The number of the last entry.
    pub seq: u64,
    pub last_at: Time,
    /// The latest run.
    pub run: RunStart,
    pub started_at: Time,
    /// None until the latest run has ended.
    pub outcome: Option<Outcome>,
    /// A whole cleanup has begun, and nothing has revived the deploy since.
    pub cleanup_begun: bool,
    /// That cleanup finished.
    pub cleaned: bool,
    /// The first place at which a journal of format 1 lacks entries.
    gap_after: Option<u64>,
    records: IndexMap<Token, Record>,
    current: BTreeMap<Address, Token>,
    spares: BTreeSet<Token>,
    /// The records that the latest order has added, over all its runs, and whether it made the
    /// object of each.
    new_in_order: BTreeMap<Token, bool>,
    /// The rows of the latest order that switch power or take a turn in a release, and whether one
    /// of its runs has finished each.
    #[serde(default)]
    finished_in_order: BTreeMap<Address, bool>,
    /// The rows of the latest run that have begun to write, and are not done.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    writing: BTreeSet<Address>,
}

impl Ledger {
    /// Folds in an entry, unless it cannot have happened.
    pub fn accept(&mut self, entry: &Entry) -> Result<(), ImpossibleHistory> {
        self.check(entry)?;
        self.apply(entry);
        Ok(())
    }

    pub fn check(&self, entry: &Entry) -> Result<(), ImpossibleHistory> {
        let (seq, expected) = (entry.seq, self.seq + entry.event.span());
        // Format 1 advised removing a damaged line, so its journals may lack any entry.
        if entry.v == 1 && (seq != expected || self.gap_after.is_some()) {
            return Ok(());
        }
        if seq != expected {
            return Err(ImpossibleHistory::OutOfSequence { expected, found: seq });
        }
        match &entry.event {
            Event::Created(_) if self.seq > 0 => Err(ImpossibleHistory::CreatedTwice(seq)),
            Event::Created(_) => Ok(()),
            _ if self.seq == 0 => Err(ImpossibleHistory::NotCreated),
            Event::RunStarted(run) if run.recheck.is_none() => Ok(()),
            // An adoption records what it found before its run starts, and a deploy that was killed
            // before then can still be cancelled.
            Event::Record(_) | Event::RunEnded(_) => Ok(()),
            // A write that is about no one object has an empty token.
            Event::Identified { token, .. }
            | Event::Standing { token, .. }
            | Event::Writing { token, .. }
                if !token.is_empty() && self.record(token).is_none() =>
            {
                Err(ImpossibleHistory::UnknownToken(seq, token.clone()))
            }
            Event::Standing { token, standing: Standing::Current } => {
                Err(ImpossibleHistory::Revived(seq, token.clone()))
            }
            _ if self.run.run == 0 && self.gap_after.is_none() => {
                Err(ImpossibleHistory::NoRun(seq))
            }
            _ => Ok(()),
        }
    }

    /// Folds in an entry with no check. That is for viewers, which show what they can.
    pub fn apply(&mut self, entry: &Entry) {
        if entry.v == 1 && entry.seq != self.seq + 1 {
            self.gap_after.get_or_insert(self.seq);
        }
        (self.seq, self.last_at) = (entry.seq, entry.at);
        match &entry.event {
            Event::Created(deploy) => (self.deploy, self.created_at) = (deploy.clone(), entry.at),
            Event::RunStarted(run) => self.start_run(run, entry.at),
            Event::RunEnded(end) => self.end_run(end.outcome),
            Event::Record(record) => {
                if self.record(&record.token).is_none() {
                    // What has tags and an id in its first record was there before.
                    let is_made = record.id().is_none() || record.tags.is_empty();
                    self.new_in_order.insert(record.token.clone(), is_made);
                }
                self.put(record);
            }
            Event::Identified { token, id } => {
                self.change(token, |record| record.state = record.state.with_id(id));
            }
            Event::Standing { token, standing } => {
                self.change(token, |record| record.state = record.state.with_standing(*standing));
            }
            Event::Writing { token, row, .. } => {
                self.writing.insert(row.clone());
                self.change(token, |record| record.written_at = Some(entry.at));
            }
            Event::Row { row, state, .. } if state.is_done() => {
                self.writing.remove(row);
                if let Some(is_finished) = self.finished_in_order.get_mut(row) {
                    *is_finished |= *state == RowState::Ready;
                }
            }
            Event::RowAdded(_)
            | Event::Row { .. }
            | Event::AllUnchanged { .. }
            | Event::Held { .. }
            | Event::Released => {}
        }
    }

    fn start_run(&mut self, run: &RunStart, at: Time) {
        let mut run = run.clone();
        self.assume(&std::mem::take(&mut run.records));
        if let Some(recheck) = run.recheck.take() {
            run.approval = self.run.approval.rechecked(&recheck);
        }
        if run.run != self.run.run {
            self.new_in_order.clear();
            let steps = run.approval.plan.steps.iter();
            let followed = steps.filter(|step| step.power.is_some() || step.turn.is_some());
            self.finished_in_order = followed.map(|step| (step.row.clone(), false)).collect();
        }
        let plan = &run.approval.plan;
        let is_cleanup = plan.kind == RunKind::Cleanup;
        self.cleanup_begun = is_cleanup && (plan.whole || self.cleanup_begun);
        self.cleaned &= is_cleanup && !plan.whole && self.present().all(|it| self.is_retained(it));
        (self.run, self.started_at, self.outcome) = (run, at, None);
        self.writing.clear();
    }

    fn end_run(&mut self, outcome: Outcome) {
        self.outcome = Some(outcome);
        self.writing.clear();
        let plan = &self.run.approval.plan;
        if outcome == Outcome::Done && plan.kind == RunKind::Cleanup {
            let leaves_nothing = plan.whole || self.present().all(|it| self.is_retained(it));
            self.cleaned |= leaves_nothing && !plan.is_partial_search;
            self.cleanup_begun |= self.cleaned;
        }
    }

    fn put(&mut self, record: &Record) {
        let written_at = self.record(&record.token).and_then(|earlier| earlier.written_at);
        if record.is_current() {
            self.current.insert(record.address.clone(), record.token.clone());
        }
        self.records.insert(record.token.clone(), Record { written_at, ..record.clone() });
        self.index_if_spare(&record.token);
    }

    fn index_if_spare(&mut self, token: &Token) {
        if self.record(token).is_some_and(Record::is_spare) {
            self.spares.insert(token.clone());
        } else {
            self.spares.remove(token);
        }
    }

    fn change(&mut self, token: &Token, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.records.get_mut(token) {
            change(record);
        }
        self.index_if_spare(token);
    }

    /// Whether the latest run may have a write on its way to a cloud.
    pub fn has_open_writes(&self) -> bool {
        !self.writing.is_empty()
    }

    /// Takes in records that the journal does not have yet, for a plan that will add them.
    pub fn assume(&mut self, records: &[Record]) {
        records.iter().for_each(|record| self.put(record));
    }

    /// For a step of the latest order that switches power or takes a turn in a release.
    pub fn has_finished(&self, step: &Step) -> bool {
        self.finished_in_order.get(&step.row) == Some(&true)
    }

    /// What the operator should know about a journal that lacks entries.
    pub fn warning(&self) -> Option<String> {
        self.gap_after.map(|seq| {
            format!(
                "the journal lacks what followed entry {seq}, so an object that was being made \
                 then may have no record; look for the tag MU-ID={} after a cleanup",
                self.deploy.id
            )
        })
    }

    pub fn record(&self, token: &Token) -> Option<&Record> {
        self.records.get(token)
    }

    /// The record of the object that holds an address.
    pub fn current(&self, address: &Address) -> Option<&Record> {
        let record = self.record(self.current.get(address)?)?;
        (record.is_current() && record.address == *address).then_some(record)
    }

    /// The successors and the replaced objects of an address, the newest first.
    pub fn spares(&self, address: &Address) -> Vec<&Record> {
        let all = self.spares.iter().filter_map(|token| self.record(token));
        let mut spares: Vec<_> = all.filter(|record| record.address == *address).collect();
        spares.sort_by_key(|record| std::cmp::Reverse(self.records.get_index_of(&record.token)));
        spares
    }

    /// Whether a record is meant to outlast a cleanup. An entry is only if its parent still is.
    pub fn is_retained(&self, record: &Record) -> bool {
        let parent = record.parent.as_ref().and_then(|token| self.record(token));
        record.retained && parent.is_none_or(|parent| parent.retained || parent.is_gone())
    }

    /// Whether the latest order added this record.
    pub fn is_new_in_order(&self, token: &Token) -> bool {
        self.new_in_order.contains_key(token)
    }

    /// Whether the latest order made this record's object.
    pub fn is_made_by_order(&self, token: &Token) -> bool {
        self.new_in_order.get(token) == Some(&true)
    }

    /// Whether this is the record that `current` gives for its address.
    pub fn holds_address(&self, record: &Record) -> bool {
        self.current(&record.address).is_some_and(|current| current.token == record.token)
    }

    pub fn output(&self, address: &Address, output: Output) -> Option<&str> {
        self.current(address)?.outputs.text(output)
    }

    /// As `output`, for the name in a stored reference.
    pub fn output_named(&self, address: &Address, name: &str) -> Option<String> {
        self.current(address)?.outputs.by_name(name).map(str::to_owned)
    }

    /// The basket's `outputs`, as far as they are known.
    pub fn deploy_outputs(&self) -> BTreeMap<&str, String> {
        let declared = self.run.approval.outputs.iter().filter(|_| !self.cleaned);
        let lookup = |address: &Address, name: &str| self.output_named(address, name);
        declared.filter_map(|(name, expr)| Some((name.as_str(), expr.value(&lookup)?))).collect()
    }

    /// Every record, in the order of their making.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// The record at each address.
    pub fn current_records(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| self.holds_address(record))
    }

    /// The records of what exists, or might.
    pub fn present(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| !record.is_gone())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn fold(format: u32, entries: &[(u64, Json)]) -> Result<Ledger, ImpossibleHistory> {
        let mut ledger = Ledger::default();
        for (seq, event) in entries {
            let entry = json!({"v": format, "seq": seq, "at": Time::default(), "event": event});
            ledger.accept(&serde_json::from_value(entry).unwrap())?;
        }
        Ok(ledger)
    }

    fn created() -> Json {
        json!({"created": Deploy::default()})
    }

    fn record() -> Json {
        json!({"record": {"token": "t", "address": "shelf/top", "kind": "a.shelf"}})
    }

    fn identified(token: &str) -> Json {
        json!({"identified": {"token": token, "id": "x-1"}})
    }

    fn after_an_intent(seq: u64, event: Json) -> Vec<(u64, Json)> {
        let started = json!({"run_started": {"run": 1}});
        vec![(1, created()), (2, started), (3, record()), (seq, event)]
    }

    #[test]
    fn a_history_that_cannot_have_happened_is_refused() {
        use ImpossibleHistory::*;
        let token = Token::from_stored;
        let revived = json!({"standing": {"token": "t", "standing": "current"}});
        for (entries, refusal) in [
            (after_an_intent(5, identified("t")), OutOfSequence { expected: 4, found: 5 }),
            (after_an_intent(3, identified("t")), OutOfSequence { expected: 4, found: 3 }),
            (after_an_intent(4, identified("u")), UnknownToken(4, token("u"))),
            (after_an_intent(4, revived), Revived(4, token("t"))),
            (after_an_intent(4, created()), CreatedTwice(4)),
            (vec![(1, record())], NotCreated),
            (vec![(1, created()), (2, json!("released"))], NoRun(2)),
        ] {
            assert_eq!(fold(2, &entries).unwrap_err(), refusal);
        }
    }

    #[test]
    fn a_sound_history_gives_the_record_its_id() {
        let ledger = fold(2, &after_an_intent(4, identified("t"))).unwrap();
        assert_eq!(ledger.current(&Address::new("shelf", "top")).unwrap().id(), Some("x-1"));
        assert_eq!(ledger.warning(), None);
    }

    #[test]
    fn a_gap_in_format_1_is_a_warning_and_explains_an_unknown_token() {
        let ledger = fold(1, &after_an_intent(5, identified("lost"))).unwrap();
        assert!(ledger.warning().unwrap().contains("followed entry 3"));
        assert!(fold(1, &after_an_intent(4, identified("lost"))).is_err());
    }
}
