//! How an object is doing now, and whether it is still as its basket says. Neither is stored.

use serde::Serialize;

use crate::Change;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HealthState {
    Ok,
    /// It could not be read, or the cloud itself cannot tell.
    Unknown,
    Degraded,
    Down,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Health {
    pub state: HealthState,
    pub reason: String,
}

impl HealthState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unknown => "unknown",
            Self::Degraded => "degraded",
            Self::Down => "down",
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Health {
        Health { state: self, reason: reason.into() }
    }

    /// For a whole that serves as long as any of its members does.
    pub fn of_members(serving: usize, wanted: usize) -> Self {
        match serving {
            _ if serving >= wanted => Self::Ok,
            0 => Self::Down,
            _ => Self::Degraded,
        }
    }
}

impl Health {
    /// Degraded for this reason, unless it is empty.
    pub fn degraded_by(trouble: &str) -> Option<Self> {
        (!trouble.is_empty()).then(|| HealthState::Degraded.because(trouble))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Drift {
    None,
    /// It could not be compared, for this reason.
    Unknown(String),
    /// Each change is the repair: `from` is the cloud's value, and `to` is the basket's.
    Changed(Vec<Change>),
    Gone,
}

impl Drift {
    pub fn word(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Unknown(_) => "unknown",
            Self::Changed(_) => "changed",
            Self::Gone => "gone",
        }
    }

    pub fn is_found(&self) -> bool {
        matches!(self, Self::Changed(_) | Self::Gone)
    }
}
