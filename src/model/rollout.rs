//! How the targets of a balancer are changed without taking it out of service.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Token;

/// A basket's `rollout`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rollout {
    /// How many change at once. None means all, with no waiting.
    pub batch: Option<usize>,
    /// How long a batch has to become healthy, in seconds.
    pub timeout: u64,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { batch: Some(1), timeout: 900 }
    }
}

/// What one step does about the health of its targets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// The targets that are drained before the step interrupts their service, and put back after
    /// it. It is empty for a step that itself makes a target.
    pub targets: Vec<Token>,
    /// How long they have to become healthy, in seconds.
    pub timeout: u64,
    /// They were not healthy before, so the step neither drains them nor fails on them.
    pub is_lenient: bool,
    /// The plan has warned that no healthy target will be left meanwhile.
    pub may_be_last: bool,
}

impl Turn {
    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }
}
