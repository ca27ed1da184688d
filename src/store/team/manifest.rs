//! The object that makes a place a store.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub const MANIFEST: &str = "store.json";
/// The version of the store's layout. A journal's lines have a version of their own.
pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format: u32,
    /// The id that owns the deploys made here.
    pub owner: String,
    /// The cloud's key that wraps the data keys. Without it, the operators' own key does.
    pub wrapping_key: Option<String>,
    /// In base64, a word encrypted with the operators' key, so that a wrong key is never used.
    pub key_check: Option<String>,
}

impl Manifest {
    pub(super) fn parse(content: &[u8], location: &str) -> Result<Self> {
        let manifest: Self = serde_json::from_slice(content)
            .with_context(|| format!("{location} is damaged; restore its last good version"))?;
        ensure!(
            manifest.format <= FORMAT,
            "{location} has format {}, and this mudeck knows {FORMAT}; upgrade mudeck",
            manifest.format
        );
        Ok(manifest)
    }
}
