//! Keeps up with a journal that another process is writing.

use anyhow::{Context, Result};

use super::fold::Status;
use mudeck_model::Entry;
use mudeck_store::{DeployFolder, Tail};

pub struct Follower {
    pub folder: DeployFolder,
    tail: Tail<Entry>,
}

impl Follower {
    pub fn new(folder: DeployFolder) -> Self {
        Self { tail: folder.entries(), folder }
    }

    pub fn has_news(&self) -> bool {
        self.folder.journal_length() != self.tail.offset()
    }

    /// Takes the new entries, and returns whether a worker is alive.
    pub fn poll(&mut self, take: impl FnMut(Entry)) -> Result<bool> {
        // Looking on both sides of the read, a worker that comes or goes is never taken for dead.
        let had_worker = self.folder.has_worker();
        self.tail
            .each(take)
            .with_context(|| format!("cannot read the journal of {}", self.folder.id))?;
        Ok(had_worker || self.folder.has_worker())
    }

    pub fn status(&mut self) -> Result<Status> {
        self.status_noting(|_, _| {})
    }

    /// Folds the whole journal, showing `note` each entry and the status from just before it.
    pub fn status_noting(&mut self, mut note: impl FnMut(&Status, &Entry)) -> Result<Status> {
        let mut status = Status::default();
        status.has_worker = self.poll(|entry| {
            note(&status, &entry);
            status.apply(entry);
        })?;
        status.ledger.length = self.tail.offset();
        if status.id().is_empty() {
            status.ledger.deploy.id.clone_from(&self.folder.id);
        }
        if let Some((line, _)) = &self.tail.unreadable {
            status.closing = format!(
                "line {line} of its journal is damaged or from a newer mudeck, so this may be out of date"
            );
        }
        Ok(status)
    }
}
