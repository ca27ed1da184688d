//! Makes a place a store, once it has shown that it can be one.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use mudeck_model::System;

use super::link::Link;
use super::manifest::{FORMAT, MANIFEST, Manifest};
use super::objects::{Condition, Objects};
use crate::cipher::{Cipher, KEY_VARIABLE};

/// What a proof writes is under this, until it ends.
pub const PROBES: &str = "probes/";

/// A way to storage that may not be a store yet.
pub struct SetUp(Link);

impl SetUp {
    pub fn new(objects: Arc<dyn Objects>, system: Arc<dyn System>) -> Self {
        Self(Link::new(objects, system))
    }

    /// Repeats an attempt for as long as it is worth it, if it fails with `Unreachable`.
    pub async fn retry<T, Attempt>(&self, attempt: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        self.0.retry(attempt).await
    }

    pub async fn manifest(&self) -> Result<Option<Manifest>> {
        self.0.read_manifest().await
    }

    /// It needs one of the two keys. A manifest that is there already is left as it is.
    pub async fn create_manifest(
        &self,
        wrapping_key: Option<String>,
        operators_key: Option<&Cipher>,
    ) -> Result<()> {
        let key_check = match wrapping_key {
            Some(_) => None,
            None => {
                let cipher = operators_key.with_context(|| format!("{KEY_VARIABLE} is not set"))?;
                Some(BASE64_STANDARD.encode(cipher.encrypt(b"mudeck".to_vec())?))
            }
        };
        let owner = self.0.system.uuid().simple().to_string();
        let manifest = Manifest { format: FORMAT, owner, wrapping_key, key_check };
        let content = serde_json::to_vec_pretty(&manifest)?;
        self.retry(|| self.0.objects.put(MANIFEST, &content, &Condition::Absent)).await.map(drop)
    }

    /// Some storage accepts a condition and ignores it. Two workers could then both write.
    pub async fn prove_conditional_writes(&self) -> Result<()> {
        let (link, folder) = (&self.0, format!("{PROBES}{}", self.0.system.uuid().simple()));
        // A lost reply would spoil the proof, so each attempt begins again with a key of its own.
        let attempt = || async {
            let key = &format!("{folder}/{}", link.system.uuid().simple());
            let put =
                async |content: &str, it| link.objects.put(key, content.as_bytes(), &it).await;
            let Some(first) = put("first", Condition::Absent).await? else {
                return Ok(Some("it refuses to create an object with If-None-Match"));
            };
            if put("second", Condition::Absent).await?.is_some() {
                return Ok(Some("it overwrites an object despite If-None-Match"));
            }
            if put("third", Condition::HasTag(first.clone())).await?.is_none() {
                return Ok(Some("it refuses a write whose If-Match is true"));
            }
            if put("fourth", Condition::HasTag(first)).await?.is_some() {
                return Ok(Some("it overwrites an object despite If-Match"));
            }
            let found = link.objects.get(key).await?.map(|object| object.content);
            ensure!(found.as_deref() == Some(b"third"), "a read does not show the last write");
            Ok(None)
        };
        let flaw = link.retry(attempt).await?;
        link.retry(|| link.objects.erase(&folder)).await?;
        if let Some(flaw) = flaw {
            bail!(
                "{} does not honour conditional writes: {flaw}; two workers could then change one \
             deploy, so choose other storage, or upgrade it",
                link.location()
            );
        }
        Ok(())
    }
}
