//! A store that lasts as long as the process, for tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use mudeck_model::{DeployId, Entry};
use parking_lot::Mutex;

use crate::cipher::Cipher;
use crate::contract::{Cursor, EXPORTED, Guard, Lease, Line, Readers, Signal, Store, Visitor};
use crate::deploy::IMPORTED;
use crate::vault::SEALED;

#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    owner: Option<String>,
    journals: BTreeMap<DeployId, Vec<Entry>>,
    documents: BTreeMap<String, Vec<u8>>,
    signals: BTreeMap<DeployId, Vec<Signal>>,
    leased: BTreeSet<DeployId>,
    locks: BTreeMap<String, Arc<tokio::sync::Mutex<()>>>,
}

struct MemoryLease {
    store: MemoryStore,
    id: DeployId,
}

impl MemoryStore {
    /// Makes this store hold what another holds now, as restoring a backup does.
    pub fn restore_from(&self, other: &Self) {
        let (mut own, other) = (self.0.lock(), other.0.lock());
        own.owner.clone_from(&other.owner);
        own.journals.clone_from(&other.journals);
        own.documents.clone_from(&other.documents);
    }

    /// Every document that is not encrypted and every journal, as somebody who reads them would
    /// see them.
    pub fn plain_text(&self) -> String {
        let contents = self.0.lock();
        let plain = contents.documents.iter().filter(|(key, _)| !key.ends_with(SEALED));
        let journals = serde_json::to_string(&contents.journals).unwrap_or_default();
        plain.fold(journals, |text, (_, content)| text + &String::from_utf8_lossy(content))
    }

    /// Marks a deploy as exported, and returns a store that holds only what it has now.
    pub fn export(&self, id: &DeployId) -> Self {
        let file = Self::default();
        file.copy_deploy(self, id);
        self.0.lock().documents.insert(format!("deploys/{id}/{EXPORTED}"), Vec::new());
        file
    }

    /// Takes a deploy from what `export` returned, in place of its own.
    pub fn import(&self, file: &Self, id: &DeployId, import_id: &str) {
        self.copy_deploy(file, id);
        self.0.lock().documents.insert(format!("deploys/{id}/{IMPORTED}"), import_id.into());
    }

    fn copy_deploy(&self, from: &Self, id: &DeployId) {
        let (mut own, from, prefix) = (self.0.lock(), from.0.lock(), format!("deploys/{id}/"));
        own.journals.insert(id.clone(), from.journals.get(id).cloned().unwrap_or_default());
        own.documents.retain(|key, _| !key.starts_with(&prefix));
        let is_copied = |key: &str| key.starts_with(&prefix) && !key.ends_with(EXPORTED);
        let documents = from.documents.iter().filter(|(key, _)| is_copied(key));
        own.documents.extend(documents.map(|(key, content)| (key.clone(), content.clone())));
    }

    /// How many bytes the same contents would take as files.
    pub fn bytes(&self) -> usize {
        let contents = self.0.lock();
        let line = |entry| serde_json::to_vec(entry).map_or(0, |line| line.len() + 1);
        let journals: usize = contents.journals.values().flatten().map(line).sum();
        journals + contents.documents.values().map(Vec::len).sum::<usize>()
    }
}

fn cursor_after(entry: &Entry, count: usize) -> Cursor {
    Cursor { seq: entry.seq, offset: count as u64, line: count as u64 }
}

#[async_trait]
impl Lease for MemoryLease {
    async fn append(&mut self, end: Cursor, entries: &[Entry]) -> Result<Cursor> {
        let mut contents = self.store.0.lock();
        let journal = contents.journals.entry(self.id.clone()).or_default();
        ensure!(journal.len() as u64 == end.offset, "another has written to {}", self.id);
        journal.extend_from_slice(entries);
        Ok(journal.last().map_or(end, |last| cursor_after(last, journal.len())))
    }

    fn into_file(self: Box<Self>) -> Option<File> {
        None
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        self.store.0.lock().leased.remove(&self.id);
    }
}

#[async_trait]
impl Store for MemoryStore {
    fn locate(&self, key: &str) -> String {
        format!("memory:{key}")
    }

    fn known_owner(&self) -> Option<String> {
        self.0.lock().owner.clone()
    }

    async fn claim_owner(&self, proposed: &str) -> Result<String> {
        Ok(self.0.lock().owner.get_or_insert_with(|| proposed.to_owned()).clone())
    }

    async fn cipher(&self, _: &str) -> Result<Cipher> {
        Cipher::with_key("a key for what never leaves this process", "the store's own")
    }

    async fn deploy_ids(&self) -> Result<Vec<DeployId>> {
        Ok(self.0.lock().journals.keys().cloned().collect())
    }

    async fn journal_size(&self, id: &DeployId) -> Result<u64> {
        Ok(self.0.lock().journals.get(id).map_or(0, Vec::len) as u64)
    }

    async fn read_journal(
        &self,
        id: &DeployId,
        from: Cursor,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let contents = self.0.lock();
        let journal = contents.journals.get(id).map_or(&[][..], Vec::as_slice);
        let first = journal.partition_point(|entry| entry.seq <= from.seq);
        for (index, entry) in journal.iter().enumerate().skip(first) {
            if visit(Line::Entry(entry.clone()), cursor_after(entry, index + 1)).is_break() {
                break;
            }
        }
        Ok(())
    }

    async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>> {
        if !self.0.lock().leased.insert(id.clone()) {
            return Ok(None);
        }
        Ok(Some(Box::new(MemoryLease { store: self.clone(), id: id.clone() })))
    }

    async fn is_leased(&self, id: &DeployId) -> Result<bool> {
        Ok(self.0.lock().leased.contains(id))
    }

    async fn send_signal(&self, id: &DeployId, signal: &Signal) -> Result<()> {
        self.0.lock().signals.entry(id.clone()).or_default().push(signal.clone());
        Ok(())
    }

    async fn signals(&self, id: &DeployId) -> Result<Vec<Signal>> {
        Ok(self.0.lock().signals.get(id).cloned().unwrap_or_default())
    }

    async fn clear_signals(&self, id: &DeployId) -> Result<()> {
        self.0.lock().signals.remove(id);
        Ok(())
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.lock().documents.get(key).cloned())
    }

    async fn put(&self, key: &str, content: Vec<u8>, _: Readers) -> Result<()> {
        self.0.lock().documents.insert(key.to_owned(), content);
        Ok(())
    }

    async fn list(&self, key: &str) -> Result<Vec<String>> {
        let (contents, prefix) = (self.0.lock(), format!("{key}/"));
        let names = contents.documents.keys().filter_map(|other| other.strip_prefix(&prefix));
        Ok(names.filter(|name| !name.contains('/')).map(str::to_owned).collect())
    }

    async fn erase(&self, key: &str) -> Result<()> {
        let prefix = format!("{key}/");
        self.0.lock().documents.retain(|other, _| other != key && !other.starts_with(&prefix));
        Ok(())
    }

    async fn lock(&self, name: &str) -> Result<Guard> {
        let lock = self.0.lock().locks.entry(name.to_owned()).or_default().clone();
        Ok(Box::new(lock.lock_owned().await))
    }
}
