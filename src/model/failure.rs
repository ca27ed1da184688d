//! Exit statuses, and the error that means bad usage.

pub const DONE: u8 = 0;
pub const FAILED: u8 = 1;
/// The command or the basket is wrong, and nothing was changed.
pub const USAGE: u8 = 2;
pub const CHANGES_FOUND: u8 = 3;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}
