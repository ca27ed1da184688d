//! A team's store in S3, with its key in KMS. These calls belong to no deploy, so they pass by the
//! engine's loop: the store repeats them itself.

mod connection;
mod key;
mod location;
mod objects;
mod policies;
mod set_up;
mod settings;

pub use connection::is_denied;
pub use location::Location;
pub use objects::S3Objects;
pub use policies::Policies;
pub use set_up::{KeyChoice, SetUpPlan, StoreSetUp};
