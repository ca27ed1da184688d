//! The home folder as a `Store`. A key is a path in it.

use std::fs::{self, File};
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use mudeck_model::clock::blocking;
use mudeck_model::{DeployId, tags};

use super::home::Home;
use super::journal_file::{self, FileLease};
use super::lines::Tail;
use super::lock::Lock;
use super::operator_key::operator_cipher;
use crate::cipher::Cipher;
use crate::contract::{Cursor, Guard, Lease, Readers, Signal, Store, Visitor};
use crate::deploy::JOURNAL;

pub(super) const LOCK: &str = "lock";
pub(super) const SIGNALS: &str = "requests.jsonl";
const OWNER: &str = "owner";

#[derive(Clone)]
pub struct LocalStore {
    pub home: Home,
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl LocalStore {
    /// `MUDECK_OWNER`, or else the id that was made once for this folder.
    fn owner(&self) -> Result<Option<String>> {
        if let Some(owner) = std::env::var("MUDECK_OWNER").ok().filter(|owner| !owner.is_empty()) {
            ensure!(
                tags::portable(&owner) == owner,
                "MUDECK_OWNER becomes a tag; use only letters, digits and _.:/=+-@"
            );
            return Ok(Some(owner));
        }
        let stored = if_found(fs::read_to_string(self.home.path(OWNER)));
        let stored = stored.with_context(|| format!("cannot read {}", self.locate(OWNER)))?;
        Ok(stored.map(|owner| owner.trim().to_owned()))
    }

    fn length_of_journal(&self, id: &DeployId) -> u64 {
        fs::metadata(self.home.deploy(id).path(JOURNAL)).map_or(0, |journal| journal.len())
    }
}

#[async_trait]
impl Store for LocalStore {
    fn locate(&self, key: &str) -> String {
        self.home.path(key).display().to_string()
    }

    fn known_owner(&self) -> Option<String> {
        self.owner().ok().flatten()
    }

    async fn claim_owner(&self, proposed: &str) -> Result<String> {
        if let Some(owner) = self.owner()? {
            return Ok(owner);
        }
        let _lock = self.lock(OWNER).await?;
        if let Some(owner) = self.owner()? {
            return Ok(owner);
        }
        self.home.write(OWNER, format!("{proposed}\n").as_bytes())?;
        Ok(proposed.to_owned())
    }

    async fn cipher(&self, _: &str) -> Result<Cipher> {
        operator_cipher(&self.home)
    }

    async fn deploy_ids(&self) -> Result<Vec<DeployId>> {
        let names = self.list("deploys").await?;
        let ids = names.iter().map(|name| DeployId::from_stored(name));
        Ok(ids.filter(|id| self.length_of_journal(id) > 0).collect())
    }

    async fn journal_size(&self, id: &DeployId) -> Result<u64> {
        Ok(self.length_of_journal(id))
    }

    async fn read_journal(
        &self,
        id: &DeployId,
        from: Cursor,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let path = self.home.deploy(id).path(JOURNAL);
        Ok(blocking(|| journal_file::read(&path, from, visit))?)
    }

    async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>> {
        self.inherit_lease(id, self.home.deploy(id).open_to_append(LOCK)?).await
    }

    async fn inherit_lease(&self, id: &DeployId, file: File) -> Result<Option<Box<dyn Lease>>> {
        let lock = blocking(|| Lock::take(file))?;
        Ok(lock.map(|lock| Box::new(FileLease::new(self.home.deploy(id), lock)) as _))
    }

    async fn is_leased(&self, id: &DeployId) -> Result<bool> {
        Ok(Lock::is_held(&self.home.deploy(id).path(LOCK)))
    }

    async fn send_signal(&self, id: &DeployId, signal: &Signal) -> Result<()> {
        let line = format!("{}\n", serde_json::to_string(signal)?);
        let mut file = self.home.deploy(id).open_to_append(SIGNALS)?;
        file.write_all(line.as_bytes()).context("cannot reach the worker")
    }

    async fn signals(&self, id: &DeployId) -> Result<Vec<Signal>> {
        Ok(Tail::new(self.home.deploy(id).path(SIGNALS)).read()?)
    }

    async fn clear_signals(&self, id: &DeployId) -> Result<()> {
        Ok(self.home.deploy(id).open_to_append(SIGNALS)?.set_len(0)?)
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let content = if_found(fs::read(self.home.path(key)));
        content.with_context(|| format!("cannot read {}", self.locate(key)))
    }

    async fn put(&self, key: &str, content: Vec<u8>, readers: Readers) -> Result<()> {
        blocking(|| match readers {
            Readers::Team => self.home.write(key, &content),
            Readers::Writer => self.home.write_privately(key, &content),
        })
    }

    async fn list(&self, key: &str) -> Result<Vec<String>> {
        let entries = if_found(fs::read_dir(self.home.path(key)));
        let entries = entries.with_context(|| format!("cannot read {}", self.locate(key)))?;
        let name = |entry: io::Result<fs::DirEntry>| entry.ok()?.file_name().into_string().ok();
        let mut names: Vec<_> = entries.into_iter().flatten().filter_map(name).collect();
        names.sort();
        Ok(names)
    }

    async fn erase(&self, key: &str) -> Result<()> {
        let path = self.home.path(key);
        let erased = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        if_found(erased).map(drop).with_context(|| format!("cannot erase {}", path.display()))
    }

    async fn lock(&self, name: &str) -> Result<Guard> {
        let (home, name) = (self.home.clone(), name.to_owned());
        Ok(Box::new(tokio::task::spawn_blocking(move || home.wait_for_lock(&name)).await??))
    }
}
