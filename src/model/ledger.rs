//! The journal folded into what exists.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::clock::{Time, since};
use crate::model::{Deploy, Entry, Event, FORMAT, Outcome, Record, RunKind, RunStart, Standing};
use crate::text::brief;

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub deploy: Deploy,
    pub created_at: Time,
    pub seq: u64,
    pub last_at: Time,
    /// The bytes of whole lines that were on disk when this was read.
    pub length: u64,
    /// The latest run.
    pub run: RunStart,
    pub started_at: Time,
    pub outcome: Option<Outcome>,
    /// A whole cleanup has begun, and nothing has revived the deploy since.
    pub condemned: bool,
    /// And it finished.
    pub cleaned: bool,
    records: IndexMap<String, Record>,
    current: HashMap<String, String>,
}

impl Ledger {
    pub fn apply(&mut self, entry: &Entry) {
        (self.seq, self.last_at) = (entry.seq, entry.at);
        match &entry.event {
            Event::Created(deploy) => (self.deploy, self.created_at) = (deploy.clone(), entry.at),
            Event::RunStarted(run) => {
                let plan = &run.approval.plan;
                let is_cleanup = plan.kind == RunKind::Cleanup;
                self.condemned = is_cleanup && (plan.whole || self.condemned);
                self.cleaned &= is_cleanup && !plan.whole;
                (self.run, self.started_at, self.outcome) = ((**run).clone(), entry.at, None);
            }
            Event::RunEnded { outcome, .. } => {
                self.outcome = Some(*outcome);
                let plan = &self.run.approval.plan;
                if *outcome == Outcome::Done && plan.kind == RunKind::Cleanup {
                    self.cleaned |= plan.whole || self.present().all(|record| record.retained);
                    self.condemned |= self.cleaned;
                }
            }
            Event::Record(record) => {
                let written_at = self.record(&record.token).and_then(|earlier| earlier.written_at);
                if record.standing == Standing::Current {
                    self.current.insert(record.address.clone(), record.token.clone());
                }
                self.records
                    .insert(record.token.clone(), Record { written_at, ..(**record).clone() });
            }
            Event::Identified { token, id } => {
                self.change(token, |record| record.id = Some(id.clone()))
            }
            Event::Standing { token, standing } => {
                self.change(token, |record| record.standing = *standing)
            }
            Event::Writing { token, .. } => {
                self.change(token, |record| record.written_at = Some(entry.at))
            }
            _ => {}
        }
    }

    /// Takes in records that the journal does not have yet.
    pub fn assume(&mut self, records: &[Record]) {
        let (seq, at) = (self.seq, self.last_at);
        records.iter().for_each(|record| {
            self.apply(&Entry {
                v: FORMAT,
                seq,
                at,
                event: Event::Record(Box::new(record.clone())),
            })
        });
    }

    fn change(&mut self, token: &str, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.records.get_mut(token) {
            change(record);
        }
    }

    /// The error for anyone who would change the deploy while its worker lives.
    pub fn busy(&self) -> anyhow::Error {
        let (RunStart { user, pid, approval, .. }, id) = (&self.run, &self.deploy.id);
        anyhow::anyhow!(
            "{id} is busy: {user} began a {} {} ago (process {pid}); `mudeck watch {id}` shows it, and `mudeck cancel {id}` stops it",
            approval.plan.kind.word(),
            brief(since(self.started_at)),
        )
    }

    pub fn record(&self, token: &str) -> Option<&Record> {
        self.records.get(token)
    }

    pub fn current(&self, address: &str) -> Option<&Record> {
        self.record(self.current.get(address)?)
            .filter(|record| record.standing == Standing::Current)
    }

    pub fn output(&self, address: &str, name: &str) -> Option<String> {
        self.current(address)?.outputs.get(name).cloned()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// The records of what exists, or might.
    pub fn present(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| !record.is_gone())
    }
}
