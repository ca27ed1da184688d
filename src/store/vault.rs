//! A folder of encrypted items: a deploy's, or one with a name that several deploys may read.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::disk::Disk;
use super::folder::DeployFolder;
use super::home::Home;
use super::seal::Seal;

/// The ending of every encrypted file.
pub(super) const SEALED: &str = ".sealed";

#[derive(Serialize, Deserialize)]
pub struct Secret {
    /// Changes with the value, and says nothing about it.
    pub version: String,
    pub value: Json,
}

pub struct Vault {
    path: PathBuf,
    disk: Disk,
}

fn is_name(word: &str) -> bool {
    (1..=110).contains(&word.len())
        && word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
}

impl Home {
    pub fn vault(&self, name: &str) -> Result<Vault> {
        ensure!(is_name(name), "a vault's name is letters, digits, `_`, `.` and `-`");
        Ok(Vault { path: self.path("vaults").join(name), disk: self.disk })
    }
}

impl DeployFolder {
    pub fn secrets(&self) -> Vault {
        Vault { path: self.key_path("secrets"), disk: self.home.disk }
    }

    /// The baskets and orders that hold secrets.
    pub(super) fn sealed_files(&self) -> Vault {
        Vault { path: self.key_path("files"), disk: self.home.disk }
    }
}

impl Vault {
    /// An item is `NAME`, or a server's `SERVER/NAME`.
    fn path_of(&self, item: &str) -> Result<PathBuf> {
        ensure!(
            item.splitn(2, '/').all(is_name),
            "a secret's name is letters, digits, `_`, `.` and `-`"
        );
        Ok(self.path.join(item.replace('/', "+") + SEALED))
    }

    pub fn items(&self) -> Vec<String> {
        let names =
            fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut items: Vec<_> = names
            .filter_map(|name| Some(name.to_str()?.strip_suffix(SEALED)?.replace('+', "/")))
            .collect();
        items.sort();
        items
    }

    pub fn has(&self, item: &str) -> bool {
        self.path_of(item).is_ok_and(|path| path.exists())
    }

    pub(super) fn read<T: DeserializeOwned>(&self, item: &str) -> Result<Option<T>> {
        let path = self.path_of(item)?;
        let read =
            || anyhow::Ok(serde_json::from_slice(&Seal::of_operator()?.open(&fs::read(&path)?)?)?);
        path.exists()
            .then(read)
            .transpose()
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub(super) fn write(&self, item: &str, value: &impl Serialize) -> Result<()> {
        self.disk.make_folder(&self.path)?;
        Disk::PRIVATE
            .write(&self.path_of(item)?, &Seal::of_operator()?.close(serde_json::to_vec(value)?)?)
    }

    pub fn get(&self, item: &str) -> Result<Option<Secret>> {
        self.read(item)
    }

    pub fn set(&self, item: &str, value: Json) -> Result<()> {
        self.write(item, &Secret { version: uuid::Uuid::new_v4().simple().to_string(), value })
    }

    pub fn erase(&self, item: &str) -> Result<()> {
        let path = self.path_of(item)?;
        path.exists()
            .then(|| fs::remove_file(&path))
            .transpose()
            .map(drop)
            .with_context(|| format!("cannot erase {}", path.display()))
    }
}
