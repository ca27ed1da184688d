//! A whole deploy, on its way from one store to another.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use mudeck_model::{DeployId, FORMAT};
use serde::{Deserialize, Serialize};

use crate::cipher::{Cipher, random_bytes};
use crate::deploy::{FORMER_OWNER, IMPORTED};

const HEADER: &[u8] = b"mudeck export\n";
const MOST_BYTES: u64 = 1 << 30;

pub struct Bundle {
    pub id: DeployId,
    /// By their paths in a deploy's local folder. Those that a store encrypts are decrypted.
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What an exported file holds, encrypted as a whole.
#[derive(Serialize, Deserialize)]
struct Archive {
    format: u32,
    id: DeployId,
    /// In base64.
    files: BTreeMap<String, String>,
}

impl Bundle {
    /// The content of the file that `export` writes.
    pub(crate) fn seal(mut self, cipher: &Cipher) -> Result<Vec<u8>> {
        self.files.retain(|name, _| name != IMPORTED && name != FORMER_OWNER);
        let encoded = self.files.into_iter().map(|(name, it)| (name, BASE64_STANDARD.encode(it)));
        let archive = Archive { format: FORMAT, id: self.id, files: encoded.collect() };
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&serde_json::to_vec(&archive)?)?;
        Ok([HEADER, &cipher.encrypt(packed.finish()?)?].concat())
    }

    /// Reads such a file, and gives it a mark that tells this import from any other.
    pub fn open(path: &Path, cipher: impl FnOnce() -> Result<Cipher>) -> Result<Self> {
        let open = || {
            let Archive { id, files, .. } = read_archive(path, cipher)?;
            let decode = |(name, text)| anyhow::Ok((name, BASE64_STANDARD.decode(text)?));
            let mut files: BTreeMap<_, _> = files.into_iter().map(decode).collect::<Result<_>>()?;
            files.insert(IMPORTED.to_owned(), hex::encode(random_bytes::<8>()?).into_bytes());
            anyhow::Ok(Self { id, files })
        };
        open().with_context(|| format!("cannot import {}", path.display()))
    }

    /// Lets the store that takes it clean it up, as its owner could.
    pub fn give_up_ownership(&mut self, owner: &str) {
        self.files.insert(FORMER_OWNER.to_owned(), owner.into());
    }
}

fn read_archive(from: &Path, cipher: impl FnOnce() -> Result<Cipher>) -> Result<Archive> {
    let mut content = Vec::new();
    std::fs::File::open(from)?.take(MOST_BYTES).read_to_end(&mut content)?;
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
