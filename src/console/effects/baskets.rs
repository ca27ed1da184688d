//! Finds and opens the baskets near the working folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use mudeck_basket::{Inputs, Parameter, SavedFiles, read_text};

const DEPTH: usize = 3;
const MOST_ENTRIES: usize = 5000;

pub fn find() -> Vec<String> {
    let (mut level, mut found) = (vec![PathBuf::from(".")], Vec::new());
    for _ in 0..DEPTH {
        let entries = level
            .iter()
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten()
            .take(MOST_ENTRIES);
        let visible = entries
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
            .map(|entry| entry.path());
        let (folders, files): (Vec<_>, Vec<_>) = visible.partition(|path| path.is_dir());
        found.extend(
            files
                .into_iter()
                .filter(|path| is_basket(path))
                .map(|path| path.to_string_lossy().trim_start_matches("./").to_owned()),
        );
        level = folders;
    }
    found.sort();
    found
}

fn is_basket(path: &Path) -> bool {
    let has_ending = path
        .extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known));
    has_ending && path.is_file() && read_text(path).is_ok_and(|text| text.contains("appname"))
}

pub fn open(path: &str, inputs: &Inputs) -> Result<(SavedFiles, Vec<Parameter>)> {
    let files = SavedFiles::open(Path::new(path)).map_err(anyhow::Error::msg)?;
    Ok((files.clone(), mudeck_basket::read(files, inputs).parameters))
}
