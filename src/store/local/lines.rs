//! Follows a file of JSON lines that another process appends to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::PathBuf;

use serde::de::DeserializeOwned;

#[derive(Debug)]
pub struct Tail<T> {
    path: PathBuf,
    offset: u64,
    lines: usize,
    /// The first line that could not be read, and its text.
    pub unreadable: Option<(usize, String)>,
    item: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Tail<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, lines: 0, unreadable: None, item: PhantomData }
    }

    /// The length of the whole lines read so far.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Takes the lines finished since the last call. One with no newline yet is left for the next.
    pub fn each(&mut self, mut take: impl FnMut(T)) -> io::Result<()> {
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => BufReader::new(file?),
        };
        file.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            self.lines += 1;
            match serde_json::from_slice(&line) {
                Ok(item) => take(item),
                Err(_) => {
                    self.unreadable
                        .get_or_insert((self.lines, String::from_utf8_lossy(&line).into_owned()));
                }
            }
            line.clear();
        }
        Ok(())
    }

    pub fn read(&mut self) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(|item| items.push(item)).map(|()| items)
    }
}
