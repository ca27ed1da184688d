//! Files that are sent to the cloud. They can be large, so a deploy stores only where they are and
//! their digests, and the worker refuses a file that is not the one that was planned.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use mudeck_basket::Node;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::scope::Scope;

const MOST_FILES: usize = 20_000;
/// For a file that is read whole.
const MOST_BYTES: u64 = 256 << 20;
/// For one that is uploaded in pieces, of which S3 takes 10,000.
const MOST_UPLOADED: u64 = 64 << 30;

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub root: PathBuf,
    pub is_folder: bool,
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    /// Its path from the folder, or else its own name.
    pub name: String,
    pub md5: String,
}

pub fn md5(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}

pub fn content(path: &Path) -> anyhow::Result<Vec<u8>> {
    let unreadable = |error| unreadable(path, error);
    anyhow::ensure!(
        path.metadata().map_err(unreadable)?.len() <= MOST_BYTES,
        "{} passes the limit of {} MiB",
        path.display(),
        MOST_BYTES >> 20
    );
    std::fs::read(path).map_err(unreadable)
}

/// The size of a file that is to be uploaded.
pub fn size(path: &Path) -> anyhow::Result<u64> {
    let size = path.metadata().map_err(|error| unreadable(path, error))?.len();
    let limit = MOST_UPLOADED >> 30;
    anyhow::ensure!(size <= MOST_UPLOADED, "{} passes the limit of {limit} GiB", path.display());
    Ok(size)
}

fn md5_of_file(path: &Path) -> anyhow::Result<String> {
    size(path)?;
    let read = || {
        let (mut file, mut digest) = (BufReader::new(std::fs::File::open(path)?), Md5::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            digest.update(bytes);
            let length = bytes.len();
            file.consume(length);
        }
        Ok(hex::encode(digest.finalize()))
    };
    read().map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, error: std::io::Error) -> anyhow::Error {
    anyhow::anyhow!("cannot read {}: {error}", path.display())
}

/// The name and path of each file in a folder, in order.
pub fn walk(root: &Path) -> anyhow::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = if entry.depth() == 0 {
                entry.file_name().as_ref()
            } else {
                entry.path().strip_prefix(root)?
            };
            files.push((name.to_string_lossy().into_owned(), entry.into_path()));
        }
        anyhow::ensure!(
            files.len() <= MOST_FILES,
            "{} passes the limit of {MOST_FILES} files",
            root.display()
        );
    }
    anyhow::ensure!(!files.is_empty(), "{} holds no file", root.display());
    Ok(files)
}

impl Source {
    pub fn read(root: &Path) -> anyhow::Result<Self> {
        let files = walk(root)?
            .into_iter()
            .map(|(name, path)| anyhow::Ok(File { name, md5: md5_of_file(&path)? }));
        Ok(Self {
            root: root.to_owned(),
            is_folder: root.is_dir(),
            files: files.collect::<anyhow::Result<_>>()?,
        })
    }

    pub fn path_of(&self, file: &File) -> String {
        if self.is_folder { self.root.join(&file.name) } else { self.root.clone() }
            .display()
            .to_string()
    }
}

/// What `read` makes of a path. It is read once for each `purpose`, however many passes a plan
/// takes.
pub fn read_once<T: Serialize + DeserializeOwned>(
    scope: &Scope,
    purpose: &str,
    path: &Path,
    read: impl FnOnce(&Path) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut all = scope.pass.input.files_read.lock();
    let found = all.entry((purpose.to_owned(), path.to_owned())).or_insert_with(|| {
        read(path).map(|value| serde_json::json!(value)).map_err(|error| format!("{error:#}"))
    });
    Ok(T::deserialize(found.as_ref().map_err(|cause| anyhow::anyhow!("{cause}"))?)?)
}

/// What `read` makes of the path that a node names; or, if that has gone, what it made last time.
pub fn remembered<T: Serialize + DeserializeOwned>(
    scope: &mut Scope,
    node: &Node,
    read: impl FnOnce(&Path) -> anyhow::Result<T>,
) -> Option<T> {
    let written = node.as_text()?;
    let path = scope.find_file(written);
    let is_gone = path.is_none();
    let fresh = |scope: &mut Scope| {
        let path = path.ok_or_else(|| {
            anyhow::anyhow!("there is no `{written}` in the working folder or beside the basket")
        });
        path.and_then(|path| read_once(scope, scope.address.type_name(), &path, read))
            .map_err(|error| scope.error(node, format!("{error:#}")))
            .ok()
    };
    let found = scope.choose(&format!("files {written}"), |_| is_gone, fresh)?;
    if is_gone {
        scope
            .warn(node, format!("`{written}` is no longer here, so what was sent last time stays"));
    }
    Some(found)
}
