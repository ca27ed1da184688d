//! Object storage that lasts as long as the process, for tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use mudeck_model::clock::Time;
use mudeck_model::text::fingerprint;
use parking_lot::Mutex;

use super::objects::{Condition, Listed, Object, Objects};
use crate::vault::SEALED;

#[derive(Clone)]
pub struct MemoryObjects {
    objects: Arc<Mutex<BTreeMap<String, Object>>>,
    clock: Arc<dyn Fn() -> Time + Send + Sync>,
}

impl MemoryObjects {
    pub fn new(clock: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self { objects: Arc::default(), clock: Arc::new(clock) }
    }

    /// Every object that is not encrypted, as somebody who reads them would see them.
    pub fn plain_text(&self) -> String {
        let objects = self.objects.lock();
        let plain = objects.iter().filter(|(key, _)| !key.ends_with(SEALED));
        plain.map(|(_, object)| String::from_utf8_lossy(&object.content)).collect()
    }

    fn now(&self) -> Option<Time> {
        Time::from_timestamp((self.clock)().timestamp(), 0)
    }
}

#[async_trait]
impl Objects for MemoryObjects {
    fn locate(&self, key: &str) -> String {
        format!("memory://team/{key}")
    }

    async fn get(&self, key: &str) -> Result<Option<Object>> {
        let found = self.objects.lock().get(key).cloned();
        Ok(found.map(|object| Object { served_at: self.now(), ..object }))
    }

    async fn put(
        &self,
        key: &str,
        content: &[u8],
        condition: &Condition,
    ) -> Result<Option<String>> {
        let (mut objects, tag) = (self.objects.lock(), fingerprint(content));
        if *condition != Condition::Any && *condition != Condition::still(objects.get(key)) {
            return Ok(None);
        }
        let (content, written_at) = (content.to_vec(), self.now());
        objects
            .insert(key.into(), Object { content, tag: tag.clone(), written_at, served_at: None });
        Ok(Some(tag))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let objects = self.objects.lock();
        let found = objects.iter().filter(|(key, _)| key.starts_with(prefix));
        Ok(found
            .map(|(key, object)| Listed { key: key.clone(), tag: object.tag.clone() })
            .collect())
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        let objects = self.objects.lock();
        let folders = objects.keys().filter_map(|key| key.strip_prefix(prefix)?.split_once('/'));
        let names: BTreeSet<_> = folders.map(|(name, _)| name.to_owned()).collect();
        Ok(names.into_iter().collect())
    }

    async fn erase(&self, key: &str) -> Result<()> {
        let prefix = format!("{key}/");
        self.objects.lock().retain(|other, _| other != key && !other.starts_with(&prefix));
        Ok(())
    }

    async fn wrap(&self, _: &str, scope: &str, data_key: &[u8]) -> Result<Vec<u8>> {
        Ok([scope.as_bytes(), data_key].concat())
    }

    async fn unwrap(&self, _: &str, scope: &str, wrapped: &[u8]) -> Result<Vec<u8>> {
        Ok(wrapped.strip_prefix(scope.as_bytes()).context("it is another scope's")?.to_vec())
    }
}
