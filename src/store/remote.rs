//! What is particular to a store that several machines share. No kernel can say that a holder of a
//! lease has died, so a lease lasts only for as long as it is renewed.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use mudeck_model::DeployId;

/// The store gave no answer. A write may or may not have happened.
#[derive(Debug)]
pub struct Unreachable(pub String);

impl std::fmt::Display for Unreachable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unreachable {}

/// What watching a lease showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    None,
    Alive,
    /// It has given no sign of life for so long that the lease may be taken from it.
    Silent,
}

#[async_trait]
pub trait Remote: Send + Sync {
    /// Watches a deploy's lease until it is renewed or released, or has stood still for its term
    /// and `longer`. Unless that is soon known, `on_wait` is told once how long it may take.
    async fn watch_holder(
        &self,
        id: &DeployId,
        longer: Duration,
        on_wait: &(dyn Fn(Duration) + Sync),
    ) -> Result<Holder>;

    /// Whether the deploy's lease was released when this process last looked. It makes no call.
    fn was_free(&self, id: &DeployId) -> bool;

    /// Waits until every lease and lock of this process has been renewed lately. It fails if one
    /// has passed to another, and the process must then write nothing more anywhere.
    async fn confirm_leases(&self) -> Result<()>;

    /// For how much longer they are all good, unless they are renewed.
    fn time_left(&self) -> Duration;

    /// Why this process is waiting for the store, if it has been for a while.
    fn outage(&self) -> Option<String>;

    /// The key of every document under a key, at any depth.
    async fn keys_under(&self, key: &str) -> Result<Vec<String>>;

    /// Waits for the releases that are under way. A process calls it before it exits.
    async fn finish(&self);
}

/// None if `time_left` ran out first. It is asked whenever the work is about to go on, so a process
/// that wakes from a freeze gives the work up before any more of it is done.
pub async fn unless_lapsed<T>(
    time_left: impl Fn() -> Duration,
    work: impl Future<Output = T>,
) -> Option<T> {
    let mut work = pin!(work);
    loop {
        let guarded = poll_fn(|task| match time_left().is_zero() {
            true => Poll::Ready(None),
            false => work.as_mut().poll(task).map(Some),
        });
        if let Ok(ended) = tokio::time::timeout(time_left(), guarded).await {
            return ended;
        }
    }
}
