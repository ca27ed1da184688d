//! Reads journals for the console: as they grow, or again from the past.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, stream};
use mudeck_app::Backend;
use mudeck_app::report::events::event_views;
use mudeck_app::status::{DeployState, Follower, Listing, Status};
use mudeck_model::clock::{Time, between};
use mudeck_model::{DeployId, Entry};
use mudeck_store::Unreachable;
use parking_lot::Mutex;
use serde_json::Value as Json;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep};

use super::complaint;
use crate::messages::Message;

const WHILE_RUNNING: Duration = Duration::from_millis(100);
const WHILE_QUIET: Duration = Duration::from_millis(400);
/// At this pace a remote store's requests cost a few cents a month.
const WHILE_UNATTENDED: Duration = Duration::from_secs(15);
const LOADS_AT_ONCE: usize = 16;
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
    /// The store's mark for each deploy, from when that was last looked at.
    marks: BTreeMap<DeployId, String>,
    /// Each trouble is told once, and what caused it is still tried again.
    told: BTreeSet<String>,
    is_cut_off: bool,
}

/// Returns when the console has gone. `first` is shown even if it is cleaned.
pub async fn watch(
    backend: Backend,
    first: Option<DeployId>,
    is_idle: Arc<AtomicBool>,
    messages: Sender<Message>,
) {
    let (followed, marks, told, is_cut_off) = Default::default();
    let mut watcher = Watcher { backend, messages, followed, marks, told, is_cut_off };
    watcher.load_each(Vec::from_iter(first)).await;
    let loaded = watcher.load_all().await;
    watcher.tell_of(loaded).await;
    watcher.send(Message::AllLoaded).await;
    let mut scanned = Instant::now();
    while !watcher.messages.is_closed() {
        let running = watcher.followed.iter().filter(|(_, each)| each.had_worker);
        let running: Vec<_> = running.map(|(id, _)| id.clone()).collect();
        let rest = if running.is_empty() { WHILE_QUIET } else { WHILE_RUNNING };
        sleep(watcher.backend.poll_interval(rest)).await;
        for id in running {
            let caught_up = watcher.catch_up(&id).await;
            watcher.tell_of(caught_up).await;
        }
        let is_paid_for = watcher.backend.access.store.remote().is_some();
        let rest = match is_paid_for && is_idle.load(Ordering::Relaxed) {
            true => WHILE_UNATTENDED,
            false => watcher.backend.poll_interval(WHILE_QUIET),
        };
        if scanned.elapsed() >= rest {
            scanned = Instant::now();
            let scan = watcher.scan().await;
            watcher.tell_of(scan).await;
        }
    }
}

/// A follower that has caught up, and the news of its deploy.
async fn load(backend: &Backend, id: &DeployId) -> Result<(Followed, Message)> {
    let (mut follower, mut status) = Follower::new(backend, id).await;
    let mut recent = VecDeque::new();
    let remember = |before: &Status, entry: &Entry| {
        recent.extend(event_views(before, entry));
        recent.drain(..recent.len().saturating_sub(RECENT_EVENTS));
    };
    follower.update(&mut status, remember).await?;
    let followed = Followed { follower, had_worker: status.has_worker };
    Ok((followed, Message::Loaded(Box::new(status), recent.into())))
}

impl Watcher {
    async fn send(&self, message: Message) {
        self.messages.send(message).await.ok();
    }

    /// One deploy's trouble must not stop the news of the others.
    async fn tell_of(&mut self, result: Result<()>) {
        match result {
            Err(error) if error.is::<Unreachable>() => {
                let news = format!("{}; what is shown may be out of date.", error.root_cause());
                self.is_cut_off = true;
                self.send(Message::Waiting(Some(news))).await;
            }
            Err(error) if self.told.insert(format!("{error:#}")) => {
                self.send(Message::Said(Err(complaint(&error)))).await;
            }
            Ok(()) if std::mem::take(&mut self.is_cut_off) => {
                self.send(Message::Waiting(None)).await;
            }
            _ => {}
        }
    }

    /// A deploy that was cleaned before the console opened is shown only if it stirs again.
    async fn load_all(&mut self) -> Result<()> {
        let store = &self.backend.access.store;
        let (marks, mut deploys) = (store.change_marks().await?, store.summaries().await?);
        let is_cleaned = |summary: Option<Json>| {
            let listing = summary.and_then(|it| serde_json::from_value::<Listing>(it).ok());
            listing.is_some_and(|listing| listing.state == DeployState::Cleaned)
        };
        // Any other is looked at again by the first scan.
        self.marks = marks;
        self.marks.retain(|id, _| deploys.contains_key(id) && !self.followed.contains_key(id));
        deploys
            .retain(|id, summary| !is_cleaned(summary.take()) && !self.followed.contains_key(id));
        self.load_each(deploys.into_keys().rev().collect()).await;
        Ok(())
    }

    async fn load_each(&mut self, ids: Vec<DeployId>) {
        let backend = &self.backend.clone();
        let read = |id: DeployId| async move { (load(backend, &id).await, id) };
        let mut loads = stream::iter(ids).map(read).buffered(LOADS_AT_ONCE);
        while let Some((loaded, id)) = loads.next().await {
            match loaded {
                Ok((followed, news)) => {
                    self.followed.insert(id, followed);
                    self.send(news).await;
                }
                Err(error) => {
                    self.marks.remove(&id);
                    self.tell_of(Err(error)).await;
                }
            }
        }
    }

    /// Looks at each deploy whose mark has changed.
    async fn scan(&mut self) -> Result<()> {
        for (id, mark) in self.backend.access.store.change_marks().await?.into_iter().rev() {
            if self.marks.get(&id) != Some(&mark) {
                let looked = self.look_at(id, mark).await;
                self.tell_of(looked).await;
            }
        }
        Ok(())
    }

    async fn look_at(&mut self, id: DeployId, mark: String) -> Result<()> {
        let stored = self.backend.stored(&id);
        if self.followed.contains_key(&id) {
            self.catch_up(&id).await?;
            self.marks.insert(id, mark);
            return Ok(());
        }
        // A worker has its lease a moment before its deploy has a journal.
        let is_starting = stored.has_worker().await?;
        if stored.exists().await? {
            self.marks.insert(id.clone(), mark);
            self.load_each(vec![id]).await;
        } else if !is_starting {
            self.marks.insert(id, mark);
        }
        Ok(())
    }

    async fn catch_up(&mut self, id: &DeployId) -> Result<()> {
        let Some(Followed { follower, had_worker }) = self.followed.get_mut(id) else {
            return Ok(());
        };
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
