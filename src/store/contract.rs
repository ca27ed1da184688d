//! What a store must do. Everything else in this crate is built on these calls, so a new store
//! brings no logic of its own about journals, orders or secrets.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::ControlFlow;

use anyhow::Result;
use async_trait::async_trait;
use mudeck_model::{Address, DeployId, Entry};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::cipher::Cipher;
use crate::remote::Remote;

/// In a deploy's folder, its summary with the size of the journal that it is true of.
pub(crate) const SUMMARY: &str = "listing.json";
/// In a deploy's folder, the mark that it may no longer be changed here.
pub(crate) const EXPORTED: &str = "exported";

/// A place in a journal, between two entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    /// The number of the last entry before it.
    pub seq: u64,
    /// The store's own shortcut to that place, in the unit of `Store::journal_size`. With zero,
    /// the store finds the place by `seq`.
    pub offset: u64,
    /// How many lines come before it, for messages about damage.
    pub line: u64,
}

impl Cursor {
    pub const START: Self = Self::after(0);

    pub const fn after(seq: u64) -> Self {
        Self { seq, offset: 0, line: 0 }
    }
}

/// One line of a journal.
pub enum Line {
    Entry(Entry),
    /// It is damaged, or of a newer format, which it then names.
    Unreadable {
        format: Option<u32>,
    },
}

impl Line {
    pub(crate) fn parse(line: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        serde_json::from_slice(line).map(Self::Entry).unwrap_or_else(|_| {
            let format = serde_json::from_slice::<Versioned>(line).ok().map(|line| line.v);
            Self::Unreadable { format }
        })
    }
}

/// Adds a line of JSON for each entry.
pub(crate) fn write_lines(bytes: &mut Vec<u8>, entries: &[Entry]) -> Result<()> {
    for entry in entries {
        serde_json::to_writer(&mut *bytes, entry)?;
        bytes.push(b'\n');
    }
    Ok(())
}

/// Takes a line, and the cursor just after it.
pub type Visitor<'a> = dyn FnMut(Line, Cursor) -> ControlFlow<()> + Send + 'a;

/// Who may read a document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readers {
    /// Everyone who shares the store.
    Team,
    /// Only its writer, as far as the store can arrange that.
    Writer,
}

/// What a viewer may ask of a worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    Pause,
    /// Says that the pause which follows is only to change workers.
    HandOver,
    Cancel,
    /// The failed rows of one resource, or all.
    Retry(Option<String>),
    /// For a worker that is about to start: this row is not to be tried again, and failed so.
    StillFailed(Address, String),
}

/// Holds a named lock until it is dropped.
pub type Guard = Box<dyn Send + Sync>;

/// The right to write one deploy's journal. It ends when it is dropped, or when its holder dies.
#[async_trait]
pub trait Lease: Send + Sync {
    /// Stores these entries straight after `end`, and returns the new end once they would survive
    /// a crash. A torn line after `end` is discarded.
    ///
    /// It fails if the entries may not be stored, or if the lease has passed to another. The
    /// holder must then append nothing more, and send nothing more to a cloud.
    async fn append(&mut self, end: Cursor, entries: &[Entry]) -> Result<Cursor>;

    /// An open file by which a child process keeps the lease, with no gap in between. A store
    /// that has no such thing ends the lease, and the child takes its own.
    fn into_file(self: Box<Self>) -> Option<File>;

    /// Returns once it is worth appending what has gathered. Where an append is slow, that is not
    /// at once, since entries come in bursts.
    async fn gather(&self) {}

    /// Ends the lease, and returns once others can take it.
    async fn release(self: Box<Self>) {}
}

/// Keeps journals, and documents by key. A key is a path such as `deploys/ID/orders/1.json`.
#[async_trait]
pub trait Store: Send + Sync {
    /// Where a key is, in words that the operator can use to find it.
    fn locate(&self, key: &str) -> String;

    /// Where the store itself is, as the operator would name it.
    fn location(&self) -> String {
        self.locate("").trim_end_matches('/').to_owned()
    }

    /// Who owns the deploys made here, if that is settled. It never writes or waits.
    fn known_owner(&self) -> Option<String>;

    /// The same, settling it as `proposed` if need be. All who race get one answer.
    async fn claim_owner(&self, proposed: &str) -> Result<String>;

    /// None for a store that only this machine can use.
    fn remote(&self) -> Option<&dyn Remote> {
        None
    }

    /// The cipher for the secrets that this caller stores under a key, such as `deploys/ID`.
    async fn cipher(&self, scope: &str) -> Result<Cipher>;

