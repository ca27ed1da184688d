//! Watches leases and locks, and takes those that are free.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use mudeck_model::DeployId;
use mudeck_model::clock::{between, minutes, seconds};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::link::{Link, lease_time};
use super::tenure::{Holding, LeaseRecord, NEWS, Shared, TERM, Tenure};
use crate::remote::Holder;

pub const LEASES: &str = "leases/";
pub const READS_AT_ONCE: usize = 64;
const WATCH_POLL: Duration = Duration::from_millis(500);
/// A worker that is ending its run releases its lease within this, so no wait is announced.
const SHORTEST_WAIT: Duration = seconds(1);
/// The leases are listed this often even with no news, in case some news was lost.
const LONGEST_WITHOUT_LISTING: Duration = minutes(15);

pub fn lease_key(id: &DeployId) -> String {
    format!("{LEASES}{id}")
}

/// A version of a lease's object.
#[derive(Clone)]
pub struct Seen {
    pub record: LeaseRecord,
    tag: Option<String>,
    /// When this process had first read this version, in `System::uptime`.
    since: Duration,
    /// How long it had certainly stood still when it was last read, by this machine's clock.
    watched: Duration,
    /// The same by the storage's clock. Only viewers go by it.
    age: Duration,
}

impl Seen {
    fn term(&self) -> Duration {
        Duration::from_millis(self.record.term_ms)
    }
}

/// The tag of each deploy's lease.
#[derive(Clone)]
struct Marks {
    tags: BTreeMap<DeployId, String>,
    news: Option<String>,
    listed_at: Duration,
}

pub struct Leases {
    link: Arc<Link>,
    seen: Mutex<BTreeMap<String, Seen>>,
    own: Mutex<BTreeMap<String, Weak<Shared>>>,
    marks: Mutex<Option<Marks>>,
}

impl Leases {
    pub fn new(link: &Arc<Link>) -> Self {
        let (seen, own, marks) = Default::default();
        Self { link: link.clone(), seen, own, marks }
    }

    /// The lease, if this process holds it.
    pub fn own(&self, key: &str) -> Option<Arc<Shared>> {
        self.own.lock().get(key)?.upgrade().filter(|shared| shared.is_held())
    }

    pub fn last_seen(&self, key: &str) -> Option<LeaseRecord> {
        let own = self.own(key).map(|shared| shared.holding.lock().record.clone());
        own.or_else(|| self.seen.lock().get(key).map(|seen| seen.record.clone()))
    }

    pub async fn look(&self, key: &str) -> Result<Seen> {
        let began = self.link.system.uptime();
        let object = self.link.get(key).await?;
        let record = match &object {
            None => LeaseRecord { is_released: true, ..LeaseRecord::default() },
            // One that cannot be read is taken over like any other that stands still.
            Some(object) => serde_json::from_slice(&object.content).unwrap_or_else(|_| {
                LeaseRecord { term_ms: millis(TERM), ..LeaseRecord::default() }
            }),
        };
        let age = object.as_ref().and_then(|it| Some(between(it.written_at?, it.served_at?)));
        let (tag, mut all) = (object.map(|object| object.tag), self.seen.lock());
        let earlier = all.get(key).filter(|earlier| earlier.tag == tag);
        let since = earlier.map_or_else(|| self.link.system.uptime(), |earlier| earlier.since);
        let (watched, age) = (began.saturating_sub(since), age.unwrap_or_default());
        let seen = Seen { record, tag, since, watched, age };
        all.insert(key.to_owned(), seen.clone());
        Ok(seen)
    }

    pub async fn is_held(&self, key: &str) -> Result<bool> {
        if self.own(key).is_some() {
            return Ok(true);
        }
        let seen = self.look(key).await?;
        // After an outage that we met too, the holder needs a moment to renew.
        let is_excused = self.link.was_lately_cut_off();
        Ok(!seen.record.is_released && (is_excused || seen.age.max(seen.watched) < seen.term()))
    }

