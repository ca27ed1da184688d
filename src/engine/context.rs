//! One step's view of the session: how it reports, waits and shares reads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::fault::{Fault, Result};
use super::session::Session;
use crate::clock::{minutes, scaled, seconds};
use crate::model::{Change, Event, RowState, Site, Step};
use crate::store::{Journal, Lock};
use crate::text::brief;

pub struct Context {
    pub session: Arc<Session>,
    pub site: Site,
    pub(super) row: String,
    /// A part that this one depends on was written lately, and may not be visible everywhere yet.
    pub(super) follows_writes: bool,
    /// The changes that the operator saw.
    pub approved: Vec<Change>,
    patience: Duration,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
struct State {
    /// In the session's working time.
    began: Duration,
    token: String,
    created: bool,
    message: String,
    waiting_since: Option<Instant>,
    /// What each row under this one last said.
    children: std::collections::BTreeMap<String, (RowState, String)>,
}

struct Listing<T>(tokio::sync::Mutex<Option<(Instant, Result<Arc<T>>)>>);

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self(tokio::sync::Mutex::new(None))
    }
}

impl Context {
    /// For reads that belong to no row.
    pub fn query(session: &Arc<Session>, site: &Site) -> Self {
        Self::new(session, site, "", minutes(10))
    }

    pub(super) fn new(session: &Arc<Session>, site: &Site, row: &str, patience: Duration) -> Self {
        Self {
            session: session.clone(),
            site: site.clone(),
            row: row.to_owned(),
            follows_writes: false,
            approved: Vec::new(),
            patience: scaled(patience),
            state: Mutex::new(State { began: session.working_time(), ..State::default() }),
        }
    }

    /// The same step, calling another region or account.
    pub fn at(&self, site: &Site) -> Self {
        let state = Mutex::new(self.state.lock().clone());
        Self {
            session: self.session.clone(),
            site: site.clone(),
            row: self.row.clone(),
            approved: self.approved.clone(),
            state,
            ..*self
        }
    }

    pub fn journal(&self) -> Result<&Journal> {
        self.session
            .journal
            .as_deref()
            .ok_or_else(|| Fault::Failed("a query tried to write".into()))
    }

    /// Names the record that the next writes are about.
    pub(super) fn focus(&self, token: &str) {
        token.clone_into(&mut self.state.lock().token);
    }

    pub(super) fn note_created(&self) {
        self.state.lock().created = true;
    }

    pub fn just_created(&self) -> bool {
        self.state.lock().created
    }

    pub(super) async fn announce_write(&self, call: &str) -> Result<()> {
        let token = {
            let mut state = self.state.lock();
            state.waiting_since = None;
            state.token.clone()
        };
        let writing = Event::Writing { row: self.row.clone(), token, call: call.to_owned() };
        self.journal()?.commit(writing).await.map_err(|_| Fault::Stopped)
    }

    /// Says on the row what the step is doing.
    pub fn report(&self, message: impl Into<String>) {
        self.report_until(message.into(), None);
    }

    /// The same, with a countdown.
    pub fn report_until(&self, message: String, wait: Option<Duration>) {
        let Some(journal) = self.session.journal.as_ref().filter(|_| !self.row.is_empty()) else {
            return;
        };
        let mut state = self.state.lock();
        if state.message != message {
            state.message.clone_from(&message);
            let until = wait.map(|wait| chrono::Utc::now() + wait);
            journal.append(Event::Row {
                row: self.row.clone(),
                state: RowState::Working,
                message,
                until,
            });
        }
    }

    /// Says how something inside the step's object is doing, on a row under the step's own.
    pub fn report_child(&self, name: &str, noun: &str, state: RowState, message: String) {
        let Some(journal) = self.session.journal.as_ref().filter(|_| !self.row.is_empty()) else {
            return;
        };
        let (row, news) = (format!("{}/{name}", self.row), (state, message.clone()));
        let earlier = self.state.lock().children.insert(name.to_owned(), news.clone());
        if earlier.is_none() {
            let resource = row.splitn(3, '/').take(2).collect::<Vec<_>>().join("/");
            journal.append(Event::RowAdded(Box::new(Step {
                row: row.clone(),
                resource,
                noun: noun.to_owned(),
                ..Step::default()
            })));
        }
        if earlier != Some(news) {
            journal.append(Event::Row { row, state, message, until: None });
        }
    }

