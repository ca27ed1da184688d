//! Follows a file of lines that another process appends to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

/// Visits each whole line after an offset. One with no newline yet is still being written.
pub fn each_line(
    path: &Path,
    offset: u64,
    mut visit: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        file => BufReader::new(file?),
    };
    file.seek(SeekFrom::Start(offset))?;
    let mut line = Vec::new();
    while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        if visit(&line).is_break() {
            break;
        }
        line.clear();
    }
    Ok(())
}

/// Reads JSON lines, passing over any that it cannot parse.
#[derive(Debug)]
pub struct Tail<T> {
    path: PathBuf,
    offset: u64,
    item: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Tail<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, item: PhantomData }
    }

    /// The lines that were finished since the last call.
    pub fn read(&mut self) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        each_line(&self.path, self.offset, |line| {
            self.offset += line.len() as u64;
            items.extend(serde_json::from_slice(line).ok());
            ControlFlow::Continue(())
        })?;
        Ok(items)
    }
}