    pub async fn watch(
        &self,
        key: &str,
        longer: Duration,
        on_wait: &(dyn Fn(Duration) + Sync),
    ) -> Result<Holder> {
        if self.own(key).is_some() {
            return Ok(Holder::Alive);
        }
        let (first, began) = (self.look(key).await?, self.link.system.uptime());
        let (mut seen, mut on_wait) = (first.clone(), Some(on_wait));
        loop {
            let left = (seen.term() + longer).saturating_sub(seen.watched);
            match () {
                () if seen.record.is_released => return Ok(Holder::None),
                () if seen.tag != first.tag => return Ok(Holder::Alive),
                () if left.is_zero() => return Ok(Holder::Silent),
                () => {}
            }
            let waited = self.link.system.uptime() - began;
            if let Some(on_wait) = on_wait.take_if(|_| waited >= SHORTEST_WAIT) {
                on_wait(left);
            }
            sleep((waited / 2).clamp(WATCH_POLL / 10, WATCH_POLL)).await;
            seen = self.look(key).await?;
        }
    }

    /// None unless it is released, or this process has watched it stand still for its term.
    pub async fn take(&self, key: &str) -> Result<Option<Tenure>> {
        // The write is conditional, so a look that is out of date does no harm.
        let last = self.seen.lock().get(key).cloned();
        if let Some(seen) = last
            && let Some(tenure) = self.take_from(key, seen).await?
        {
            return Ok(Some(tenure));
        }
        self.take_from(key, self.look(key).await?).await
    }

    async fn take_from(&self, key: &str, seen: Seen) -> Result<Option<Tenure>> {
        let LeaseRecord { epoch, is_released, segments, summary, .. } = seen.record.clone();
        if !is_released && seen.watched < seen.term() {
            return Ok(None);
        }
        let record = LeaseRecord {
            writer: self.link.system.uuid().simple().to_string(),
            epoch: epoch.saturating_add(1),
            term_ms: millis(lease_time(TERM)),
            segments,
            summary: summary.filter(|_| is_released),
            ..LeaseRecord::default()
        };
        let (key, is_news) = (key.to_owned(), key.starts_with(LEASES));
        let holding = Holding { key, record, tag: seen.tag, renewed_at: Duration::ZERO, is_news };
        Ok(Tenure::take(&self.link, holding).await?.inspect(|tenure| self.note_own(tenure)))
    }

    pub fn inherit(&self, holding: Holding) -> Tenure {
        let tenure = Tenure::inherit(&self.link, holding);
        self.note_own(&tenure);
        tenure
    }

    fn note_own(&self, tenure: &Tenure) {
        let Holding { key, record, tag, .. } = tenure.0.holding.lock().clone();
        let (since, (watched, age)) = (self.link.system.uptime(), Default::default());
        self.seen.lock().insert(key.clone(), Seen { record, tag, since, watched, age });
        self.own.lock().insert(key, Arc::downgrade(&tenure.0));
    }

    async fn tags(&self) -> Result<BTreeMap<DeployId, String>> {
        let listed = self.link.list(LEASES).await?.into_iter();
        Ok(listed
            .filter_map(|it| Some((DeployId::parse(it.key.strip_prefix(LEASES)?).ok()?, it.tag)))
            .collect())
    }

    /// Every deploy's lease. Only those that have changed are read again.
    pub async fn all(&self) -> Result<BTreeMap<DeployId, LeaseRecord>> {
        let read = |(id, tag): (DeployId, String)| async move {
            let key = lease_key(&id);
            let known = self.seen.lock().get(&key).filter(|it| it.tag == Some(tag)).cloned();
            let seen = match known {
                Some(seen) => seen,
                None => self.look(&key).await?,
            };
            Ok((id, seen.record))
        };
        stream::iter(self.tags().await?).map(read).buffered(READS_AT_ONCE).try_collect().await
    }

    /// A listing costs a dozen times what a read does, so it waits for news.
    pub async fn marks(&self) -> Result<BTreeMap<DeployId, String>> {
        let (news, now) = (self.link.get(NEWS).await?.map(|it| it.tag), self.link.system.uptime());
        let is_current =
            |it: &Marks| it.news == news && now < it.listed_at + LONGEST_WITHOUT_LISTING;
        if let Some(marks) = self.marks.lock().clone().filter(is_current) {
            return Ok(marks.tags);
        }
        let tags = self.tags().await?;
        *self.marks.lock() = Some(Marks { tags: tags.clone(), news, listed_at: now });
        Ok(tags)
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
