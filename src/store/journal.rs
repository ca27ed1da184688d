//! Appends to a deploy's journal. One thread writes, and syncs whatever has gathered in one go.

use std::fs::File;
use std::io::Write;
use std::sync::mpsc;

use anyhow::Result;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::watch;

use super::folder::{DeployFolder, JOURNAL};
use super::ledger::Ledger;
use super::lock::Lock;
use crate::model::{Entry, Event, FORMAT};

/// The last entry that is on disk, or why no more will be.
type Synced = Result<u64, String>;

pub struct Journal {
    /// Together, so that entries reach the disk in the order in which they were folded.
    state: Mutex<(Ledger, mpsc::Sender<Entry>)>,
    synced: watch::Receiver<Synced>,
    _lock: Lock,
}

impl Journal {
    pub fn open(folder: &DeployFolder, lock: Lock) -> Result<Self> {
        let ledger = folder.ledger()?;
        let file = folder.open_to_append(JOURNAL)?;
        // The last writer may have died in the middle of a line.
        file.set_len(ledger.length)?;
        let (entries, queue) = mpsc::channel();
        let (report, synced) = watch::channel(Ok(ledger.seq));
        let path = folder.path(JOURNAL).display().to_string();
        std::thread::spawn(move || write_batches(file, &path, &queue, &report));
        Ok(Self { state: Mutex::new((ledger, entries)), synced, _lock: lock })
    }

    pub fn ledger(&self) -> MappedMutexGuard<'_, Ledger> {
        MutexGuard::map(self.state.lock(), |(ledger, _)| ledger)
    }

    /// Queues an event. The next `commit` covers it too.
    pub fn append(&self, event: Event) -> u64 {
        let (ledger, entries) = &mut *self.state.lock();
        let entry = Entry { v: FORMAT, seq: ledger.seq + 1, at: chrono::Utc::now(), event };
        ledger.apply(&entry);
        // If the writer has stopped, `commit` says why.
        entries.send(entry).ok();
        ledger.seq
    }

    /// Returns once the event is on disk.
    pub async fn commit(&self, event: Event) -> Result<(), String> {
        let seq = self.append(event);
        let mut synced = self.synced.clone();
        let reached =
            synced.wait_for(|synced| synced.as_ref().map_or(true, |last| *last >= seq)).await;
        reached.map_err(|_| "the journal's writer has stopped".to_owned())?.clone().map(drop)
    }

    /// Returns when the journal can no longer be written.
    pub async fn broken(&self) {
        self.synced.clone().wait_for(Result::is_err).await.ok();
    }
}

fn write_batches(
    mut file: File,
    path: &str,
    queue: &mpsc::Receiver<Entry>,
    report: &watch::Sender<Synced>,
) {
    while let Ok(first) = queue.recv() {
        let write = || {
            let (mut bytes, mut last) = (Vec::new(), 0);
            for entry in std::iter::once(first).chain(queue.try_iter()) {
                serde_json::to_writer(&mut bytes, &entry)?;
                bytes.push(b'\n');
                last = entry.seq;
            }
            file.write_all(&bytes)?;
            file.sync_data().map(|()| last)
        };
        let synced = write().map_err(|error| {
            format!("cannot write {path}: {error}; make room on the disk, then resume")
        });
        let failed = synced.is_err();
        report.send_replace(synced).ok();
        if failed {
            return;
        }
    }
}
