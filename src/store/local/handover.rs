//! Takes a whole deploy out of the home folder, or puts one in.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use mudeck_model::DeployId;

use super::disk::Disk;
use super::operator_key::operator_cipher;
use super::store::{LOCK, LocalStore, SIGNALS};
use crate::bundle::Bundle;
use crate::contract::{EXPORTED, SUMMARY};
use crate::deploy::{JOURNAL, StoredDeploy};
use crate::vault::SEALED;

/// What means something only here.
const LEFT_BEHIND: [&str; 6] = [LOCK, SIGNALS, SUMMARY, "checkpoints", "roles", EXPORTED];

impl LocalStore {
    pub fn bundle(&self, id: &DeployId) -> Result<Bundle> {
        let (root, mut files) = (self.home.deploy(id).path(""), BTreeMap::new());
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || !LEFT_BEHIND.iter().any(|name| entry.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(&root).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let name = entry.path().strip_prefix(&root)?.to_string_lossy().into_owned();
            if entry.file_type().is_file() {
                let read = || match name.ends_with(SEALED) {
                    true => operator_cipher(&self.home)?.decrypt(&fs::read(entry.path())?),
                    false => Ok(fs::read(entry.path())?),
                };
                let content =
                    read().with_context(|| format!("cannot read {}", entry.path().display()))?;
                files.insert(name, content);
            }
        }
        Ok(Bundle { id: id.clone(), files })
    }

    pub async fn import(&self, Bundle { id, files }: Bundle) -> Result<()> {
        let (folder, _lock) = (self.home.deploy(&id), self.home.wait_for_lock("import")?);
        let stored = StoredDeploy { store: Arc::new(self.clone()), id: id.clone() };
        if stored.exists().await? && stored.exported_to().await?.is_none() {
            bail!("this home folder has {id} already");
        }
        let staging = tempfile::Builder::new().prefix("import-").tempdir_in(self.home.path(""))?;
        let new = staging.path().join("new");
        for (name, mut content) in files {
            let path = new.join(&name);
            if name.ends_with(SEALED) {
                content = operator_cipher(&self.home)?.encrypt(content)?;
            }
            path.parent().map_or(Ok(()), |parent| self.home.disk.make_folder(parent))?;
            (if name.starts_with("keys/") { Disk::PRIVATE } else { self.home.disk })
                .write(&path, &content)?;
        }
        let journal_length = fs::metadata(new.join(JOURNAL)).context("it has no journal")?.len();
        ensure!(
            journal_length >= stored.journal_size().await?,
            "the file is older than what this home folder has of {id}"
        );
        self.home.disk.make_folder(&self.home.path("deploys"))?;
        if folder.path("").exists() {
            fs::rename(folder.path(""), staging.path().join("old"))?;
        }
        fs::rename(new, folder.path(""))
            .with_context(|| format!("cannot write {}", folder.path("").display()))
    }
}
