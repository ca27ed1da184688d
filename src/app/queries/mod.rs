//! The reads that a viewer makes. Nothing here writes to a cloud.

pub mod adopt;
pub mod baseline;
pub mod check;
pub mod discover;
mod guards;
pub mod inspect;
mod log_sources;
pub mod logs;
mod pending;
mod propose;
mod questions;
pub mod range;
pub mod reach;
pub mod take_over;

pub use pending::Proposal;
pub use propose::{
    CleanupRequest, DeployRequest, GroomRequest, PlanRequest, PowerRequest, propose,
};
