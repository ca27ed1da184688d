//! Finds the home folder, and the deploys in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use nix::unistd;

use super::disk::Disk;
use super::folder::DeployFolder;
use super::lock::Lock;
use crate::model::tags;

#[derive(Clone, Debug)]
pub struct Home {
    /// The folder that the operator named.
    base: PathBuf,
    /// Where deploys are: the same, or the sandbox's corner of it.
    root: PathBuf,
    pub(super) disk: Disk,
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
        Ok(Self { disk: Disk::like(&base), base, root })
    }

    pub fn base(&self) -> &Path {
        &self.base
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

    /// Readable by its maker alone.
    pub fn write_privately(&self, name: &str, content: &[u8]) -> Result<()> {
        self.path(name).parent().map_or(Ok(()), |folder| self.disk.make_folder(folder))?;
        Disk::PRIVATE.write(&self.path(name), content)
    }

    pub fn open_to_append(&self, name: &str) -> Result<fs::File> {
        self.disk.open_to_append(&self.path(name))
    }

    /// Who owns the deploys made from here: `MUDECK_OWNER`, or an id made once for this folder.
    pub fn owner(&self) -> Result<String> {
        if let Some(owner) = std::env::var("MUDECK_OWNER").ok().filter(|owner| !owner.is_empty()) {
            if tags::portable(&owner) != owner {
                bail!("MUDECK_OWNER becomes a tag; use only letters, digits and _.:/=+-@");
            }
            return Ok(owner);
        }
        let path = self.path("owner");
        if !path.exists() {
            let _turn = self.wait_for_lock("owner")?;
            if !path.exists() {
                self.write("owner", format!("{}\n", uuid::Uuid::new_v4().simple()).as_bytes())?;
            }
        }
        let owner =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(owner.trim().to_owned())
    }

    /// The same, without making one: a query writes nothing.
    pub fn known_owner(&self) -> Option<String> {
        (self.path("owner").exists()
            || std::env::var_os("MUDECK_OWNER").is_some_and(|owner| !owner.is_empty()))
        .then(|| self.owner().ok())?
    }

    /// Blocks until no other process that uses this home folder holds the named lock.
    pub fn wait_for_lock(&self, name: &str) -> Result<Lock> {
        Lock::wait(self.open_to_append(&format!("locks/{name}"))?)
    }

    pub fn deploy(&self, id: &str) -> DeployFolder {
        DeployFolder::new(self.clone(), id)
    }

    pub fn deploys(&self) -> Result<Vec<DeployFolder>> {
        let path = self.path("deploys");
        let entries = match fs::read_dir(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let mut ids: Vec<_> =
            entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        ids.sort();
        Ok(ids.iter().map(|id| self.deploy(id)).filter(DeployFolder::exists).collect())
    }
}

pub fn user_name() -> String {
    let uid = unistd::getuid();
    unistd::User::from_uid(uid)
        .ok()
        .flatten()
        .map_or_else(|| format!("uid-{uid}"), |user| user.name)
}

pub fn host_name() -> String {
    unistd::gethostname().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}
