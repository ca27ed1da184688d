//! One random key for each deploy and each vault, which is stored only wrapped.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::Mutex;

use super::link::Link;
use super::manifest::Manifest;
use super::objects::Condition;
use crate::cipher::{Cipher, KEY_VARIABLE, random_bytes};

/// Under a scope, its data key.
pub const DATA_KEY: &str = "data.key";

pub struct DataKeys {
    link: Arc<Link>,
    /// The key that the operators share, for a store whose cloud keeps none.
    operators_key: Option<Cipher>,
    ciphers: Mutex<BTreeMap<String, Cipher>>,
}

impl DataKeys {
    pub fn new(link: &Arc<Link>, operators_key: Option<Cipher>) -> Self {
        Self { link: link.clone(), operators_key, ciphers: Mutex::default() }
    }

    pub async fn cipher(&self, scope: &str) -> Result<Cipher> {
        let mut ciphers = self.ciphers.lock().await;
        if let Some(cipher) = ciphers.get(scope) {
            return Ok(cipher.clone());
        }
        let key = format!("{scope}/{DATA_KEY}");
        let data_key = self.read_or_make(scope, &key).await?;
        let cipher = Cipher::with_key(&hex::encode(data_key), &self.link.objects.locate(&key))?;
        Ok(ciphers.entry(scope.to_owned()).or_insert(cipher).clone())
    }

    async fn read_or_make(&self, scope: &str, key: &str) -> Result<Vec<u8>> {
        loop {
            if let Some(wrapped) = self.link.get(key).await? {
                return self.unwrap(scope, &wrapped.content).await;
            }
            let new = random_bytes::<32>()?.to_vec();
            if self.link.put(key, &self.wrap(scope, &new).await?, Condition::Absent).await? {
                return Ok(new);
            }
        }
    }

    fn operators_key(&self, manifest: &Manifest) -> Result<&Cipher> {
        let location = self.link.location();
        let cipher = self.operators_key.as_ref().with_context(|| {
            format!("the secrets of {location} need the team's key; set {KEY_VARIABLE} to it")
        })?;
        let check = BASE64_STANDARD.decode(manifest.key_check.as_deref().unwrap_or_default())?;
        ensure!(
            cipher.decrypt(&check).is_ok(),
            "{KEY_VARIABLE} is not the key that {location} was made with; set it to the team's key"
        );
        Ok(cipher)
    }

    pub async fn wrap(&self, scope: &str, data_key: &[u8]) -> Result<Vec<u8>> {
        let (manifest, objects) = (self.link.manifest().await?, &self.link.objects);
        match &manifest.wrapping_key {
            Some(key) => self.link.retry(|| objects.wrap(key, scope, data_key)).await,
            None => self.operators_key(manifest)?.encrypt(data_key.to_vec()),
        }
    }

    pub async fn unwrap(&self, scope: &str, wrapped: &[u8]) -> Result<Vec<u8>> {
        let (manifest, objects) = (self.link.manifest().await?, &self.link.objects);
        match &manifest.wrapping_key {
            Some(key) => self.link.retry(|| objects.unwrap(key, scope, wrapped)).await,
            None => self.operators_key(manifest)?.decrypt(wrapped),
        }
    }
}
