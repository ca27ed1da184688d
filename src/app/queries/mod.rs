//! The reads that a viewer makes. Nothing here writes to a cloud.

pub mod adopt;
pub mod check;
pub mod describe;
pub mod discover;
mod guards;
pub mod logs;
mod pending;
mod propose;
pub mod range;
pub mod reach;
pub mod take_over;

pub use pending::Proposal;
pub use propose::{CleanupRequest, DeployRequest, GroomRequest, PowerRequest, Request, propose};
