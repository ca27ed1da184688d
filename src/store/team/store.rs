//! The team's store as a `Store`.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use mudeck_model::clock::seconds;
use mudeck_model::text::fingerprint;
use mudeck_model::{DeployId, System};
use parking_lot::Mutex;
use serde_json::Value as Json;

use super::data_keys::{DATA_KEY, DataKeys};
use super::journal_lease::JournalLease;
use super::leases::{Leases, lease_key};
use super::link::Link;
use super::objects::{Condition, Objects};
use super::read_ahead::ReadAhead;
use super::segments::{JOURNALS, Segments};
use super::signals::Signals;
use super::tenure::{LeaseRecord, Tenure};
use crate::cipher::{Cipher, random_bytes};
use crate::contract::{Cursor, EXPORTED, Guard, Lease, Readers, Signal, Store, Visitor};
use crate::remote::{Holder, Remote};

/// How long a process that is ending waits for its releases.
const EXIT_PATIENCE: Duration = seconds(10);

pub struct TeamStore {
    link: Arc<Link>,
    leases: Leases,
    segments: Arc<Segments>,
    signals: Signals,
    read_ahead: ReadAhead,
    data_keys: DataKeys,
    /// By deploy, the holder for whom this process has found the journal's end. Until that lease
    /// ends, only this process adds to the journal.
    ends_found: Mutex<BTreeMap<DeployId, String>>,
    /// The tasks of this process queue here for a lock, and only the first asks the storage.
    queues: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

fn summary_in(record: LeaseRecord) -> Option<Json> {
    record.summary.filter(|_| record.is_released)
}

impl TeamStore {
    /// It makes no call until it is used.
    pub fn new(
        objects: Arc<dyn Objects>,
        system: Arc<dyn System>,
        operators_key: Option<Cipher>,
    ) -> Self {
        let link = Arc::new(Link::new(objects, system));
        Self {
            leases: Leases::new(&link),
            segments: Arc::new(Segments::new(&link)),
            signals: Signals::new(&link),
            read_ahead: ReadAhead::new(&link),
            data_keys: DataKeys::new(&link, operators_key),
            ends_found: Mutex::default(),
            queues: Mutex::default(),
            link,
        }
    }

    /// Fails unless this caller could store a secret and read it back. It stores nothing.
    pub async fn prove_key(&self) -> Result<()> {
        let (scope, key) = ("probes", random_bytes::<32>()?);
        let wrapped = self.data_keys.wrap(scope, &key).await?;
        ensure!(self.data_keys.unwrap(scope, &wrapped).await? == key, "the key changes its input");
        Ok(())
    }

    fn journal_lease(&self, id: &DeployId, tenure: Tenure) -> Box<dyn Lease> {
        Box::new(JournalLease { id: id.clone(), tenure, segments: self.segments.clone() })
    }

    fn own_writer(&self, id: &DeployId) -> Option<String> {
        self.leases.own(&lease_key(id)).map(|own| own.holding.lock().record.writer.clone())
    }

    async fn writer(&self, id: &DeployId) -> Result<String> {
        match self.own_writer(id) {
            Some(writer) => Ok(writer),
            None => Ok(self.leases.look(&lease_key(id)).await?.record.writer),
        }
    }

    /// Learns from the lease how long the journal is at least. Returns whether it is no longer.
    async fn find_length(&self, id: &DeployId) -> Result<bool> {
        let key = lease_key(id);
        let record = match self.leases.last_seen(&key) {
            Some(record) => record,
            None => self.leases.look(&key).await?.record,
        };
        self.segments.note_filled(id, record.segments);
        let Some(writer) = self.own_writer(id) else { return Ok(false) };
        if self.ends_found.lock().get(id) != Some(&writer) {
            self.segments.count(id, false).await?;
            self.ends_found.lock().insert(id.clone(), writer);
        }
        Ok(true)
    }
}

#[async_trait]
impl Store for TeamStore {
    fn locate(&self, key: &str) -> String {
        let journal = key.strip_prefix("deploys/").and_then(|it| it.strip_suffix("journal.jsonl"));
        self.link.objects.locate(&journal.map_or(key.to_owned(), |id| format!("{JOURNALS}{id}")))
    }

    fn known_owner(&self) -> Option<String> {
        self.link.known_manifest().map(|manifest| manifest.owner.clone())
    }

    async fn claim_owner(&self, _: &str) -> Result<String> {
        Ok(self.link.manifest().await?.owner.clone())
    }

    fn remote(&self) -> Option<&dyn Remote> {
        Some(self)
    }

    async fn cipher(&self, scope: &str) -> Result<Cipher> {
        self.data_keys.cipher(scope).await
    }

    async fn deploy_ids(&self) -> Result<Vec<DeployId>> {
        let names = self.link.folders(JOURNALS).await?;
        let mut ids: Vec<_> = names.iter().filter_map(|name| DeployId::parse(name).ok()).collect();
        ids.sort();
        Ok(ids)
    }

    async fn journal_size(&self, id: &DeployId) -> Result<u64> {
        self.segments.count(id, self.find_length(id).await?).await
    }

    async fn summaries(&self) -> Result<BTreeMap<DeployId, Option<Json>>> {
        let (ids, mut leases) = futures::try_join!(self.deploy_ids(), self.leases.all())?;
        let with_summary = |id| {
            let summary = leases.remove(&id).and_then(summary_in);
            (id, summary)
        };
        Ok(ids.into_iter().map(with_summary).collect())
    }

