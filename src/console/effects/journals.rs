//! Threads that read journals for the console: as they grow, or again from the past.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::mpsc::Sender;

use super::answer;
use mudeck_model::clock::{Time, between};
use crate::messages::Message;
use mudeck_app::report::events::event_view;
use mudeck_app::status::{DeployState, Follower, Listing, Status};
use mudeck_store::{DeployFolder, Home};

const WHILE_RUNNING: Duration = Duration::from_millis(100);
const WHILE_IDLE: Duration = Duration::from_millis(400);
/// A long journal's early events are not worth the time to spell out.
const RECENT_EVENTS: usize = 2000;
const LONGEST_REPLAY: Duration = Duration::from_secs(30);

struct Watcher {
    home: Home,
    messages: Sender<Message>,
    /// With whether each last had a worker.
    followers: BTreeMap<Arc<str>, (Follower, bool)>,
    /// Cleaned deploys, and the length of their journals when they were passed over.
    passed_over: BTreeSet<(String, u64)>,
}

/// `first` is shown even if it is cleaned.
pub fn watch(home: Home, first: Option<String>, messages: Sender<Message>) {
    let mut watcher =
        Watcher { home, messages, followers: BTreeMap::new(), passed_over: BTreeSet::new() };
    std::thread::spawn(move || {
        if let Err(error) = watcher.run(first) {
            watcher.messages.blocking_send(Message::Said(answer(Err(error)))).ok();
        }
    });
}

impl Watcher {
    fn run(&mut self, first: Option<String>) -> Result<()> {
        first.map_or(Ok(()), |id| self.load(self.home.deploy(&id)))?;
        self.scan(false)?;
        self.send(Message::AllLoaded);
        let mut scanned = Instant::now();
        while !self.messages.is_closed() {
            let is_any_running = self.followers.values().any(|(_, has_worker)| *has_worker);
            std::thread::sleep(if is_any_running { WHILE_RUNNING } else { WHILE_IDLE });
            self.catch_up()?;
            if scanned.elapsed() >= WHILE_IDLE {
                self.scan(true)?;
                scanned = Instant::now();
            }
        }
        Ok(())
    }

    fn send(&self, message: Message) {
        self.messages.blocking_send(message).ok();
    }

    fn scan(&mut self, is_later: bool) -> Result<()> {
        for folder in self.home.deploys()?.into_iter().rev() {
            let seen = (folder.id.clone(), folder.journal_length());
            if self.followers.contains_key(folder.id.as_str()) || self.passed_over.contains(&seen) {
                continue;
            }
            if !is_later
                && folder
                    .cached::<Listing>()
                    .is_some_and(|listing| listing.state == DeployState::Cleaned)
            {
                self.passed_over.insert(seen);
            } else {
                self.load(folder)?;
            }
        }
        Ok(())
    }

    fn load(&mut self, folder: DeployFolder) -> Result<()> {
        let (mut follower, mut recent) = (Follower::new(folder), std::collections::VecDeque::new());
        let status = follower.status_noting(|status, entry| {
            recent.extend(event_view(status, entry));
            if recent.len() > RECENT_EVENTS {
                recent.pop_front();
            }
        })?;
        self.followers.insert(follower.folder.id.as_str().into(), (follower, status.has_worker));
        self.send(Message::Loaded(
            Box::new(status),
            recent.iter().filter_map(|event_view| event_view.line()).collect(),
        ));
        Ok(())
    }

    fn catch_up(&mut self) -> Result<()> {
        for (id, (follower, had_worker)) in self
            .followers
            .iter_mut()
            .filter(|(_, (follower, had_worker))| *had_worker || follower.has_news())
        {
            let mut entries = Vec::new();
            let has_worker = follower.poll(|entry| entries.push(entry))?;
            if !entries.is_empty() || has_worker != *had_worker {
                self.messages
                    .blocking_send(Message::Journal { id: id.clone(), entries, has_worker })
                    .ok();
            }
            *had_worker = has_worker;
        }
        Ok(())
    }
}

/// The time in a replay.
pub type Clock = Arc<Mutex<Option<Time>>>;

/// Plays the entries after `after`, sped up if the run was long.
pub fn replay(folder: DeployFolder, after: u64, clock: Clock, messages: Sender<Message>) {
    std::thread::spawn(move || {
        let (past, run): (Vec<_>, Vec<_>) = folder
            .entries()
            .read()
            .unwrap_or_default()
            .into_iter()
            .partition(|entry| entry.seq <= after + 1);
        let mut status = Status::default();
        past.into_iter().for_each(|entry| status.apply(entry));
        let (id, began): (Arc<str>, _) = (status.id().into(), status.ledger.last_at);
        let length = run.last().map(|last| between(began, last.at)).unwrap_or_default();
        let speed = (length.as_secs_f64() / LONGEST_REPLAY.as_secs_f64()).max(1.0);
        status.has_worker = true;
        *clock.lock() = Some(began);
        messages.blocking_send(Message::Loaded(Box::new(status), Vec::new())).ok();
        let (started, mut run) = (Instant::now(), run.into_iter().peekable());
        while run.peek().is_some() {
            std::thread::sleep(WHILE_RUNNING);
            let now = began + started.elapsed().mul_f64(speed);
            *clock.lock() = Some(now);
            let entries = std::iter::from_fn(|| run.next_if(|entry| entry.at <= now)).collect();
            messages
                .blocking_send(Message::Journal {
                    id: id.clone(),
                    entries,
                    has_worker: run.peek().is_some(),
                })
                .ok();
        }
    });
}
