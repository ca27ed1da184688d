//! The files that make up a basket, kept so that a later groom needs none of them on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::diagnostics::Span;
use super::limits;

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
            let path = self.find(request)?;
            read_text(&path).is_ok_and(|text| text != *saved).then_some(path)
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
            saved,
        }
    }

    pub fn open(&mut self, request: &str) -> Result<FileId, String> {
        if let Some(id) = self.ids.get(request) {
            return Ok(*id);
        }
        let (name, text) = match self.saved.texts.get(request) {
            Some(text) => (request.to_owned(), text.clone()),
            None => self.read_from_disk(request)?,
        };
        let id = FileId(self.opened.len());
        self.opened.push(Opened { name, text });
        self.ids.insert(request.to_owned(), id);
        Ok(id)
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.saved.folders
    }

    pub fn find(&self, request: &str) -> Option<PathBuf> {
        self.saved.find(request)
    }

    fn read_from_disk(&self, request: &str) -> Result<(String, Arc<str>), String> {
        let path = self.find(request).ok_or_else(|| {
            format!("there is no file `{request}` in the working folder or beside the basket")
        })?;
        let text = read_text(&path).map_err(|cause| format!("cannot read `{request}`: {cause}"))?;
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

pub fn read_text(path: &Path) -> Result<Arc<str>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > limits::BYTES {
        return Err(format!("it is larger than the limit of {} MiB", limits::BYTES >> 20));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(format!("line {line} is not UTF-8 text; save the file as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").into())
}
