//! Finds the home folder, and makes files in it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use mudeck_model::DeployId;
use mudeck_model::text::fingerprint;

use super::deploy_folder::DeployFolder;
use super::disk::Disk;
use super::lock::Lock;

const DEPLOYS: &str = "deploys";

#[derive(Clone, Debug)]
pub struct Home {
    /// The folder that the operator named.
    base: PathBuf,
    /// Where deploys are: the same, or the sandbox's corner of it.
    root: PathBuf,
    /// Under the root, the folder that has a folder for each deploy.
    pub(super) deploys: String,
    config_folder: Option<PathBuf>,
    pub(super) disk: Disk,
}

/// Where the operator's own settings and keys are.
pub fn config_folder() -> Option<PathBuf> {
    Xdg::new().ok().map(|folders| folders.config_dir().join("mudeck"))
}

impl Home {
    pub fn find(named: Option<&Path>, sandbox: bool) -> Result<Self> {
        let base = match named {
            Some(path) => std::path::absolute(path).context("--home names no folder")?,
            None => {
                let state = Xdg::new().ok().and_then(|folders| folders.state_dir());
                state.context("there is no home folder; set MUDECK_HOME")?.join("mudeck")
            }
        };
        let root = if sandbox { base.join("sandbox") } else { base.clone() };
        let (disk, deploys) = (Disk::like(&base), DEPLOYS.to_owned());
        Ok(Self { disk, base, root, deploys, config_folder: config_folder() })
    }

    /// A private home at this path, which reads nothing of the operator's own.
    pub fn isolated(path: &Path) -> Self {
        let (base, root, deploys) = (path.into(), path.into(), DEPLOYS.to_owned());
        Self { base, root, deploys, config_folder: None, disk: Disk::PRIVATE }
    }

    /// The same home, keeping the working files of a remote store's deploys apart from its own.
    pub fn working_for(self, store: &str) -> Self {
        Self { deploys: format!("stores/{}", fingerprint(store)), ..self }
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    pub fn config_folder(&self) -> Option<&Path> {
        self.config_folder.as_deref()
    }

    pub fn is_sandbox(&self) -> bool {
        self.base != self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        self.disk.write(&self.path(name), content)
    }

    /// Readable by its maker alone. Its folder is the team's, so that anyone can erase it.
    pub fn write_privately(&self, name: &str, content: &[u8]) -> Result<()> {
        self.path(name).parent().map_or(Ok(()), |folder| self.disk.make_folder(folder))?;
        Disk::PRIVATE.write(&self.path(name), content)
    }

    pub fn open_to_append(&self, name: &str) -> Result<File> {
        self.disk.open_to_append(&self.path(name))
    }

    /// Blocks until no other process that uses this home folder holds the named lock.
    pub fn wait_for_lock(&self, name: &str) -> Result<Lock> {
        Lock::wait(self.open_to_append(&format!("locks/{name}"))?)
    }

    /// The folder and the name that `DeployFolder::key_path` makes this path from, if it does.
    pub fn deploy_with_key<'a>(&self, path: &'a Path) -> Option<(DeployFolder, &'a str)> {
        let id = path.strip_prefix(self.path(&self.deploys)).ok()?.iter().next()?.to_str()?;
        Some((self.deploy(&DeployId::parse(id).ok()?), path.file_name()?.to_str()?))
    }

    pub fn deploy(&self, id: &DeployId) -> DeployFolder {
        DeployFolder { home: self.clone(), id: id.clone() }
    }
}
