//! Why a call or a step did not succeed, sorted by what to do about it.

use std::time::Duration;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("the run was stopped")]
    Stopped,
    /// Nothing happened; slow down and try again.
    #[error("{0}")]
    Throttled(String),
    /// Nothing happened, for a reason that passes.
    #[error("{0}")]
    Busy(String),
    /// Nothing happened, perhaps because something just made has not reached the service.
    #[error("{message}")]
    NotYetVisible { code: String, message: String },
    /// It may or may not have happened.
    #[error("{0}")]
    Uncertain(String),
    /// Nothing happened, because the credentials no longer work.
    #[error("{0}")]
    Expired(String),
    /// Something stands in the way of a delete, and is worth waiting for this long.
    #[error("{by}")]
    Blocked { by: String, timeout: Duration },
    /// The cloud said no, and nothing happened.
    #[error("{message}")]
    Refused { code: String, message: String },
    /// A stranger's object has the name that a part needs.
    #[error("{0}")]
    NameTaken(String),
    #[error("{0}")]
    Failed(String),
}

impl Fault {
    /// What a row says before the next try. Every deploy meets these, so none reads as a failure.
    pub(crate) fn as_wait(&self, tries: u32) -> String {
        let why = match self {
            Self::Throttled(_) => "the cloud asks for fewer calls",
            Self::NotYetVisible { .. } => "something just made is not visible yet",
            Self::Uncertain(_) => "the cloud gave no clear answer",
            Self::Expired(_) => "the credentials are being renewed",
            _ => "the cloud is not ready for this yet",
        };
        format!("{why} (try {tries}: {self})")
    }

    /// The cloud's own code for the error.
    pub fn code(&self) -> &str {
        match self {
            Self::Refused { code, .. } | Self::NotYetVisible { code, .. } => code,
            _ => "",
        }
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(format!("its settings cannot be read: {error}"))
    }
}
