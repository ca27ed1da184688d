//! One process's way to the storage. It repeats what went unanswered, and lets nothing be written
//! while a lease that the process holds is in doubt.

use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use mudeck_model::System;
use mudeck_model::clock::{between, scaled, seconds};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use super::manifest::{MANIFEST, Manifest};
use super::objects::{Condition, Listed, Object, Objects};
use crate::remote::{Unreachable, unless_lapsed};

/// A process that has no run to hold gives up after this many attempts, or after this long.
const MOST_ATTEMPTS: u32 = 7;
const PATIENCE: Duration = seconds(20);
/// A shorter wait is not worth telling of.
const SHORTEST_OUTAGE: Duration = seconds(3);
const CONFIRM_POLL: Duration = Duration::from_millis(100);
/// The storage gives its time only to the second, and a clock that is nearly right is left alone.
const CLOCK_TOLERANCE: Duration = seconds(3);

/// A time that a lease depends on. Scaling shortens it only so far, since the storage's answers
/// come no sooner.
pub fn lease_time(time: Duration) -> Duration {
    scaled(time).max(time / 5)
}

/// How far a lease of this process can be relied on.
#[derive(Default)]
pub struct Validity {
    /// In `System::uptime`.
    pub until: Duration,
    /// Why its last renewal failed.
    pub trouble: Option<String>,
    /// What to say, once it has passed to another.
    pub loss: Option<String>,
}

pub struct Link {
    pub objects: Arc<dyn Objects>,
    pub system: Arc<dyn System>,
    /// What goes on after its caller has moved on.
    pub tasks: TaskTracker,
    manifest: OnceCell<Manifest>,
    held: Mutex<Vec<Arc<Mutex<Validity>>>>,
    /// The cause that each call which is still being repeated last met.
    complaints: Mutex<Vec<Weak<String>>>,
    /// When a call was last given up, in `System::uptime`.
    cut_off_at: Mutex<Option<Duration>>,
}

impl Link {
    pub fn new(objects: Arc<dyn Objects>, system: Arc<dyn System>) -> Self {
        let (tasks, manifest, held, complaints, cut_off_at) = Default::default();
        Self { objects, system, tasks, manifest, held, complaints, cut_off_at }
    }

    pub fn location(&self) -> String {
        self.objects.locate("").trim_end_matches('/').to_owned()
    }

    pub fn known_manifest(&self) -> Option<&Manifest> {
        self.manifest.get()
    }

    pub async fn read_manifest(&self) -> Result<Option<Manifest>> {
        let found = self.retry(|| self.get_once(MANIFEST)).await?;
        found.map(|it| Manifest::parse(&it.content, &self.objects.locate(MANIFEST))).transpose()
    }

    /// It fails if there is no store, or one that is too new.
    pub async fn manifest(&self) -> Result<&Manifest> {
        let read = async || {
            self.read_manifest().await?.with_context(|| {
                let location = self.location();
                format!("{location} is not a store; `mudeck store init {location}` makes it one")
            })
        };
        self.manifest.get_or_try_init(read).await
    }

    pub fn hold(&self, validity: &Arc<Mutex<Validity>>) {
        self.held.lock().push(validity.clone());
    }

    pub fn let_go(&self, validity: &Arc<Mutex<Validity>>) {
        self.held.lock().retain(|other| !Arc::ptr_eq(other, validity));
    }

    pub fn holds_any(&self) -> bool {
        !self.held.lock().is_empty()
    }

    fn require_none_lost(&self) -> Result<()> {
        match self.held.lock().iter().find_map(|validity| validity.lock().loss.clone()) {
            Some(loss) => bail!("{loss}"),
            None => Ok(()),
        }
    }

    pub fn time_left(&self) -> Duration {
        let until = self.held.lock().iter().map(|validity| validity.lock().until).min();
        until.map_or(Duration::MAX, |until| until.saturating_sub(self.system.uptime()))
    }

    pub async fn confirm(&self) -> Result<()> {
        loop {
            self.require_none_lost()?;
            if !self.time_left().is_zero() {
                return Ok(());
            }
            sleep(CONFIRM_POLL).await;
        }
    }

