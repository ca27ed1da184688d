//! The files that make up a basket, kept so that a later groom needs none of them on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::diagnostics::Span;
use super::{limits, verbatim};

/// It ends the name that a file is saved under, if reading it as text would change it.
const AS_IT_IS: &str = " (as it is)";
const GZIP: &[u8] = &[0x1f, 0x8b];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedFiles {
    /// The basket's path as the operator typed it.
    pub main: String,
    /// Where included files are looked for, in order.
    pub folders: Vec<PathBuf>,
    /// Text by the name that it was asked for.
    pub texts: BTreeMap<String, Arc<str>>,
}

impl SavedFiles {
    pub fn open(path: &Path) -> Result<Self, String> {
        let main = path.display().to_string();
        let text = read_text(path).map_err(|cause| format!("cannot read {main}: {cause}"))?;
        let beside = std::path::absolute(path).ok().and_then(|full| Some(full.parent()?.into()));
        let folders = std::env::current_dir().into_iter().chain(beside).collect();
        Ok(Self { texts: [(main.clone(), text)].into(), main, folders })
    }

    /// The files that are still on disk, and no longer read as they did.
    pub fn changed_on_disk(&self) -> Vec<PathBuf> {
        let changed = |(request, saved): (&String, &Arc<str>)| {
            let unchanged = request.strip_suffix(AS_IT_IS);
            let path = self.find(unchanged.unwrap_or(request))?;
            let read = if unchanged.is_some() { read_verbatim } else { read_text };
            read_file(&path, read).is_ok_and(|text| text != *saved).then_some(path)
        };
        self.texts.iter().filter_map(changed).collect()
    }

    fn find(&self, request: &str) -> Option<PathBuf> {
        self.folders.iter().map(|folder| folder.join(request)).find(|path| path.exists())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

pub struct Files {
    saved: SavedFiles,
    opened: Vec<Opened>,
    ids: BTreeMap<String, FileId>,
    verbatim_ids: BTreeMap<String, FileId>,
}

struct Opened {
    name: String,
    text: Arc<str>,
}

impl Files {
    pub const MAIN: FileId = FileId(0);

    pub fn new(saved: SavedFiles) -> Self {
        let name = saved.main.clone();
        let text = saved.texts.get(&name).cloned().unwrap_or_default();
        Self {
            ids: [(name.clone(), Self::MAIN)].into(),
            opened: vec![Opened { name, text }],
            verbatim_ids: BTreeMap::new(),
            saved,
        }
    }

    pub fn open(&mut self, request: &str) -> Result<FileId, String> {
        if let Some(id) = self.ids.get(request) {
            return Ok(*id);
        }
        let (name, text) = match self.saved.texts.get(request) {
            Some(text) => (request.to_owned(), text.clone()),
            None => self.read_from_disk(request, read_text)?,
        };
        Ok(self.add(request, Opened { name, text }))
    }

    /// Opens a file with its line endings, and even if it is not text.
    pub fn open_verbatim(&mut self, request: &str) -> Result<FileId, String> {
        if let Some(id) = self.verbatim_ids.get(request) {
            return Ok(*id);
        }
        let (marked, saved) = (format!("{request}{AS_IT_IS}"), &self.saved.texts);
        let (name, text) = match saved.get(&marked).or(saved.get(request)) {
            Some(text) => (request.to_owned(), text.clone()),
            None => self.read_from_disk(request, read_verbatim)?,
        };
        let id = match text.contains('\r') || verbatim::is_binary(&text) {
            true => self.add(&marked, Opened { name, text }),
            false => self.open(request)?,
        };
        self.verbatim_ids.insert(request.to_owned(), id);
        Ok(id)
    }

    fn add(&mut self, request: &str, file: Opened) -> FileId {
        let id = FileId(self.opened.len());
        self.opened.push(file);
        self.ids.insert(request.to_owned(), id);
        id
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.saved.folders
    }

    pub fn find(&self, request: &str) -> Option<PathBuf> {
        self.saved.find(request)
    }

    fn read_from_disk(&self, request: &str, read: Reader) -> Result<(String, Arc<str>), String> {
        let path = self.find(request).ok_or_else(|| {
            format!("there is no file `{request}` in the working folder or beside the basket")
        })?;
        let text =
            read_file(&path, read).map_err(|cause| format!("cannot read `{request}`: {cause}"))?;
        let shown = self.saved.folders.first().and_then(|working| path.strip_prefix(working).ok());
        Ok((shown.unwrap_or(&path).display().to_string(), text))
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.opened[file.0].name
    }

    pub fn text(&self, file: FileId) -> &Arc<str> {
        &self.opened[file.0].text
    }

    /// Where some words stand at or after a place, if they are on its line or in its block.
    pub fn words_near(&self, words: &str, place: Span) -> Span {
        const REACH: usize = 16 << 10;
        let rest = self.text(place.file).get(place.offset..).unwrap_or_default();
        let rest = &rest[..rest.floor_char_boundary(REACH)];
        let is_block = rest.starts_with(['|', '>']);
        let near = if is_block { rest } else { rest.lines().next().unwrap_or_default() };
        Span { offset: place.offset + near.find(words).unwrap_or(0), ..place }
    }

    /// Where some words first stand in the file that was opened by this name.
    pub fn words_in(&self, words: &str, request: &str) -> Option<Span> {
        let file = *self.ids.get(request)?;
        Some(Span { file, offset: self.text(file).find(words)? })
    }

    pub fn save(&self) -> SavedFiles {
        let texts = self.ids.iter().map(|(request, id)| (request.clone(), self.text(*id).clone()));
        SavedFiles { texts: texts.collect(), ..self.saved.clone() }
    }
}

type Reader = fn(&Path) -> Result<Arc<str>, String>;

/// For a path that a basket names. Opening a pipe or a terminal would wait for ever.
fn read_file(path: &Path, read: Reader) -> Result<Arc<str>, String> {
    if path.is_file() || path == Path::new("/dev/null") {
        read(path)
    } else {
        Err("it is a folder, a pipe or a device, and not a file".into())
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > limits::BYTES {
        return Err(format!("it is larger than the limit of {} MiB", limits::BYTES >> 20));
    }
    Ok(bytes)
}

fn read_verbatim(path: &Path) -> Result<Arc<str>, String> {
    Ok(verbatim::encode(&read_bytes(path)?).into())
}

pub fn read_text(path: &Path) -> Result<Arc<str>, String> {
    let bytes = read_bytes(path)?;
    if bytes.starts_with(GZIP) {
        return Err("it is compressed; only a boot script with `use_erb: false` may be".into());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(format!("line {line} is not UTF-8 text; save the file as UTF-8"));
    }
    Ok(verbatim::with_unix_line_endings(&text).into())
}
