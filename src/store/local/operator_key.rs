//! The operator's own key for secrets. It is kept outside the home folder, so that a copy of that
//! folder reveals nothing.

use std::path::Path;

use anyhow::{Context, Result};

use super::disk::Disk;
use super::home::Home;
use super::lock::Lock;
use crate::cipher::{Cipher, KEY_VARIABLE, random_bytes};

pub fn operator_cipher(home: &Home) -> Result<Cipher> {
    if let Some(cipher) = Cipher::of_variable()? {
        return Ok(cipher);
    }
    let from_file = || {
        let path = home.config_folder().context("there is no config folder")?.join("secrets.key");
        anyhow::Ok((read_or_make(&path)?, path))
    };
    let (key, path) = from_file()
        .with_context(|| format!("cannot keep a key for secrets; set {KEY_VARIABLE}"))?;
    Cipher::with_key(&key, &path.display().to_string())
}

fn read_or_make(path: &Path) -> Result<String> {
    if !path.exists() {
        let _lock = Lock::wait(Disk::PRIVATE.open_to_append(&path.with_extension("lock"))?)?;
        if !path.exists() {
            let key = hex::encode(random_bytes::<32>()?);
            Disk::PRIVATE.write(path, format!("{key}\n").as_bytes())?;
        }
    }
    Ok(std::fs::read_to_string(path)?)
}
