//! The lines of a journal.

use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::{Address, Approval, Deploy, Recheck, Record, Standing, Step, Token};

/// The version of everything in a deploy's folder.
pub const FORMAT: u32 = 2;

/// The message of a row whose step has just begun to observe its object.
pub const LOOKING: &str = "looking";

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
        token: Token,
        id: String,
    },
    Standing {
        token: Token,
        standing: Standing,
    },
    /// Stored before each write to the cloud is sent.
    Writing {
        row: Address,
        token: Token,
        call: String,
    },
    /// A row that a step found it needed, such as a final snapshot.
    RowAdded(Box<Step>),
    Row {
        row: Address,
        state: RowState,
        message: String,
        until: Option<Time>,
    },
    /// Every step of a groom with no changes found its object as wanted. This one entry stands for
    /// an event on each of the rows, and takes a sequence number for each.
    AllUnchanged {
        rows: u64,
    },
    /// The worker is alive, and can do nothing until the reason is mended.
    Held {
        reason: String,
    },
    Released,
    RunEnded(RunEnd),
}

impl Event {
    /// How many sequence numbers it takes. Its entry has the last of them.
    pub fn span(&self) -> u64 {
        match self {
            Self::AllUnchanged { rows } => (*rows).max(1),
            _ => 1,
        }
    }

    /// A row's new state, with no countdown.
    pub fn row(row: &Address, state: RowState, message: impl Into<String>) -> Self {
        Self::Row { row: row.clone(), state, message: message.into(), until: None }
    }

    pub fn record(record: Record) -> Self {
        Self::Record(Box::new(Record { written_at: None, ..record }))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunEnd {
    pub outcome: Outcome,
    pub message: String,
    /// The same worker begins another run at once.
    pub followed: bool,
    /// It was paused so that another worker can resume it at once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub handed_over: bool,
}

impl RunEnd {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into(), followed: false, handed_over: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStart {
    /// The number of the order. A resumed run repeats it.
    pub run: u32,
    pub user: String,
    /// The worker's machine, in a store that several share.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    pub pid: u32,
    #[serde(skip_serializing_if = "Approval::is_empty")]
    pub approval: Approval,
    /// If this is given, the approval is empty, and follows from the last run's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recheck: Option<Recheck>,
    /// The records that a rename changes. They are in this entry, so that no kill can part them
    /// from the choices that go with their new addresses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Record>,
    /// The cloud identity that went on with the order, if this is not its first attempt.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub identity: String,
}

impl RunStart {
    /// Who began it, and where if that could be anywhere.
    pub fn operator(&self) -> String {
        match self.host.as_str() {
            "" => self.user.clone(),
            host => format!("{} on {host}", self.user),
        }
    }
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
