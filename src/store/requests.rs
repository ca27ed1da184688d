//! What a viewer may ask of a worker. Only those who can write the home folder can ask.

use std::io::Write;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::DeployFolder;
use super::lines::Tail;

const FILE: &str = "requests.jsonl";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Pause,
    Cancel,
    /// The failed rows of one resource, or all.
    Retry(Option<String>),
}

impl DeployFolder {
    pub fn send(&self, request: &Request) -> Result<()> {
        let line = format!("{}\n", serde_json::to_string(request)?);
        self.open_to_append(FILE)?.write_all(line.as_bytes()).context("cannot reach the worker")
    }

    pub fn requests(&self) -> Tail<Request> {
        Tail::new(self.path(FILE))
    }

    /// What was asked of the last worker is not meant for the next.
    pub fn clear_requests(&self) -> Result<()> {
        Ok(self.open_to_append(FILE)?.set_len(0)?)
    }
}