    pub fn outage(&self) -> Option<String> {
        let of_call = self.complaints.lock().iter().find_map(Weak::upgrade);
        let of_lease = self.held.lock().iter().find_map(|it| it.lock().trouble.clone());
        of_call
            .map(|cause| String::clone(&cause))
            .or(of_lease.filter(|_| self.time_left().is_zero()))
    }

    pub fn was_lately_cut_off(&self) -> bool {
        self.cut_off_at.lock().is_some_and(|at| self.system.uptime() < at + PATIENCE * 2)
    }

    /// Repeats an attempt until the storage answers. A holder of a lease never gives up.
    pub async fn retry<T, Attempt>(&self, attempt: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        let (began, mut attempts, mut complaint) = (self.system.uptime(), 0, None);
        loop {
            let cause = match attempt().await {
                Err(error) if error.is::<Unreachable>() => format!("{error:#}"),
                answer => return answer,
            };
            let (now, is_held) = (self.system.uptime(), self.holds_any());
            attempts += 1;
            if now >= began + SHORTEST_OUTAGE {
                let mut complaints = self.complaints.lock();
                complaints.retain(|other| other.strong_count() > 0);
                complaints.push(Arc::downgrade(complaint.insert(Arc::new(cause.clone()))));
            }
            self.require_none_lost()?;
            if !is_held && (attempts >= MOST_ATTEMPTS || now >= began + PATIENCE) {
                *self.cut_off_at.lock() = Some(now);
                let location = self.location();
                bail!(Unreachable(format!("cannot reach the store {location}: {cause}")));
            }
            sleep(Duration::from_millis(25 << attempts.min(6))).await;
        }
    }

    pub async fn get_once(&self, key: &str) -> Result<Option<Object>> {
        let began = self.system.uptime();
        let found = self.objects.get(key).await?;
        // Every machine goes by the storage's clock, so that their journal has one time.
        if let Some(theirs) = found.as_ref().and_then(|object| object.served_at) {
            let (ours, took) = (self.system.now(), self.system.uptime().saturating_sub(began));
            if between(ours, theirs).max(between(theirs + took, ours)) > CLOCK_TOLERANCE {
                self.system.set_clock(theirs + Duration::from_millis(500));
            }
        }
        Ok(found)
    }

    /// The first read of a process checks the manifest meanwhile.
    async fn read<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let (manifest, answer) = futures::join!(self.manifest(), read);
        manifest.and(answer)
    }

    pub async fn get(&self, key: &str) -> Result<Option<Object>> {
        self.read(self.retry(|| self.get_once(key))).await
    }

    pub async fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        self.read(self.retry(|| self.objects.list(prefix))).await
    }

    pub async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        self.read(self.retry(|| self.objects.folders(prefix))).await
    }

    async fn write<T, Attempt>(&self, attempt: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        self.manifest().await?;
        let guarded = || async {
            self.confirm().await?;
            let answer = unless_lapsed(|| self.time_left(), attempt()).await;
            answer.ok_or_else(|| Unreachable("the lease could not be renewed".into()))?
        };
        self.retry(guarded).await
    }

    /// Returns whether the key has this content now. If not, another has written something else.
    pub async fn put(&self, key: &str, content: &[u8], condition: Condition) -> Result<bool> {
        let attempt = || async {
            if self.objects.put(key, content, &condition).await?.is_some() {
                return Ok(true);
            }
            // The write in the way may have been our own, whose reply was lost, or may have failed.
            let found = self.get_once(key).await?;
            if found.as_ref().is_some_and(|object| object.content == content) {
                return Ok(true);
            }
            if condition == Condition::Any || condition == Condition::still(found.as_ref()) {
                bail!(Unreachable(format!("another write to {key} was in the way")));
            }
            Ok(false)
        };
        self.write(attempt).await
    }

    pub async fn erase(&self, key: &str) -> Result<()> {
        self.write(|| self.objects.erase(key)).await
    }
}
