//! How long each kind of step took before. Only estimates rest on it, so losing it costs nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use super::disk::read_json;
use super::home::Home;
use crate::model::Step;

const FILE: &str = "timings.json";

pub struct Timings(BTreeMap<String, f64>);

impl Timings {
    pub fn load(home: &Home) -> Self {
        Self(read_json(&home.path(FILE)).unwrap_or_default())
    }

    pub fn expected(&self, step: &Step) -> Option<f64> {
        self.0.get(&key(step)).copied()
    }

    pub fn learn(&mut self, step: &Step, took: Duration) {
        let average = self.0.entry(key(step)).or_insert(took.as_secs_f64());
        *average = 0.7 * *average + 0.3 * took.as_secs_f64();
    }

    pub fn save(&self, home: &Home) {
        if let Err(error) = home.disk.write_json(&home.path(FILE), &self.0) {
            tracing::warn!("{error:#}");
        }
    }
}

fn key(step: &Step) -> String {
    format!("{} {}", step.action.word(), step.kind)
}
