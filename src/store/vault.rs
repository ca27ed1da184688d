//! A set of encrypted items: a deploy's, or one with a name that several deploys may read.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use mudeck_model::{Secrecy, Secret, System};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::contract::{Readers, Store};
use crate::deploy::StoredDeploy;

/// The ending of every encrypted document.
pub(crate) const SEALED: &str = ".sealed";
/// All that a cleanup erases is under this.
pub(crate) const KEYS: &str = "keys";

pub struct StoredSecret {
    /// It changes with the value, and says nothing about it.
    pub version: String,
    pub value: Secret<Json>,
}

/// What is encrypted.
#[derive(Serialize, Deserialize)]
struct Item {
    version: String,
    value: Json,
}

pub struct Vault {
    store: Arc<dyn Store>,
    key: String,
    /// What its cipher is for.
    scope: String,
}

fn is_name(word: &str) -> bool {
    (1..=110).contains(&word.len())
        && word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
}

impl StoredDeploy {
    pub fn secrets(&self) -> Vault {
        self.vault(&format!("{KEYS}/secrets"))
    }

    pub(crate) fn vault(&self, folder: &str) -> Vault {
        Vault { store: self.store.clone(), key: self.key(folder), scope: self.scope() }
    }

    /// Encrypted files that a cleanup erases.
    pub fn private_files(&self) -> Vault {
        self.vault(&format!("{KEYS}/files"))
    }

    /// The baskets and orders that hold secrets.
    pub(crate) fn sealed_files(&self, secrecy: Secrecy) -> Vault {
        if secrecy.outlasts_cleanup { self.vault("sealed") } else { self.private_files() }
    }

    /// Fails unless this caller can encrypt the deploy's secrets.
    pub async fn prove_cipher(&self) -> Result<()> {
        self.store.cipher(&self.scope()).await.map(drop)
    }

    /// Erases the deploy's SSH keys, its secrets, and the documents that hold any.
    pub async fn erase_keys(&self) -> Result<()> {
        self.store.erase(&self.key(KEYS)).await
    }
}

impl Vault {
    pub fn named(store: &Arc<dyn Store>, name: &str) -> Result<Self> {
        ensure!(is_name(name), "a vault's name is letters, digits, `_`, `.` and `-`");
        let key = format!("vaults/{name}");
        Ok(Self { store: store.clone(), scope: key.clone(), key })
    }

    /// An item is `NAME`, or a resource's `RESOURCE/NAME`.
    fn key_of(&self, item: &str) -> Result<String> {
        let is_valid = item.splitn(2, '/').all(is_name);
        ensure!(is_valid, "a secret's name is letters, digits, `_`, `.` and `-`");
        Ok(format!("{}/{}{SEALED}", self.key, item.replace('/', "+")))
    }

    /// The items' names. It needs no key.
    pub async fn items(&self) -> Result<Vec<String>> {
        let names = self.store.list(&self.key).await?;
        let item = |name: &String| Some(name.strip_suffix(SEALED)?.replace('+', "/"));
        let mut items: Vec<_> = names.iter().filter_map(item).collect();
        items.sort();
        Ok(items)
    }

    pub async fn read_bytes(&self, item: &str) -> Result<Option<Vec<u8>>> {
        let key = self.key_of(item)?;
        let Some(encrypted) = self.store.get(&key).await? else { return Ok(None) };
        let read = async { self.store.cipher(&self.scope).await?.decrypt(&encrypted).map(Some) };
        read.await.with_context(|| format!("cannot read {}", self.store.locate(&key)))
    }

    pub async fn write_bytes(&self, item: &str, content: Vec<u8>) -> Result<()> {
        let key = self.key_of(item)?;
        let encrypted = self.store.cipher(&self.scope).await?.encrypt(content)?;
        self.store.put(&key, encrypted, Readers::Writer).await
    }

    pub(crate) async fn read<T: DeserializeOwned>(&self, item: &str) -> Result<Option<T>> {
        let (key, content) = (self.key_of(item)?, self.read_bytes(item).await?);
        let parsed = content.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        parsed.with_context(|| format!("cannot read {}", self.store.locate(&key)))
    }

    pub(crate) async fn write(&self, item: &str, value: &(impl Serialize + Sync)) -> Result<()> {
        self.write_bytes(item, serde_json::to_vec(value)?).await
    }

    pub async fn get(&self, item: &str) -> Result<Option<StoredSecret>> {
        let found = self.read(item).await?;
        Ok(found.map(|Item { version, value }| StoredSecret { version, value: Secret::new(value) }))
    }

    pub async fn set(&self, item: &str, value: Json, system: &dyn System) -> Result<()> {
        self.write(item, &Item { version: system.uuid().simple().to_string(), value }).await
    }

    pub async fn erase(&self, item: &str) -> Result<()> {
        self.store.erase(&self.key_of(item)?).await
    }
}
