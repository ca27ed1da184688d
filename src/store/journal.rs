//! Appends to a deploy's journal. One write is in flight, and it carries all that has gathered.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use mudeck_model::{Entry, Event, FORMAT, Ledger, System};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::contract::{Cursor, Lease};
use crate::deploy::StoredDeploy;

/// The number of the last entry that is stored, or why no more will be.
type Stored = Result<u64, String>;
/// An entry, or why the ledger refused it.
type Queued = Result<Entry, String>;

struct State {
    ledger: Ledger,
    /// It is under the same lock, so that entries are stored in the order that they were folded.
    queue: Option<mpsc::UnboundedSender<Queued>>,
}

pub struct Journal {
    state: Mutex<State>,
    system: Arc<dyn System>,
    stored: watch::Receiver<Stored>,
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
        let (report, stored) = watch::channel(Ok(ledger.seq));
        let writer = tokio::spawn(write_batches(lease, position.end, queued, report));
        Ok(Self {
            state: Mutex::new(State { ledger, queue: Some(queue) }),
            system,
            stored,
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
        let is_answered = |stored: &Stored| stored.as_ref().map_or(true, |last| *last >= seq);
        match self.stored.clone().wait_for(is_answered).await.as_deref() {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(cause)) => Err(anyhow!("{cause}")),
            Err(_) => Err(anyhow!("the journal is closed")),
        }
    }

    /// Returns when the journal can no longer be written.
    pub async fn broken(&self) {
        self.stored.clone().wait_for(Result::is_err).await.ok();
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

async fn write_batches(
    mut lease: Box<dyn Lease>,
    mut end: Cursor,
    mut queue: mpsc::UnboundedReceiver<Queued>,
    report: watch::Sender<Stored>,
) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, usize::MAX).await > 0 {
        let entries: Result<Vec<_>, _> = batch.drain(..).collect();
        // After a failure the lease is kept, since calls may still be on their way to a cloud.
        if report.borrow().is_err() {
            continue;
        }
        let appended = match entries {
            Ok(entries) => lease.append(end, &entries).await.map_err(|error| format!("{error:#}")),
            Err(cause) => Err(cause),
        };
        end = *appended.as_ref().unwrap_or(&end);
        report.send_replace(appended.map(|end| end.seq)).ok();
    }
}
