//! Keeps up with a journal that another process is writing.

use std::path::PathBuf;

use anyhow::Result;
use mudeck_model::{DeployId, Entry, Event};
use mudeck_store::{Damage, JournalReader, StoredDeploy, Unreachable};

use super::fold::Status;
use crate::Backend;

const CHECKPOINT: &str = "status";
/// The checkpoint stays at least this many entries behind, so that viewers have recent events.
const RECENT_ENTRIES: u64 = 5000;

pub struct Follower {
    reader: JournalReader,
    folder: PathBuf,
}

impl Follower {
    /// A follower that has yet to read, and the status that it starts from. That is from before
    /// the start of the latest run.
    pub async fn new(backend: &Backend, id: &DeployId) -> (Self, Status) {
        let stored = backend.stored(id);
        let checkpoint = stored.checkpoint::<Status>(CHECKPOINT).await;
        let (position, status) =
            checkpoint.map(|each| (each.position, each.fold)).unwrap_or_default();
        let mut status = status.knowing(backend.catalogue);
        status.ledger.deploy.id = id.clone();
        let folder = backend.access.home.deploy(id).path("");
        (Self { reader: JournalReader::resume(stored, position), folder }, status)
    }

    /// A follower that has caught up, and the present status.
    pub async fn open(backend: &Backend, id: &DeployId) -> Result<(Self, Status)> {
        let (mut follower, mut status) = Self::new(backend, id).await;
        follower.update(&mut status, |_, _| {}).await?;
        Ok((follower, status))
    }

    pub fn deploy(&self) -> &StoredDeploy {
        &self.reader.deploy
    }

    /// The size of the journal that has been read.
    pub fn size_read(&self) -> u64 {
        self.reader.position().end.offset
    }

    /// Takes the new entries, and returns whether a worker is alive.
    pub async fn poll(&mut self, take: impl FnMut(Entry) + Send) -> Result<bool> {
        // Looking on both sides of the read, a worker that comes or goes is never taken for dead.
        let had_worker = self.deploy().has_worker().await?;
        self.reader.read(take).await?;
        Ok(had_worker || self.deploy().has_worker().await?)
    }

    /// Folds the new entries in, showing `note` each one with the status from just before it.
    pub async fn update(
        &mut self,
        status: &mut Status,
        mut note: impl FnMut(&Status, &Entry) + Send,
    ) -> Result<()> {
        let fold = |entry| {
            note(status, &entry);
            status.apply(entry);
        };
        status.has_worker = self.poll(fold).await?;
        if status.has_worker && status.ledger.outcome.is_none() {
            status.closing.clear();
        }
        let damage = self.reader.damage.map(|damage| match damage {
            Damage::Line(line) => format!("line {line} of its journal is damaged"),
            Damage::NewerFormat(_) => "its journal is from a newer mudeck".to_owned(),
        });
        let warning = damage.map(|damage| format!("{damage}, so this may be out of date"));
        if let Some(warning) =
            warning.or(status.journal_warning()).or_else(|| self.why_interrupted(status))
        {
            status.closing = warning;
        }
        Ok(())
    }

    /// The same as `update`, for those who wait for a run: it outlasts an outage of the store.
    pub async fn update_patiently(
        &mut self,
        backend: &Backend,
        status: &mut Status,
        mut note: impl FnMut(&Status, &Entry) + Send,
    ) -> Result<()> {
        let mut waiting = None;
        loop {
            match self.update(status, &mut note).await {
                Err(error) if error.is::<Unreachable>() && waiting.is_none() => {
                    let cause = error.root_cause();
                    waiting.insert(backend.waiting()).say(&format!(
                        "{cause}; still trying. A run that cannot reach it holds until it can."
                    ));
                }
                Err(error) if error.is::<Unreachable>() => {}
                ended => return ended,
            }
        }
    }

    /// A worker that cannot write its journal cannot store why.
    fn why_interrupted(&self, status: &Status) -> Option<String> {
        if status.has_worker || status.ledger.outcome.is_some() || status.ledger.seq == 0 {
            return None;
        }
        match self.deploy().store.remote() {
            Some(_) => Some(format!(
                "the worker that {} started is silent; if it is only frozen or cut off from the \
                 store, it goes on by itself unless somebody takes over",
                status.ledger.run.operator()
            )),
            None => self.full_disk(),
        }
    }

    fn full_disk(&self) -> Option<String> {
        const LITTLE_ROOM: u128 = 64 << 10;
        let disk = nix::sys::statvfs::statvfs(&self.folder).ok().filter(|it| it.blocks() > 0)?;
        let room = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
        let folder = self.folder.display();
        (room < LITTLE_ROOM)
            .then(|| format!("the disk that holds {folder} is full; make room on it, then resume"))
    }
}

impl Status {
    pub async fn read(backend: &Backend, id: &DeployId) -> Result<Self> {
        Ok(Follower::open(backend, id).await?.1)
    }
}

/// Moves the checkpoint up to the start of a run that is far enough back, if there is one. Returns
/// a follower that has caught up, and the present status.
pub(super) async fn advance_checkpoint(
    backend: &Backend,
    id: &DeployId,
) -> Result<(Follower, Status)> {
    let (mut follower, mut status) = Follower::new(backend, id).await;
    let (first, mut run_starts) = (status.ledger.seq, Vec::new());
    let note_start = |before: &Status, entry: &Entry| {
        if matches!(entry.event, Event::RunStarted(_)) {
            run_starts.push(before.ledger.seq);
        }
    };
    follower.update(&mut status, note_start).await?;
    let worthwhile = first + RECENT_ENTRIES..=status.ledger.seq.saturating_sub(RECENT_ENTRIES);
    let boundary = run_starts.into_iter().rfind(|seq| worthwhile.contains(seq));
    if let Some(last) = boundary.filter(|_| follower.reader.damage.is_none()) {
        let (Follower { mut reader, .. }, mut earlier) = Follower::new(backend, id).await;
        reader.read_up_to(last, |entry| earlier.apply(entry)).await?;
        reader.deploy.save_checkpoint(CHECKPOINT, reader.position(), &earlier).await;
    }
    Ok((follower, status))
}
