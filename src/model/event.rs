//! The lines of a journal.

use serde::{Deserialize, Serialize};

use super::deploy::Deploy;
use super::order::Approval;
use super::plan::Step;
use super::record::{Record, Standing};
use crate::clock::Time;

/// The version of everything in a deploy's folder.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub seq: u64,
    pub at: Time,
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Created(Deploy),
    RunStarted(Box<RunStart>),
    /// A record as it now stands. The first for a token is the intent to create.
    Record(Box<Record>),
    Identified {
        token: String,
        id: String,
    },
    Standing {
        token: String,
        standing: Standing,
    },
    /// On disk before each write to the cloud is sent.
    Writing {
        row: String,
        token: String,
        call: String,
    },
    /// A row that a step found it needed, such as a final snapshot.
    RowAdded(Box<Step>),
    Row {
        row: String,
        state: RowState,
        message: String,
        until: Option<Time>,
    },
    /// The worker is alive, and can do nothing until the reason is mended.
    Held {
        reason: String,
    },
    Released,
    /// `followed`: the same worker begins another run at once.
    RunEnded {
        outcome: Outcome,
        message: String,
        followed: bool,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStart {
    /// The number of the order. A resumed run repeats it.
    pub run: u32,
    pub user: String,
    pub pid: u32,
    pub approval: Approval,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowState {
    #[default]
    Waiting,
    Working,
    Ready,
    Failed,
    Skipped,
    Deleted,
    Kept,
}

impl RowState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Working => "working",
            Self::Ready => "ready",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Deleted => "deleted",
            Self::Kept => "kept",
        }
    }

    pub fn is_done(self) -> bool {
        matches!(self, Self::Ready | Self::Deleted | Self::Kept)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Cancelled,
    Paused,
    Interrupted,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Paused => "paused",
            Self::Interrupted => "interrupted",
        }
    }
}