    async fn summary(&self, id: &DeployId) -> Result<Option<Json>> {
        Ok(summary_in(self.leases.look(&lease_key(id)).await?.record))
    }

    async fn keep_summary(&self, id: &DeployId, journal_size: u64, summary: Json) -> Result<()> {
        if let Some(own) = self.leases.own(&lease_key(id)) {
            let record = &mut own.holding.lock().record;
            (record.segments, record.summary) = (journal_size, Some(summary));
        }
        Ok(())
    }

    async fn change_marks(&self) -> Result<BTreeMap<DeployId, String>> {
        self.leases.marks().await
    }

    async fn read_journal(
        &self,
        id: &DeployId,
        from: Cursor,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        self.segments.read(id, from, self.find_length(id).await?, visit).await
    }

    async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>> {
        Ok(self.leases.take(&lease_key(id)).await?.map(|tenure| self.journal_lease(id, tenure)))
    }

    async fn inherit_lease(&self, id: &DeployId, file: File) -> Result<Option<Box<dyn Lease>>> {
        let holding = serde_json::from_reader(std::io::BufReader::new(file))?;
        Ok(Some(self.journal_lease(id, self.leases.inherit(holding))))
    }

    async fn is_leased(&self, id: &DeployId) -> Result<bool> {
        self.leases.is_held(&lease_key(id)).await
    }

    async fn send_signal(&self, id: &DeployId, signal: &Signal) -> Result<()> {
        self.signals.send(id, &self.writer(id).await?, signal).await
    }

    async fn signals(&self, id: &DeployId) -> Result<Vec<Signal>> {
        self.signals.read(id, &self.writer(id).await?).await
    }

    /// Each holder of the lease has signals of its own.
    async fn clear_signals(&self, _: &DeployId) -> Result<()> {
        Ok(())
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.read_ahead.get(key).await?.map(|object| object.content))
    }

    fn read_ahead(&self, key: &str) {
        self.read_ahead.begin(key);
    }

    async fn put(&self, key: &str, content: Vec<u8>, _: Readers) -> Result<()> {
        let in_deploy = key.strip_prefix("deploys/").and_then(|rest| rest.split_once('/'));
        let Some((id, name)) = in_deploy else {
            return self.link.put(key, &content, Condition::Any).await.map(drop);
        };
        if let Some(own) = self.leases.own(&lease_key(&DeployId::from_stored(id)))
            && name == EXPORTED
        {
            own.holding.lock().record.summary = None;
        }
        // A holder that froze with this write in hand must not replace its successor's order. So
        // it overwrites only what it saw before it last confirmed its lease.
        let mut condition = Condition::Absent;
        while !self.link.put(key, &content, condition).await? {
            condition = Condition::still(self.link.get(key).await?.as_ref());
        }
        Ok(())
    }

    async fn swap(&self, key: &str, seen: Option<&[u8]>, content: Vec<u8>) -> Result<bool> {
        let found = if seen.is_some() { self.link.get(key).await? } else { None };
        let is_unchanged = found.as_ref().map(|object| &object.content[..]) == seen;
        Ok(is_unchanged && self.link.put(key, &content, Condition::still(found.as_ref())).await?)
    }

    async fn list(&self, key: &str) -> Result<Vec<String>> {
        let (prefix, keys) = (format!("{key}/"), self.keys_under(key).await?);
        let names = keys.iter().filter_map(|other| other.strip_prefix(&prefix));
        Ok(names.filter(|name| !name.contains('/')).map(str::to_owned).collect())
    }

    async fn erase(&self, key: &str) -> Result<()> {
        self.link.erase(key).await
    }

    async fn lock(&self, name: &str) -> Result<Guard> {
        let queue = self.queues.lock().entry(name.to_owned()).or_default().clone();
        let (turn, key) = (queue.lock_owned().await, format!("locks/{}", fingerprint(name)));
        loop {
            if let Some(tenure) = self.leases.take(&key).await? {
                return Ok(Box::new((tenure, turn)));
            }
            self.leases.watch(&key, Duration::ZERO, &drop).await?;
        }
    }
}

#[async_trait]
impl Remote for TeamStore {
    async fn watch_holder(
        &self,
        id: &DeployId,
        longer: Duration,
        on_wait: &(dyn Fn(Duration) + Sync),
    ) -> Result<Holder> {
        self.leases.watch(&lease_key(id), longer, on_wait).await
    }

    fn was_free(&self, id: &DeployId) -> bool {
        self.leases.last_seen(&lease_key(id)).is_some_and(|record| record.is_released)
    }

    async fn confirm_leases(&self) -> Result<()> {
        self.link.confirm().await
    }

    fn time_left(&self) -> Duration {
        self.link.time_left()
    }

    fn outage(&self) -> Option<String> {
        self.link.outage()
    }

    async fn keys_under(&self, key: &str) -> Result<Vec<String>> {
        let keys = self.link.list(&format!("{key}/")).await?.into_iter().map(|it| it.key);
        Ok(keys.filter(|key| key.rsplit('/').next() != Some(DATA_KEY)).collect())
    }

    async fn finish(&self) {
        self.link.tasks.close();
        tokio::time::timeout(EXIT_PATIENCE, self.link.tasks.wait()).await.ok();
    }
}
