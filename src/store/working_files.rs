//! Files that other programs need by path. In the home folder's own store they are simply there. A
//! remote store keeps them, and each machine works on a copy.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use mudeck_model::clock::blocking;

use crate::deploy::StoredDeploy;
use crate::local::DeployFolder;
use crate::vault::{KEYS, Vault};

impl StoredDeploy {
    fn shared_keys(&self) -> Option<Vault> {
        self.store.remote().map(|_| self.vault(KEYS))
    }

    /// Puts a private key in the folder, if the deploy has it. Returns whether it has.
    pub async fn fetch_key(&self, folder: &DeployFolder, name: &str) -> Result<bool> {
        let Some(keys) = self.shared_keys() else { return Ok(folder.key_path(name).exists()) };
        let Some(key) = keys.read_bytes(name).await? else { return Ok(false) };
        blocking(|| folder.save_key(name, &key)).map(|()| true)
    }

    pub async fn save_key(&self, folder: &DeployFolder, name: &str, key: &[u8]) -> Result<()> {
        if let Some(keys) = self.shared_keys() {
            keys.write_bytes(name, key.to_vec()).await?;
        }
        blocking(|| folder.save_key(name, key))
    }

    /// Makes the folder's file and the store's have the same lines. A line that was added to or
    /// removed from either since the last merge is added to or removed from both.
    pub async fn merge_lines(&self, folder: &DeployFolder, name: &str) -> Result<()> {
        if self.store.remote().is_none() {
            return Ok(());
        }
        let (path, base_path) = (folder.path(name), folder.path(&format!("{name}.merged")));
        let read = |path| std::fs::read_to_string(path).ok();
        loop {
            let stored = self.store.get(&self.key(name)).await?;
            let theirs = String::from_utf8_lossy(stored.as_deref().unwrap_or_default());
            let (ours, base) = (read(&path), read(&base_path).unwrap_or_default());
            let merged = merge(&base, ours.as_ref().unwrap_or(&base), &theirs);
            let (key, content) = (self.key(name), merged.clone().into_bytes());
            let is_stored =
                merged == theirs || self.store.swap(&key, stored.as_deref(), content).await?;
            // Another program may have added a line meanwhile.
            if is_stored && read(&path) == ours {
                if ours.as_ref() != Some(&merged) {
                    folder.write(&path, merged.as_bytes())?;
                }
                return folder.write(&base_path, merged.as_bytes());
            }
        }
    }

    /// Erases this machine's copies of what `erase_keys` erased from a remote store.
    pub fn erase_copies_of_keys(&self, folder: &DeployFolder) -> Result<()> {
        let path = folder.path(KEYS);
        if self.store.remote().is_none() || !path.exists() {
            return Ok(());
        }
        std::fs::remove_dir_all(&path).with_context(|| format!("cannot erase {}", path.display()))
    }
}

fn merge(base: &str, ours: &str, theirs: &str) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| BTreeSet::from_iter(text.lines()));
    let is_kept =
        |line: &&&str| !base.contains(*line) || ours.contains(*line) && theirs.contains(*line);
    ours.union(&theirs).filter(is_kept).map(|line| format!("{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_keeps_each_sides_additions_and_removals() {
        assert_eq!(merge("a\nb\nc\n", "b\nc\nd\n", "a\nb\ne\n"), "b\nd\ne\n");
    }
}
