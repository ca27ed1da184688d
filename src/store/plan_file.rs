//! A saved plan as a file, which only those who have the store can read or make.

use anyhow::{Context, Result, bail};

use crate::cipher::{Cipher, random_bytes};
use crate::contract::{Readers, Store};

/// The first line is this, the format's number, and `+` if the operator's key is needed too.
const HEADING: &str = "mudeck saved plan ";
const FORMAT: &str = "1";
/// Where the store keeps the key of its saved plans.
const KEY: &str = "plans.key";
const SCOPE: &str = "plans";

pub const PLAN_HEADING_BYTES: usize = HEADING.len();

pub fn is_plan_file(start: &[u8]) -> bool {
    start.starts_with(HEADING.as_bytes())
}

fn cipher(key: &[u8]) -> Result<Cipher> {
    Cipher::with_key(&String::from_utf8_lossy(key), KEY)
}

/// `holds_secrets` is for content that the store itself would keep only encrypted.
pub async fn seal_plan(
    store: &dyn Store,
    content: Vec<u8>,
    holds_secrets: bool,
) -> Result<Vec<u8>> {
    // Those who only watch a remote store could read a key that was kept there as it is.
    if store.remote().is_some() {
        let sealed = store.cipher(SCOPE).await?.encrypt(content)?;
        return Ok([format!("{HEADING}{FORMAT}\n").into_bytes(), sealed].concat());
    }
    let _lock = store.lock("plans").await?;
    let key = match store.get(KEY).await? {
        Some(key) => key,
        None => {
            let key = hex::encode(random_bytes::<32>()?).into_bytes();
            store.put(KEY, key.clone(), Readers::Team).await.map(|()| key)?
        }
    };
    let content =
        if holds_secrets { store.cipher(SCOPE).await?.encrypt(content)? } else { content };
    let heading = format!("{HEADING}{FORMAT}{}\n", if holds_secrets { "+" } else { "" });
    Ok([heading.into_bytes(), cipher(&key)?.encrypt(content)?].concat())
}

pub async fn open_plan(store: &dyn Store, file: &[u8]) -> Result<Vec<u8>> {
    let mut pieces = file.splitn(2, |byte| *byte == b'\n');
    let heading = String::from_utf8_lossy(pieces.next().unwrap_or_default());
    let format = heading.trim_end().strip_prefix(HEADING).context("it is not a saved plan")?;
    if format.trim_end_matches('+') != FORMAT {
        bail!("a newer mudeck made it; upgrade mudeck");
    }
    let sealed = pieces.next().unwrap_or_default();
    let outer = match store.remote() {
        Some(_) => Some(store.cipher(SCOPE).await?),
        None => store.get(KEY).await?.and_then(|key| cipher(&key).ok()),
    };
    let content = outer.and_then(|cipher| cipher.decrypt(sealed).ok()).with_context(|| {
        format!("it is damaged, or was made with another store than {}", store.location())
    })?;
    if format.ends_with('+') { store.cipher(SCOPE).await?.decrypt(&content) } else { Ok(content) }
}
