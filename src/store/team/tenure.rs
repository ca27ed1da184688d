//! A lease or a lock that this process holds. A task renews it until it is dropped.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use mudeck_model::clock::seconds;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::link::{Link, Validity, lease_time};
use super::objects::Condition;
use crate::remote::Unreachable;

/// An object that is rewritten whenever a run begins or ends, so that a console with no run to show
/// needs to poll nothing else.
pub const NEWS: &str = "news";
const RENEWAL_INTERVAL: Duration = seconds(10);
/// For how long after the start of a renewal its holder may write.
const VALIDITY: Duration = seconds(30);
/// For how long a lease must stand still before another may take it.
pub const TERM: Duration = seconds(45);
/// The runtime's timers stop while the machine sleeps, so the keeper looks at the clock this often.
const TICK: Duration = seconds(1);
const RELEASE_PATIENCE: Duration = seconds(10);

/// The content of a lease's object.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LeaseRecord {
    /// A random id for this holder.
    pub writer: String,
    /// One more than the last holder's.
    pub epoch: u64,
    /// It makes each version differ, and so each tag.
    pub version: u64,
    /// The holder's `TERM`, which others go by.
    pub term_ms: u64,
    pub is_released: bool,
    /// The journal has at least this many segments.
    pub segments: u64,
    /// What `list` shows of the deploy, once the lease is released.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Json>,
}

/// All that is needed to renew a lease, in this process or in a child.
#[derive(Clone, Serialize, Deserialize)]
pub struct Holding {
    pub key: String,
    pub record: LeaseRecord,
    /// Of the object as it was last seen.
    pub tag: Option<String>,
    /// When the last renewal that succeeded began, in `System::uptime`.
    pub renewed_at: Duration,
    /// Whether consoles are told when it is taken and released.
    pub is_news: bool,
}

pub struct Shared {
    link: Arc<Link>,
    pub holding: Mutex<Holding>,
    validity: Arc<Mutex<Validity>>,
    /// The keeper is to release the lease.
    ended: CancellationToken,
    /// The keeper is to leave it as it is.
    abandoned: CancellationToken,
    /// The keeper has done either.
    finished: CancellationToken,
}

pub struct Tenure(pub Arc<Shared>);

impl Tenure {
    /// Writes the record over the object that has the holding's tag. None if another was first.
    pub async fn take(link: &Arc<Link>, holding: Holding) -> Result<Option<Self>> {
        let shared = Shared::new(link, holding);
        if !link.retry(|| shared.write_record()).await? {
            return Ok(None);
        }
        let tenure = Self::keep(shared);
        tenure.0.announce();
        Ok(Some(tenure))
    }

    /// Goes on from where `bequeath` left off, on the same machine.
    pub fn inherit(link: &Arc<Link>, holding: Holding) -> Self {
        Self::keep(Shared::new(link, holding))
    }

    fn keep(shared: Arc<Shared>) -> Self {
        shared.note_renewal();
        shared.link.hold(&shared.validity);
        shared.link.tasks.spawn(shared.clone().renew_until_ended());
        Self(shared)
    }

    pub fn bequeath(self) -> Holding {
        self.0.abandoned.cancel();
        self.0.holding.lock().clone()
    }

    pub async fn release(self) {
        let finished = self.0.finished.clone();
        drop(self);
        finished.cancelled().await;
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        self.0.link.let_go(&self.0.validity);
        self.0.ended.cancel();
    }
}

impl Shared {
    fn new(link: &Arc<Link>, holding: Holding) -> Arc<Self> {
        let (validity, ended, abandoned, finished) = Default::default();
        let (link, holding) = (link.clone(), Mutex::new(holding));
        Arc::new(Self { link, holding, validity, ended, abandoned, finished })
    }

    pub fn is_held(&self) -> bool {
        !self.ended.is_cancelled() && self.validity.lock().loss.is_none()
    }

    /// From now on this process writes nothing.
    pub fn lose(&self) -> String {
        let location = self.link.objects.locate(&self.holding.lock().key);
        let loss = format!(
            "this process was stopped or cut off for too long, and another has taken over \
             {location}"
        );
        let lost = Validity { loss: Some(loss.clone()), ..Validity::default() };
        *self.validity.lock() = lost;
        loss
    }

    fn note_renewal(&self) {
        let until = self.holding.lock().renewed_at + lease_time(VALIDITY);
        let mut validity = self.validity.lock();
        if validity.loss.is_none() {
            *validity = Validity { until, ..Validity::default() };
        }
    }

    /// False if the lease is another's.
    async fn write_record(&self) -> Result<bool> {
        let (began, Holding { key, record, tag, .. }) = {
            let mut holding = self.holding.lock();
            holding.record.version += 1;
            (self.link.system.uptime(), holding.clone())
        };
        let condition = tag.map_or(Condition::Absent, Condition::HasTag);
        let content = serde_json::to_vec(&record)?;
        if let Some(tag) = self.link.objects.put(&key, &content, &condition).await? {
            let mut holding = self.holding.lock();
            (holding.tag, holding.renewed_at) = (Some(tag), began);
            return Ok(true);
        }
        let found = self.link.get_once(&key).await?;
        let theirs = found.as_ref().and_then(|it| serde_json::from_slice(&it.content).ok());
        // An earlier write of ours may have landed, though its reply was lost.
        if theirs.is_some_and(|it: LeaseRecord| it.writer == record.writer) {
            self.holding.lock().tag = found.map(|object| object.tag);
        } else if condition != Condition::still(found.as_ref()) {
            return Ok(false);
        }
        bail!(Unreachable(format!("another write to {key} was in the way")))
    }

    /// Consoles also look for themselves now and then, so a failure only delays them.
    fn announce(&self) {
        let (Holding { is_news, record, .. }, link) =
            (self.holding.lock().clone(), self.link.clone());
        if is_news {
            let content = format!("{} {}\n", record.writer, record.version).into_bytes();
            self.link.tasks.spawn(async move { link.put(NEWS, &content, Condition::Any).await });
        }
    }

    async fn renew_until_ended(self: Arc<Self>) {
        let _finished = self.finished.clone().drop_guard();
        self.ended.run_until_cancelled(self.renew_until_lost()).await;
        if self.abandoned.is_cancelled() || self.validity.lock().loss.is_some() {
            return;
        }
        self.holding.lock().record.is_released = true;
        let release = timeout(RELEASE_PATIENCE, self.link.retry(|| self.write_record()));
        if let Ok(Ok(true)) = release.await {
            self.announce();
        }
    }

    async fn renew_until_lost(&self) {
        let since_renewal =
            || self.link.system.uptime().saturating_sub(self.holding.lock().renewed_at);
        while self.is_held() {
            if since_renewal() >= lease_time(RENEWAL_INTERVAL) {
                let had_lapsed = since_renewal() >= lease_time(VALIDITY);
                match self.write_record().await {
                    Ok(true) => {
                        self.note_renewal();
                        // Consoles may have taken this worker for dead.
                        if had_lapsed {
                            self.announce();
                        }
                    }
                    Ok(false) => drop(self.lose()),
                    Err(error) => self.validity.lock().trouble = Some(format!("{error:#}")),
                }
            }
            sleep(lease_time(TICK)).await;
        }
    }
}
