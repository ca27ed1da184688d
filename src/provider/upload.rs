//! Reads a file in pieces for an upload. All the uploads of a run share one allowance of memory.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use md5::{Digest, Md5};
use mudeck_engine::{Context, Fault, Result};
use mudeck_model::clock::blocking;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::compile::files;

/// S3 takes parts of 5 MiB or more, and Google multiples of 256 KiB.
pub const PIECE: u64 = 8 << 20;
const ALLOWANCE: u64 = 3 * PIECE;
/// About what a request needs besides its body.
const LEAST_ROOM: u64 = 256 << 10;

struct Memory(Arc<Semaphore>);

impl Default for Memory {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ALLOWANCE as usize)))
    }
}

/// Leave to hold some bytes in memory, until it is dropped.
pub struct Room {
    _permit: OwnedSemaphorePermit,
}

async fn room(cx: &Context, bytes: u64) -> Result<Room> {
    let memory = cx.session.shared::<Memory>("uploads").0.clone();
    let permit = cx
        .unless_stopped(memory.acquire_many_owned(bytes.clamp(LEAST_ROOM, ALLOWANCE) as u32))
        .await?;
    cx.restart_timeout();
    Ok(Room { _permit: permit.map_err(|_| Fault::Stopped)? })
}

/// Waits for room to hold the whole of a file, or of a folder's zip.
pub async fn room_for(cx: &Context, path: &Path) -> Result<Room> {
    let size_of =
        |(_, file): &(String, std::path::PathBuf)| file.metadata().map_or(0, |it| it.len());
    room(cx, blocking(|| files::walk(path))?.iter().map(size_of).sum()).await
}

pub struct Piece {
    pub bytes: Bytes,
    /// Where in the file it begins.
    pub offset: u64,
    _room: Room,
}

/// A file that must still be what was planned.
pub struct PlannedFile<'a> {
    cx: &'a Context,
    path: &'a str,
    md5: &'a str,
    pub size: u64,
    /// None once the last piece has been read.
    next_offset: Option<u64>,
    digest: Md5,
}

impl<'a> PlannedFile<'a> {
    pub fn new(cx: &'a Context, path: &'a str, md5: &'a str) -> Result<Self> {
        let size = files::size(path.as_ref())?;
        Ok(Self { cx, path, md5, size, next_offset: Some(0), digest: Md5::new() })
    }

    pub fn is_one_piece(&self) -> bool {
        self.size <= PIECE
    }

    /// The last piece of a file that has changed is never given, so its upload never completes.
    pub async fn next(&mut self) -> Result<Option<Piece>> {
        let Some(offset) = self.next_offset else { return Ok(None) };
        let (path, length) = (self.path, PIECE.min(self.size - offset));
        let room = room(self.cx, length).await?;
        let mut bytes = vec![0; length as usize];
        blocking(|| {
            File::open(path)?.read_exact_at(&mut bytes, offset)?;
            self.digest.update(&bytes);
            std::io::Result::Ok(())
        })
        .map_err(|error| Fault::Failed(format!("cannot read {path}: {error}")))?;
        self.next_offset = Some(offset + length).filter(|end| *end < self.size);
        if self.next_offset.is_none() && hex::encode(self.digest.finalize_reset()) != self.md5 {
            return Err(Fault::Failed(format!("{path} has changed since the plan; groom again")));
        }
        if !self.is_one_piece() {
            self.cx.report(format!("uploading: {} of {} MiB", offset >> 20, self.size >> 20));
        }
        Ok(Some(Piece { bytes: bytes.into(), offset, _room: room }))
    }
}
