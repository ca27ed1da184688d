//! How long each kind of step took before. Only estimates rest on it, so losing it costs nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_model::Step;

use crate::contract::{Readers, Store};

const KEY: &str = "timings.json";

pub struct Timings(BTreeMap<String, f64>);

impl Timings {
    pub async fn load(store: &dyn Store) -> Self {
        let content = store.get(KEY).await.ok().flatten();
        Self(content.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    /// Says that they will soon be loaded.
    pub fn read_ahead(store: &dyn Store) {
        store.read_ahead(KEY);
    }

    /// In seconds.
    pub fn expected(&self, step: &Step) -> Option<f64> {
        self.0.get(&name_of(step)).copied()
    }

    pub fn learn(&mut self, step: &Step, took: Duration) {
        let average = self.0.entry(name_of(step)).or_insert(took.as_secs_f64());
        *average = 0.7 * *average + 0.3 * took.as_secs_f64();
    }

    pub async fn save(&self, store: &dyn Store) {
        let content = serde_json::to_vec(&self.0).unwrap_or_default();
        if let Err(error) = store.put(KEY, content, Readers::Team).await {
            tracing::warn!("{error:#}");
        }
    }
}

fn name_of(step: &Step) -> String {
    format!("{} {}", step.action.word(), step.kind)
}
