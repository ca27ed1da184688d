//! The reads that a viewer makes. Nothing here writes to a cloud.

pub mod adopt;
pub mod apply;
mod apps;
pub mod baseline;
mod carry_over;
pub mod check;
mod cleanup;
pub mod discover;
mod documents;
pub(crate) mod enclosed;
mod guards;
mod hints;
pub mod history;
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
pub mod revisions;
pub mod saved;
mod secrets;
pub(crate) mod sweep;
pub mod take_over;
mod unrecorded;
mod wording;

pub use cleanup::CleanupRequest;
pub use pending::Proposal;
pub use propose::{DeployRequest, GroomRequest, PlanRequest, PowerRequest, propose};
