//! Reads journals for the console: as they grow, or again from the past.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use mudeck_app::Backend;
use mudeck_app::report::events::event_views;
use mudeck_app::status::{DeployState, Follower, Listing, Status};
use mudeck_model::clock::{Time, between};
use mudeck_model::{DeployId, Entry};
use parking_lot::Mutex;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep};

use super::complaint;
use crate::messages::Message;

const WHILE_RUNNING: Duration = Duration::from_millis(100);
const WHILE_IDLE: Duration = Duration::from_millis(400);
/// A long journal's early events are not worth the time to spell out.
const RECENT_EVENTS: usize = 2000;
const LONGEST_REPLAY: Duration = Duration::from_secs(30);

struct Followed {
    follower: Follower,
    had_worker: bool,
}

struct Watcher {
    backend: Backend,
    messages: Sender<Message>,
    followed: BTreeMap<DeployId, Followed>,
    /// Cleaned deploys, and the size of their journals when they were passed over.
    passed_over: BTreeSet<(DeployId, u64)>,
    /// Each trouble is told once, and what caused it is still tried again.
    told: BTreeSet<String>,
}

/// Returns when the console has gone. `first` is shown even if it is cleaned.
pub async fn watch(backend: Backend, first: Option<DeployId>, messages: Sender<Message>) {
    let (followed, passed_over, told) = Default::default();
    let mut watcher = Watcher { backend, messages, followed, passed_over, told };
    if let Some(id) = first {
        let loaded = watcher.load(&id).await;
        watcher.tell_of(loaded).await;
    }
    watcher.scan(true).await;
    watcher.send(Message::AllLoaded).await;
    let mut scanned = Instant::now();
    while !watcher.messages.is_closed() {
        let is_any_running = watcher.followed.values().any(|each| each.had_worker);
        sleep(if is_any_running { WHILE_RUNNING } else { WHILE_IDLE }).await;
        for id in watcher.followed.keys().cloned().collect::<Vec<_>>() {
            let caught_up = watcher.catch_up(&id).await;
            watcher.tell_of(caught_up).await;
        }
        if scanned.elapsed() >= WHILE_IDLE {
            watcher.scan(false).await;
            scanned = Instant::now();
        }
    }
}

impl Watcher {
    async fn send(&self, message: Message) {
        self.messages.send(message).await.ok();
    }

    /// One deploy's trouble must not stop the news of the others.
    async fn tell_of(&mut self, result: Result<()>) {
        if let Err(error) = result
            && self.told.insert(format!("{error:#}"))
        {
            self.send(Message::Said(Err(complaint(&error)))).await;
        }
    }

    async fn scan(&mut self, is_first: bool) {
        let ids = match self.backend.access.store.deploy_ids().await {
            Ok(ids) => ids,
            Err(error) => return self.tell_of(Err(error)).await,
        };
        for id in ids.into_iter().rev() {
            if !self.followed.contains_key(&id) {
                let loaded = self.load_unless_cleaned(id, is_first).await;
                self.tell_of(loaded).await;
            }
        }
    }

    /// A deploy that was cleaned before the console opened is shown only if it stirs again.
    async fn load_unless_cleaned(&mut self, id: DeployId, is_first: bool) -> Result<()> {
        let stored = self.backend.stored(&id);
        let seen = (id, stored.journal_size().await?);
        let is_cleaned = |listing: Listing| listing.state == DeployState::Cleaned;
        if self.passed_over.contains(&seen)
            || is_first && stored.cached().await.is_some_and(is_cleaned)
        {
            self.passed_over.insert(seen);
            return Ok(());
        }
        self.load(&stored.id).await
    }

    async fn load(&mut self, id: &DeployId) -> Result<()> {
        let (mut follower, mut status) = Follower::new(&self.backend, id).await;
        let mut recent = VecDeque::new();
        let remember = |before: &Status, entry: &Entry| {
            recent.extend(event_views(before, entry));
            recent.drain(..recent.len().saturating_sub(RECENT_EVENTS));
        };
        follower.update(&mut status, remember).await?;
        self.followed.insert(id.clone(), Followed { follower, had_worker: status.has_worker });
        self.send(Message::Loaded(Box::new(status), recent.into())).await;
        Ok(())
    }

    async fn catch_up(&mut self, id: &DeployId) -> Result<()> {
        let Some(Followed { follower, had_worker }) = self.followed.get_mut(id) else {
            return Ok(());
        };
        if !*had_worker && !follower.has_news().await? {
            return Ok(());
        }
        let mut entries = Vec::new();
        let polled = follower.poll(|entry| entries.push(entry)).await;
        let has_worker = *polled.as_ref().unwrap_or(had_worker);
        if std::mem::replace(had_worker, has_worker) != has_worker || !entries.is_empty() {
            self.send(Message::Journal { id: id.clone(), entries, has_worker }).await;
        }
        polled.map(drop)
    }
}

/// The time in a replay.
pub type Clock = Arc<Mutex<Option<Time>>>;

/// Plays the run that starts with the entry after `after`, sped up if it was long.
pub async fn replay(
    backend: Backend,
    id: DeployId,
    after: u64,
    clock: Clock,
    messages: Sender<Message>,
) {
    let ((mut follower, mut status), mut run) = (Follower::new(&backend, &id).await, Vec::new());
    let sort =
        |entry: Entry| if entry.seq <= after + 1 { status.apply(entry) } else { run.push(entry) };
    if let Err(error) = follower.poll(sort).await {
        messages.send(Message::Said(Err(complaint(&error)))).await.ok();
    }
    let began = status.ledger.last_at;
    let length = run.last().map(|last| between(began, last.at)).unwrap_or_default();
    let speed = (length.as_secs_f64() / LONGEST_REPLAY.as_secs_f64()).max(1.0);
    status.has_worker = true;
    *clock.lock() = Some(began);
    messages.send(Message::Loaded(Box::new(status), Vec::new())).await.ok();
    let (started, mut run) = (Instant::now(), run.into_iter().peekable());
    while run.peek().is_some() {
        sleep(WHILE_RUNNING).await;
        let now = began + started.elapsed().mul_f64(speed);
        *clock.lock() = Some(now);
        let entries = std::iter::from_fn(|| run.next_if(|entry| entry.at <= now)).collect();
        let has_worker = run.peek().is_some();
        messages.send(Message::Journal { id: id.clone(), entries, has_worker }).await.ok();
    }
}
