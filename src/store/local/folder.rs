//! One deploy's folder.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk::{Disk, read_json};
use super::home::Home;
use super::ledger::Ledger;
use super::lines::Tail;
use super::lock::Lock;
use crate::basket::{Inputs, SavedFiles};
use crate::model::{Entry, Event, FORMAT, Order};

pub(super) const JOURNAL: &str = "journal.jsonl";
const CACHE: &str = "listing.json";

/// A basket as it was approved, with all that it was read with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub files: SavedFiles,
    pub inputs: Inputs,
    /// It holds secrets, and so its files and parameters are stored only encrypted.
    #[serde(default)]
    pub is_sealed: bool,
}

#[derive(Clone, Debug)]
pub struct DeployFolder {
    pub home: Home,
    pub id: String,
}

impl DeployFolder {
    pub(super) fn new(home: Home, id: &str) -> Self {
        Self { home, id: id.to_owned() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path("deploys").join(&self.id).join(name)
    }

    pub fn exists(&self) -> bool {
        self.journal_length() > 0
    }

    pub fn journal_length(&self) -> u64 {
        fs::metadata(self.path(JOURNAL)).map_or(0, |journal| journal.len())
    }

    pub fn open_to_append(&self, name: &str) -> Result<File> {
        self.home.disk.open_to_append(&self.path(name))
    }

    pub fn take_lock(&self) -> Result<Lock> {
        let lock = self.take_lock_even_if_exported()?;
        self.require_not_exported().map(|()| lock)
    }

    /// Gives a worker whose run has just ended the moment that it needs to exit.
    pub(super) fn take_lock_even_if_exported(&self) -> Result<Lock> {
        for _ in 0..50 {
            if let Some(lock) = Lock::take(self.open_to_append("lock")?)? {
                return Ok(lock);
            }
            if self.ledger()?.outcome.is_none() {
                break;
            }
        }
        Err(self.ledger()?.busy())
    }

    pub fn has_worker(&self) -> bool {
        Lock::is_held(&self.path("lock"))
    }

    pub fn entries(&self) -> Tail<Entry> {
        Tail::new(self.path(JOURNAL))
    }

    /// The whole journal, for those who will act on it: they may not skip a line.
    pub fn ledger(&self) -> Result<Ledger> {
        self.ledger_of(|_| true)
    }

    /// The deploy and its latest run, without the memory that its records take.
    pub fn ledger_without_records(&self) -> Result<Ledger> {
        self.ledger_of(|event| matches!(event, Event::Created(_) | Event::RunStarted(_)))
    }

    fn ledger_of(&self, is_wanted: fn(&Event) -> bool) -> Result<Ledger> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let (mut tail, mut ledger, mut format) = (self.entries(), Ledger::default(), FORMAT);
        tail.each(|entry| {
            format = format.max(entry.v);
            if is_wanted(&entry.event) {
                ledger.apply(&entry);
            }
        })
        .with_context(|| format!("cannot read {}", self.path(JOURNAL).display()))?;
        let unreadable = tail
            .unreadable
            .as_ref()
            .and_then(|(_, line)| serde_json::from_str::<Versioned>(line).ok());
        let format = unreadable.map_or(format, |line| line.v.max(format));
        if format > FORMAT {
            bail!(
                "{} was written in format {format}, and this mudeck knows {FORMAT}; upgrade mudeck",
                self.id
            );
        }
        if let Some((line, _)) = tail.unreadable {
            bail!(
                "line {line} of {} is damaged; restore the file, or remove that line",
                self.path(JOURNAL).display()
            );
        }
        ledger.length = tail.offset();
        Ok(ledger)
    }

    /// What anyone may read of a revision: all of it, unless it is sealed.
    pub fn open_revision(&self, number: u32) -> Result<Revision> {
        read_json(&self.path(&format!("revisions/{number}.json")))
    }

    pub fn revision(&self, number: u32) -> Result<Revision> {
        let open = self.open_revision(number)?;
        if open.is_sealed { self.unseal(&format!("revision-{number}")) } else { Ok(open) }
    }

    pub fn save_revision(&self, number: u32, revision: &Revision) -> Result<()> {
        let path = self.path(&format!("revisions/{number}.json"));
        if !revision.is_sealed {
            return self.home.disk.write_json(&path, revision);
        }
        self.sealed_files().write(&format!("revision-{number}"), revision)?;
        let (files, parameters, from_stacks) = Default::default();
        let inputs = Inputs { parameters, from_stacks, ..revision.inputs.clone() };
        self.home.disk.write_json(&path, &Revision { files, inputs, is_sealed: true })
    }

    pub fn order(&self, run: u32) -> Result<Order> {
        let open: Order = read_json(&self.path(&format!("orders/{run}.json")))?;
        if open.is_sealed { self.unseal(&format!("order-{run}")) } else { Ok(open) }
    }

    pub fn save_order(&self, run: u32, order: &Order) -> Result<()> {
        let path = self.path(&format!("orders/{run}.json"));
        if !order.is_sealed {
            return self.home.disk.write_json(&path, order);
        }
        self.sealed_files().write(&format!("order-{run}"), order)?;
        self.home.disk.write_json(&path, &Order { is_sealed: true, ..Order::default() })
    }

    fn unseal<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let found =
            self.sealed_files().read(name).and_then(|found| found.context("a cleanup erased it"));
        found.with_context(|| format!("the basket of {0} holds secrets, and its stored copy cannot be read (`mudeck groom {0} --basket FILE` needs none)", self.id))
    }

    /// What was worked out from a journal of the present length, if it has been stored.
    pub fn cached<T: DeserializeOwned>(&self) -> Option<T> {
        let (length, value): (u64, T) = read_json(&self.path(CACHE)).ok()?;
        (length == self.journal_length()).then_some(value)
    }

    pub fn cache(&self, journal_length: u64, value: &impl Serialize) -> Result<()> {
        self.home.disk.write_json(&self.path(CACHE), &(journal_length, value))
    }

    pub fn key_path(&self, name: &str) -> PathBuf {
        self.path("keys").join(name)
    }

    /// Readable by its maker alone. The folder is the team's, so that anyone's cleanup can erase it.
    pub fn save_key(&self, name: &str, content: &[u8]) -> Result<()> {
        self.home.disk.make_folder(&self.path("keys"))?;
        Disk::PRIVATE.write(&self.key_path(name), content)
    }

    pub fn erase_keys(&self) -> Result<()> {
        let keys = self.path("keys");
        if keys.exists() {
            fs::remove_dir_all(&keys)
                .with_context(|| format!("cannot erase {}", keys.display()))?;
        }
        Ok(())
    }
}
