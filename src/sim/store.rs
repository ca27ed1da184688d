//! The in-memory store as one process sees it: writes take time, and can be cut short by a kill.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use mudeck_model::{DeployId, Entry};
use mudeck_store::{Cipher, Cursor, Guard, Lease, MemoryStore, Readers, Signal, Store, Visitor};

use crate::process::Process;

const WRITE_TIME: Duration = Duration::from_millis(5);

pub struct SimStore(pub Arc<Process>);

struct SimLease {
    process: Arc<Process>,
    lease: Box<dyn Lease>,
}

async fn write<T>(process: &Process, write: impl Future<Output = T>) -> T {
    tokio::time::sleep(WRITE_TIME).await;
    process.kill_point().await;
    let result = write.await;
    process.kill_point().await;
    result
}

#[async_trait]
impl Lease for SimLease {
    async fn append(&mut self, end: Cursor, entries: &[Entry]) -> Result<Cursor> {
        if let Some(left) = self.process.world.appends_left.lock().as_mut() {
            *left = left.checked_sub(1).context("the store is full")?;
        }
        // What is read back has been through JSON, as it has with a real store.
        let entries: Vec<Entry> = serde_json::from_slice(&serde_json::to_vec(entries)?)?;
        write(&self.process, self.lease.append(end, &entries)).await
    }

    fn into_file(self: Box<Self>) -> Option<File> {
        None
    }
}

impl SimStore {
    fn memory(&self) -> &MemoryStore {
        &self.0.world.store
    }
}

#[async_trait]
impl Store for SimStore {
    fn locate(&self, key: &str) -> String {
        self.memory().locate(key)
    }

    fn known_owner(&self) -> Option<String> {
        self.memory().known_owner()
    }

    async fn claim_owner(&self, proposed: &str) -> Result<String> {
        self.memory().claim_owner(proposed).await
    }

    async fn cipher(&self, scope: &str) -> Result<Cipher> {
        self.memory().cipher(scope).await
    }

    async fn deploy_ids(&self) -> Result<Vec<DeployId>> {
        self.memory().deploy_ids().await
    }

    async fn journal_size(&self, id: &DeployId) -> Result<u64> {
        self.memory().journal_size(id).await
    }

    async fn read_journal(
        &self,
        id: &DeployId,
        from: Cursor,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        self.memory().read_journal(id, from, visit).await
    }

    async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>> {
        let lease = self.memory().try_lease(id).await?;
        Ok(lease.map(|lease| Box::new(SimLease { process: self.0.clone(), lease }) as _))
    }

    async fn is_leased(&self, id: &DeployId) -> Result<bool> {
        self.memory().is_leased(id).await
    }

    async fn send_signal(&self, id: &DeployId, signal: &Signal) -> Result<()> {
        write(&self.0, self.memory().send_signal(id, signal)).await
    }

    async fn signals(&self, id: &DeployId) -> Result<Vec<Signal>> {
        self.memory().signals(id).await
    }

    async fn clear_signals(&self, id: &DeployId) -> Result<()> {
        self.memory().clear_signals(id).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.memory().get(key).await
    }

    async fn put(&self, key: &str, content: Vec<u8>, readers: Readers) -> Result<()> {
        write(&self.0, self.memory().put(key, content, readers)).await
    }

    async fn list(&self, key: &str) -> Result<Vec<String>> {
        self.memory().list(key).await
    }

    async fn erase(&self, key: &str) -> Result<()> {
        write(&self.0, self.memory().erase(key)).await
    }

    async fn lock(&self, name: &str) -> Result<Guard> {
        self.memory().lock(name).await
    }
}
