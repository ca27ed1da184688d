//! The reads that a viewer makes. Nothing here writes to a cloud.

pub mod check;
pub mod describe;
mod guards;
pub mod logs;
mod propose;

pub use propose::{CleanupRequest, DeployRequest, GroomRequest, Proposal, Request, propose};