    /// The deploys that have a journal, in order of id.
    async fn deploy_ids(&self) -> Result<Vec<DeployId>>;

    /// A cheap number that changes whenever the journal does. It is zero if there is no journal,
    /// and equals the `offset` of the cursor at its end unless its last line is torn.
    async fn journal_size(&self, id: &DeployId) -> Result<u64>;

    /// Each deploy that has a journal, with what `keep_summary` was given for the journal as it
    /// now is. An exported deploy has none.
    async fn summaries(&self) -> Result<BTreeMap<DeployId, Option<Json>>> {
        let mut all = BTreeMap::new();
        for id in self.deploy_ids().await? {
            all.insert(id.clone(), self.summary(&id).await?);
        }
        Ok(all)
    }

    /// The same for one deploy.
    async fn summary(&self, id: &DeployId) -> Result<Option<Json>> {
        let stored = self.get(&format!("deploys/{id}/{SUMMARY}")).await.ok().flatten();
        let Some(Ok((size, summary))) = stored.map(|it| serde_json::from_slice::<(u64, _)>(&it))
        else {
            return Ok(None);
        };
        let is_exported = self.get(&format!("deploys/{id}/{EXPORTED}")).await?.is_some();
        Ok((size == self.journal_size(id).await? && !is_exported).then_some(summary))
    }

    /// Keeps what was worked out from a journal of this size. The caller has the lease.
    async fn keep_summary(&self, id: &DeployId, journal_size: u64, summary: Json) -> Result<()> {
        let content = serde_json::to_vec(&(journal_size, summary))?;
        self.put(&format!("deploys/{id}/{SUMMARY}"), content, Readers::Team).await
    }

    /// For each deploy, a word that changes when a worker has been at it. Asking is cheap.
    async fn change_marks(&self) -> Result<BTreeMap<DeployId, String>> {
        let mut marks = BTreeMap::new();
        for id in self.deploy_ids().await? {
            marks.insert(id.clone(), self.journal_size(&id).await?.to_string());
        }
        Ok(marks)
    }

    /// Visits, in order, the lines after `from`, until the visitor breaks or there are no more.
    /// A line that is still being written is not visited. A missing journal has no lines.
    async fn read_journal(
        &self,
        id: &DeployId,
        from: Cursor,
        visit: &mut Visitor<'_>,
    ) -> Result<()>;

    /// Takes the deploy's lease, or returns None if a living holder has it.
    async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>>;

    /// Takes up a lease from the file that `Lease::into_file` gave.
    async fn inherit_lease(&self, _id: &DeployId, _file: File) -> Result<Option<Box<dyn Lease>>> {
        Ok(None)
    }

    /// Whether a living holder has the lease. Asking never disturbs that holder.
    async fn is_leased(&self, id: &DeployId) -> Result<bool>;

    /// Adds a signal for the deploy's worker. Only those who may write the store can.
    async fn send_signal(&self, id: &DeployId, signal: &Signal) -> Result<()>;

    /// Every signal sent since `clear_signals`, oldest first.
    async fn signals(&self, id: &DeployId) -> Result<Vec<Signal>>;

    /// Forgets the signals, which were meant for an earlier worker. The caller has the lease.
    async fn clear_signals(&self, id: &DeployId) -> Result<()>;

    /// A document's content, or None if there is none.
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>>;

    /// Says that a document will soon be wanted. The next `get` may then give it as it is now.
    fn read_ahead(&self, _key: &str) {}

    /// Stores a document whole or not at all, after a crash too.
    async fn put(&self, key: &str, content: Vec<u8>, readers: Readers) -> Result<()>;

    /// Stores a document only if it is still as it was seen, and returns whether it was.
    async fn swap(&self, key: &str, seen: Option<&[u8]>, content: Vec<u8>) -> Result<bool> {
        let _lock = self.lock("swap").await?;
        if self.get(key).await?.as_deref() != seen {
            return Ok(false);
        }
        self.put(key, content, Readers::Team).await.map(|()| true)
    }

    /// The names of the documents directly under a key, in order. It reads none of them.
    async fn list(&self, key: &str) -> Result<Vec<String>>;

    /// Erases a document, or all that is under a key. It succeeds if there is nothing.
    async fn erase(&self, key: &str) -> Result<()>;

    /// Waits until nobody else who uses this store holds the named lock, and takes it.
    async fn lock(&self, name: &str) -> Result<Guard>;
}
