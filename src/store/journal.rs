//! Appends to a deploy's journal. One write is in flight, and it carries all that has gathered.

use std::sync::Arc;

use anyhow::{Result, bail};
use mudeck_model::{Entry, Event, FORMAT, Ledger, System};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::{Notify, mpsc};
use tokio_util::task::AbortOnDropHandle;

use crate::contract::{Cursor, Lease};
use crate::deploy::StoredDeploy;

/// An entry, or why the ledger refused it.
type Queued = Result<Entry, String>;

struct State {
    ledger: Ledger,
    /// It is under the same lock, so that entries are stored in the order that they were folded.
    queue: Option<mpsc::UnboundedSender<Queued>>,
}

/// How far the writer has got. A `watch` channel would do, but it wakes its readers in a random
/// order, and the same seed must give the same run.
#[derive(Default)]
struct Progress {
    stored: Mutex<Stored>,
    changed: Notify,
}

#[derive(Default)]
struct Stored {
    /// The number of the last entry that is stored.
    last: u64,
    /// Why no more will be.
    failure: Option<String>,
    is_closed: bool,
}

/// The writer's end of `Progress`. However the writer ends, those who wait are told.
struct Reporter(Arc<Progress>);

pub struct Journal {
    state: Mutex<State>,
    system: Arc<dyn System>,
    progress: Arc<Progress>,
    /// It holds the lease.
    writer: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Journal {
    pub async fn open(
        deploy: &StoredDeploy,
        lease: Box<dyn Lease>,
        system: Arc<dyn System>,
    ) -> Result<Self> {
        let (ledger, position) = deploy.ledger_with_position().await?;
        let (queue, queued) = mpsc::unbounded_channel();
        let progress = Arc::new(Progress::default());
        let reporter = Reporter(progress.clone());
        let writer = tokio::spawn(write_batches(lease, position.end, queued, reporter));
        Ok(Self {
            state: Mutex::new(State { ledger, queue: Some(queue) }),
            system,
            progress,
            writer: Mutex::new(Some(AbortOnDropHandle::new(writer))),
        })
    }

    /// With every event that has been appended, whether or not it is stored yet.
    pub fn ledger(&self) -> MappedMutexGuard<'_, Ledger> {
        MutexGuard::map(self.state.lock(), |state| &mut state.ledger)
    }

    /// Queues an event, and returns its number. The next `commit` covers it too.
    pub fn append(&self, event: Event) -> u64 {
        let State { ledger, queue } = &mut *self.state.lock();
        let seq = ledger.seq + event.span();
        let entry = Entry { v: FORMAT, seq, at: self.system.now(), event };
        let accepted = ledger.accept(&entry).map(|()| entry);
        let queued = accepted.map_err(|cause| format!("mudeck hit a bug in its journal: {cause}"));
        if let Some(queue) = queue {
            // If the writer has stopped, `commit` says why.
            queue.send(queued).ok();
        }
        seq
    }

    /// Returns once the event, and all before it, would survive a crash.
    pub async fn commit(&self, event: Event) -> Result<()> {
        let seq = self.append(event);
        self.progress.wait_for(seq).await
    }

    /// Returns when the journal can no longer be written.
    pub async fn broken(&self) {
        self.progress.wait_for(u64::MAX).await.ok();
    }

    /// Stores what is queued, and ends the lease. Dropping a journal does only the second.
    pub async fn close(&self) {
        self.state.lock().queue = None;
        let writer = self.writer.lock().take();
        if let Some(writer) = writer {
            writer.await.ok();
        }
    }
}

impl Progress {
    /// Returns once the entry is stored. It fails if any append has failed, even a later one.
    async fn wait_for(&self, seq: u64) -> Result<()> {
        loop {
            // It hears every `notify_waiters` from when it is made, so no change is missed.
            let changed = self.changed.notified();
            match &*self.stored.lock() {
                Stored { failure: Some(cause), .. } => bail!("{cause}"),
                Stored { last, .. } if *last >= seq => return Ok(()),
                Stored { is_closed: true, .. } => bail!("the journal is closed"),
                Stored { .. } => {}
            }
            changed.await;
        }
    }
}

impl Reporter {
    fn report(&self, change: impl FnOnce(&mut Stored)) {
        change(&mut self.0.stored.lock());
        self.0.changed.notify_waiters();
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.report(|stored| stored.is_closed = true);
    }
}

async fn write_batches(
    mut lease: Box<dyn Lease>,
    mut end: Cursor,
    mut queue: mpsc::UnboundedReceiver<Queued>,
    reporter: Reporter,
) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, usize::MAX).await > 0 {
        lease.gather().await;
        batch.extend(std::iter::from_fn(|| queue.try_recv().ok()));
        let entries: Result<Vec<_>, _> = batch.drain(..).collect();
        // After a failure the lease is kept, since calls may still be on their way to a cloud.
        if reporter.0.stored.lock().failure.is_some() {
            continue;
        }
        let appended = match entries {
            Ok(entries) => lease.append(end, &entries).await.map_err(|error| format!("{error:#}")),
            Err(cause) => Err(cause),
        };
        end = *appended.as_ref().unwrap_or(&end);
        reporter.report(|stored| (stored.last, stored.failure) = (end.seq, appended.err()));
    }
    lease.release().await;
}