    /// Marks as deleted the rows that have gone, unless they were kept.
    pub fn end_children(&self, has_gone: impl Fn(&str) -> bool) {
        let children = self.state.lock().children.clone();
        children
            .iter()
            .filter(|(name, (state, _))| *state != RowState::Kept && has_gone(name))
            .for_each(|(name, _)| self.report_child(name, "", RowState::Deleted, String::new()));
    }

    /// Marks every row under this one as ready.
    pub fn settle_children(&self) {
        let children = self.state.lock().children.clone();
        for (name, _) in children.iter().filter(|(_, (state, _))| !state.is_done()) {
            self.report_child(name, "", RowState::Ready, String::new());
        }
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.session.working_time().saturating_sub(self.state.lock().began) > self.patience
    }

    /// Time spent on another row's work does not count against this one.
    pub(super) fn renew_patience(&self) {
        self.state.lock().began = self.session.working_time();
    }

    /// Waits until it is worth looking again. The longer a wait has been, the longer its steps, so
    /// that no more than a twelfth is ever lost to polling.
    pub async fn wait(&self, reason: impl Into<String>) -> Result<()> {
        let reason = reason.into();
        if self.is_overdue() {
            let limit = brief(self.patience);
            return Err(Fault::Failed(format!(
                "timed out after {limit}: {reason}; `mudeck retry` goes on waiting"
            )));
        }
        self.report(reason);
        let waited = self.state.lock().waiting_since.get_or_insert_with(Instant::now).elapsed();
        self.sleep((waited / 12).clamp(scaled(seconds(1) / 2), scaled(seconds(15)))).await
    }

    pub async fn sleep(&self, wait: Duration) -> Result<()> {
        self.unless_stopped(tokio::time::sleep(wait)).await
    }

    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.session.stop.run_until_cancelled(work).await.ok_or(Fault::Stopped)
    }

    /// A read that serves every step that is waiting for it. In a run the answer is always from a
    /// read that began after the question; in a plan, one read serves all.
    pub async fn shared_read<T, Read>(&self, key: &str, read: Read) -> Result<Arc<T>>
    where
        T: Send + Sync + 'static,
        Read: Future<Output = Result<T>>,
    {
        let asked =
            if self.session.journal.is_some() { Instant::now() } else { self.session.began };
        let listing = self.session.shared::<Listing<T>>(&format!("{:?} {key}", self.site));
        let mut latest = listing.0.lock().await;
        if let Some((_, answer)) = latest.as_ref().filter(|(began, _)| *began >= asked) {
            return answer.clone();
        }
        let began = Instant::now();
        let answer = read.await.map(Arc::new);
        *latest = Some((began, answer.clone()));
        answer
    }

    /// A turn at something that all the deploys of this home folder edit.
    pub async fn exclusive(&self, name: &str) -> Result<Lock> {
        let (home, name) = (self.session.access.home.clone(), name.to_owned());
        let turn = self
            .unless_stopped(tokio::task::spawn_blocking(move || home.wait_for_lock(&name)))
            .await?;
        Ok(turn.map_err(anyhow::Error::from)??)
    }

    /// Puts one banner over the run, and stops its deadlines, until `attempt` succeeds.
    pub async fn hold<T, Attempt>(&self, reason: String, attempt: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        let Some(journal) = &self.session.journal else { return Err(Fault::Failed(reason)) };
        self.session.begin_hold();
        journal.append(Event::Held { reason });
        let result = loop {
            if let Err(stopped) = self.sleep(scaled(seconds(5))).await {
                break Err(stopped);
            }
            if let Ok(mended) = attempt().await {
                break Ok(mended);
            }
        };
        if self.session.end_hold() && result.is_ok() {
            journal.append(Event::Released);
        }
        result
    }
}
