//! A journal as a file of JSON lines, and the lease that is a lock on a file beside it.

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use mudeck_model::Entry;
use mudeck_model::clock::blocking;

use super::deploy_folder::DeployFolder;
use super::lines::each_line;
use super::lock::Lock;
use crate::contract::{Cursor, Lease, Line, Visitor, write_lines};
use crate::deploy::JOURNAL;

pub fn read(path: &Path, from: Cursor, visit: &mut Visitor<'_>) -> io::Result<()> {
    let (mut end, mut is_seeking) = (from, from.offset == 0 && from.seq > 0);
    each_line(path, from.offset, |bytes| {
        let line = Line::parse(bytes);
        end.offset += bytes.len() as u64;
        end.line += 1;
        if let Line::Entry(entry) = &line {
            end.seq = entry.seq;
            is_seeking &= entry.seq <= from.seq;
        }
        if is_seeking { ControlFlow::Continue(()) } else { visit(line, end) }
    })
}

pub struct FileLease {
    folder: DeployFolder,
    lock: Lock,
    journal: Option<File>,
}

impl FileLease {
    pub fn new(folder: DeployFolder, lock: Lock) -> Self {
        Self { folder, lock, journal: None }
    }

    fn write(&mut self, end: Cursor, bytes: &[u8]) -> Result<()> {
        let journal = match &mut self.journal {
            Some(journal) => journal,
            None => {
                let journal = self.journal.insert(self.folder.open_to_append(JOURNAL)?);
                // The last writer may have died in the middle of a line.
                journal.set_len(end.offset)?;
                journal
            }
        };
        journal.write_all(bytes).and_then(|()| journal.sync_data()).map_err(|error| {
            let path = self.folder.path(JOURNAL);
            anyhow!("cannot write {}: {error}; make room on the disk, then resume", path.display())
        })
    }
}

#[async_trait]
impl Lease for FileLease {
    async fn append(&mut self, end: Cursor, entries: &[Entry]) -> Result<Cursor> {
        let mut bytes = Vec::new();
        write_lines(&mut bytes, entries)?;
        blocking(|| self.write(end, &bytes))?;
        Ok(Cursor {
            seq: entries.last().map_or(end.seq, |last| last.seq),
            offset: end.offset + bytes.len() as u64,
            line: end.line + entries.len() as u64,
        })
    }

    fn into_file(self: Box<Self>) -> Option<File> {
        Some(self.lock.0)
    }
}
