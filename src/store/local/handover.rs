//! Moves a deploy's folder to another home folder, as one encrypted file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::disk::Disk;
use super::folder::DeployFolder;
use super::home::Home;
use super::seal::Seal;
use super::vault::SEALED;
use crate::model::{FORMAT, parse_deploy_id};

const HEADER: &[u8] = b"mudeck export\n";
const EXPORTED: &str = "exported";
const IMPORTED: &str = "imported";
/// What means something only here.
const LEFT_BEHIND: [&str; 6] =
    ["lock", "requests.jsonl", "listing.json", "roles", EXPORTED, IMPORTED];
const MOST_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Parcel {
    format: u32,
    id: String,
    /// In base64. What was encrypted for its maker is not, since the whole parcel is.
    files: BTreeMap<String, String>,
}

impl DeployFolder {
    pub fn is_exported(&self) -> bool {
        self.path(EXPORTED).exists()
    }

    /// Whoever imports a deploy owns it.
    pub fn is_imported(&self) -> bool {
        self.path(IMPORTED).exists()
    }

    pub fn require_not_exported(&self) -> Result<()> {
        ensure!(
            !self.is_exported(),
            "{} was exported, so only the home folder that imported it may change it; `mudeck import FILE` brings it back",
            self.id
        );
        Ok(())
    }

    pub fn export(&self, to: &Path, seal: &Seal) -> Result<()> {
        let _lock = self.take_lock_even_if_exported()?;
        // A journal that cannot be acted on here is not handed on.
        self.ledger()?;
        let (root, mut files) = (self.path(""), BTreeMap::new());
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || !LEFT_BEHIND.iter().any(|name| entry.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(&root).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let name = entry.path().strip_prefix(&root)?.to_string_lossy().into_owned();
            if entry.file_type().is_file() {
                let read = || {
                    anyhow::Ok(if name.ends_with(SEALED) {
                        Seal::of_operator()?.open(&fs::read(entry.path())?)?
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
        packed.write_all(&serde_json::to_vec(&Parcel {
            format: FORMAT,
            id: self.id.clone(),
            files,
        })?)?;
        let content = [HEADER, &seal.close(packed.finish()?)?].concat();
        // The mark comes first: after a crash there may be no file, but never two homes that may write.
        let was_exported = self.is_exported();
        self.home.disk.write(&self.path(EXPORTED), b"")?;
        Disk::PRIVATE.write(&std::path::absolute(to)?, &content).inspect_err(|_| {
            if !was_exported {
                fs::remove_file(self.path(EXPORTED)).ok();
            }
        })
    }
}

fn unpack(from: &Path, seal: impl FnOnce() -> Result<Seal>) -> Result<Parcel> {
    let mut content = Vec::new();
    fs::File::open(from)?.take(MOST_BYTES).read_to_end(&mut content)?;
    let packed = content.strip_prefix(HEADER).context("it was not written by `mudeck export`")?;
    let packed = seal()?.open(packed)?;
    let parcel: Parcel = serde_json::from_reader(std::io::BufReader::new(
        GzDecoder::new(&packed[..]).take(MOST_BYTES),
    ))
    .context("it is damaged, or passes 1 GiB")?;
    ensure!(
        parcel.format <= FORMAT,
        "it has format {}, and this mudeck knows {FORMAT}; upgrade mudeck",
        parcel.format
    );
    let is_inside = |name: &String| {
        !name.is_empty()
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    ensure!(
        parse_deploy_id(&parcel.id).as_ref() == Ok(&parcel.id)
            && parcel.files.keys().all(is_inside),
        "it names a file outside a deploy's folder"
    );
    Ok(parcel)
}

impl Home {
    pub fn import(&self, from: &Path, seal: impl FnOnce() -> Result<Seal>) -> Result<DeployFolder> {
        let parcel =
            unpack(from, seal).with_context(|| format!("cannot import {}", from.display()))?;
        let (folder, _turn) = (self.deploy(&parcel.id), self.wait_for_lock("import")?);
        if folder.exists() && !folder.is_exported() {
            bail!("this home folder has {} already", parcel.id);
        }
        let staging = tempfile::Builder::new().prefix("import-").tempdir_in(self.path(""))?;
        let new = staging.path().join("new");
        for (name, content) in parcel.files.iter().chain([(&IMPORTED.to_owned(), &String::new())]) {
            let (path, mut content) = (new.join(name), BASE64_STANDARD.decode(content)?);
            if name.ends_with(SEALED) {
                content = Seal::of_operator()?.close(content)?;
            }
            path.parent().map_or(Ok(()), |parent| self.disk.make_folder(parent))?;
            (if name.starts_with("keys/") { Disk::PRIVATE } else { self.disk })
                .write(&path, &content)?;
        }
        let journal_length =
            fs::metadata(new.join(super::folder::JOURNAL)).context("it has no journal")?.len();
        ensure!(
            journal_length >= folder.journal_length(),
            "{} is older than what this home folder has of {}",
            from.display(),
            parcel.id
        );
        self.disk.make_folder(&self.path("deploys"))?;
        if folder.path("").exists() {
            fs::rename(folder.path(""), staging.path().join("old"))?;
        }
        fs::rename(new, folder.path(""))
            .with_context(|| format!("cannot write {}", folder.path("").display()))?;
        Ok(folder)
    }
}
