//! One read, such as a listing, that serves every step which is waiting for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::context::Context;
use crate::fault::Result;

/// Steps that move together ask within this time of each other.
const GAP: Duration = Duration::from_millis(5);
const MOST_GAPS: u32 = 10;

/// Reads are numbered, since two instants can be equal.
struct Listing<T> {
    asked: AtomicU64,
    started: AtomicU64,
    latest: tokio::sync::Mutex<Option<(u64, Result<Arc<T>>)>>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        let (asked, started, latest) = Default::default();
        Self { asked, started, latest }
    }
}

impl Context {
    /// In a run the answer is always from a read that began after the question. In a plan, one
    /// read serves all.
    pub async fn shared_read<T, Read>(&self, key: &str, read: Read) -> Result<Arc<T>>
    where
        T: Send + Sync + 'static,
        Read: Future<Output = Result<T>>,
    {
        let listing = self.session.shared::<Listing<T>>(&format!("{:?} {key}", self.site));
        let is_run = self.session.journal.is_some();
        listing.asked.fetch_add(1, Ordering::SeqCst);
        let started_before = listing.started.load(Ordering::SeqCst);
        let mut latest = listing.latest.lock().await;
        let is_fresh = |number: u64| !is_run || number > started_before;
        if let Some((_, answer)) = latest.as_ref().filter(|(number, _)| is_fresh(*number)) {
            return answer.clone();
        }
        if is_run {
            self.await_lull(&listing.asked).await?;
        }
        let number = listing.started.fetch_add(1, Ordering::SeqCst) + 1;
        let answer = read.await.map(Arc::new);
        *latest = Some((number, answer.clone()));
        answer
    }

    /// Waits while more steps keep asking, or are about to because their writes are in flight. One
    /// that just missed the read would have to wait for it to end, and then need another.
    async fn await_lull(&self, asked: &AtomicU64) -> Result<()> {
        for _ in 0..MOST_GAPS {
            let before = asked.load(Ordering::SeqCst);
            let is_writing = !self.session.writes_in_flight.is_empty();
            self.sleep(GAP).await?;
            if !is_writing && asked.load(Ordering::SeqCst) == before {
                break;
            }
        }
        Ok(())
    }
}
