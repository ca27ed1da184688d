//! The lease of a deploy, as the journal's writer uses it.

use std::fs::File;
use std::io::{Seek, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use mudeck_model::{DeployId, Entry};

use super::segments::Segments;
use super::tenure::Tenure;
use crate::contract::{Cursor, Lease};

const GATHERING: Duration = Duration::from_millis(1);

pub struct JournalLease {
    pub id: DeployId,
    pub tenure: Tenure,
    pub segments: Arc<Segments>,
}

#[async_trait]
impl Lease for JournalLease {
    async fn append(&mut self, end: Cursor, entries: &[Entry]) -> Result<Cursor> {
        let (Some(last), shared) = (entries.last(), &self.tenure.0) else { return Ok(end) };
        let (slot, record) = (end.offset + 1, {
            let record = &mut shared.holding.lock().record;
            record.summary = None;
            record.clone()
        });
        if !self.segments.create(&self.id, slot, &record, entries).await? {
            bail!("{}", shared.lose());
        }
        shared.holding.lock().record.segments = slot;
        Ok(Cursor { seq: last.seq, offset: slot, line: end.line + entries.len() as u64 })
    }

    fn into_file(self: Box<Self>) -> Option<File> {
        let mut file = tempfile::tempfile().ok()?;
        let holding = serde_json::to_vec(&self.tenure.bequeath()).ok()?;
        file.write_all(&holding).and_then(|()| file.rewind()).ok().map(|()| file)
    }

    async fn gather(&self) {
        tokio::time::sleep(GATHERING).await;
    }

    async fn release(self: Box<Self>) {
        self.tenure.release().await;
    }
}
