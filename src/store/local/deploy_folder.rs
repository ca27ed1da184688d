//! A deploy's files that other programs must be given by path, such as its SSH keys.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mudeck_model::DeployId;

use super::home::Home;
use crate::vault::KEYS;

#[derive(Clone, Debug)]
pub struct DeployFolder {
    pub home: Home,
    pub id: DeployId,
}

impl DeployFolder {
    fn within_home(&self, name: &str) -> String {
        format!("{}/{}/{name}", self.home.deploys, self.id)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path(&self.within_home(name))
    }

    pub fn open_to_append(&self, name: &str) -> Result<File> {
        self.home.open_to_append(&self.within_home(name))
    }

    /// `path` is one that `path` gave, or is under one.
    pub fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        let name = path.strip_prefix(self.path(""))?.to_string_lossy();
        self.home.write_privately(&self.within_home(&name), content)
    }

    /// The same for a folder.
    pub fn make_folder(&self, path: &Path) -> Result<()> {
        self.home.disk.make_folder(path)
    }

    pub fn key_path(&self, name: &str) -> PathBuf {
        self.path(&format!("{KEYS}/{name}"))
    }

    pub fn save_key(&self, name: &str, content: &[u8]) -> Result<()> {
        self.home.write_privately(&self.within_home(&format!("{KEYS}/{name}")), content)
    }
}
