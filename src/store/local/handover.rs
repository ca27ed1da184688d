//! Moves a deploy's folder to another home folder, as one encrypted file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Component, Path};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use mudeck_model::{DeployId, FORMAT};
use serde::{Deserialize, Serialize};

use super::disk::Disk;
use super::operator_key::operator_cipher;
use super::store::{LOCK, LocalStore, SIGNALS};
use crate::cipher::{Cipher, random_bytes};
use crate::contract::Lease;
use crate::deploy::{EXPORTED, IMPORTED, JOURNAL, StoredDeploy};
use crate::documents::CACHE;
use crate::vault::SEALED;

const HEADER: &[u8] = b"mudeck export\n";

/// What means something only here.
const LEFT_BEHIND: [&str; 7] = [LOCK, SIGNALS, CACHE, "checkpoints", "roles", EXPORTED, IMPORTED];
const MOST_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Archive {
    format: u32,
    id: DeployId,
    /// In base64. What was encrypted for its maker is not, since the whole archive is.
    files: BTreeMap<String, String>,
}

impl LocalStore {
    fn stored(&self, id: &DeployId) -> StoredDeploy {
        StoredDeploy { store: Arc::new(self.clone()), id: id.clone() }
    }

    /// The lease shows that no run is changing the deploy meanwhile.
    pub async fn export(
        &self,
        id: &DeployId,
        _lease: Box<dyn Lease>,
        to: &Path,
        cipher: &Cipher,
    ) -> Result<()> {
        // A journal that cannot be acted on here is not handed on.
        self.stored(id).ledger().await?;
        let folder = self.home.deploy(id);
        let (root, mut files) = (folder.path(""), BTreeMap::new());
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || !LEFT_BEHIND.iter().any(|name| entry.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(&root).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let name = entry.path().strip_prefix(&root)?.to_string_lossy().into_owned();
            if entry.file_type().is_file() {
                let read = || {
                    anyhow::Ok(if name.ends_with(SEALED) {
                        operator_cipher(&self.home)?.decrypt(&fs::read(entry.path())?)?
                    } else {
                        fs::read(entry.path())?
                    })
                };
                files.insert(
                    name.clone(),
                    BASE64_STANDARD.encode(
                        read()
                            .with_context(|| format!("cannot read {}", entry.path().display()))?,
                    ),
                );
            }
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&serde_json::to_vec(&Archive {
            format: FORMAT,
            id: id.clone(),
            files,
        })?)?;
        let content = [HEADER, &cipher.encrypt(packed.finish()?)?].concat();
        // The mark comes first: after a crash there may be no file, but never two homes that may
        // write.
        let was_exported = folder.path(EXPORTED).exists();
        self.home.disk.write(&folder.path(EXPORTED), b"")?;
        Disk::PRIVATE.write(&std::path::absolute(to)?, &content).inspect_err(|_| {
            if !was_exported {
                fs::remove_file(folder.path(EXPORTED)).ok();
            }
        })
    }
}

fn unpack(from: &Path, cipher: impl FnOnce() -> Result<Cipher>) -> Result<Archive> {
    let mut content = Vec::new();
    fs::File::open(from)?.take(MOST_BYTES).read_to_end(&mut content)?;
    let packed = content.strip_prefix(HEADER).context("it was not written by `mudeck export`")?;
    let packed = cipher()?.decrypt(packed)?;
    let archive: Archive = serde_json::from_reader(std::io::BufReader::new(
        GzDecoder::new(&packed[..]).take(MOST_BYTES),
    ))
    .context("it is damaged, or passes 1 GiB")?;
    ensure!(
        archive.format <= FORMAT,
        "it has format {}, and this mudeck knows {FORMAT}; upgrade mudeck",
        archive.format
    );
    let is_inside = |name: &String| {
        !name.is_empty()
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    ensure!(
        DeployId::parse(&archive.id).as_ref() == Ok(&archive.id)
            && archive.files.keys().all(is_inside),
        "it names a file outside a deploy's folder"
    );
    Ok(archive)
}

impl LocalStore {
    pub async fn import(
        &self,
        from: &Path,
        cipher: impl FnOnce() -> Result<Cipher>,
    ) -> Result<DeployId> {
        let archive =
            unpack(from, cipher).with_context(|| format!("cannot import {}", from.display()))?;
        let (folder, _lock) = (self.home.deploy(&archive.id), self.home.wait_for_lock("import")?);
        let stored = self.stored(&archive.id);
        if stored.exists().await? && !stored.is_exported().await? {
            bail!("this home folder has {} already", archive.id);
        }
        let staging = tempfile::Builder::new().prefix("import-").tempdir_in(self.home.path(""))?;
        let new = staging.path().join("new");
        let import_id = BASE64_STANDARD.encode(hex::encode(random_bytes::<8>()?));
        for (name, content) in archive.files.iter().chain([(&IMPORTED.to_owned(), &import_id)]) {
            let (path, mut content) = (new.join(name), BASE64_STANDARD.decode(content)?);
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
            "{} is older than what this home folder has of {}",
            from.display(),
            archive.id
        );
        self.home.disk.make_folder(&self.home.path("deploys"))?;
        if folder.path("").exists() {
            fs::rename(folder.path(""), staging.path().join("old"))?;
        }
        fs::rename(new, folder.path(""))
            .with_context(|| format!("cannot write {}", folder.path("").display()))?;
        Ok(archive.id)
    }
}
