//! The reads that a viewer makes. Nothing here writes to a cloud.

pub mod adopt;
pub mod baseline;
mod carry_over;
pub mod check;
mod cleanup;
pub mod discover;
mod guards;
pub mod inspect;
mod log_sources;
pub mod logs;
pub(crate) mod neighbours;
mod obstacles;
mod pending;
mod propose;
mod questions;
pub mod range;
pub mod reach;
pub(crate) mod sweep;
pub mod take_over;
mod unrecorded;

pub use cleanup::CleanupRequest;
pub use pending::Proposal;
pub use propose::{DeployRequest, GroomRequest, PlanRequest, PowerRequest, propose};
