//! A journal folded into what viewers show.

mod discovered;
mod fold;
mod follow;
mod listing;
mod resources;
mod timing;

pub use fold::{DeployState, Row, Status};
pub use follow::Follower;
pub use listing::{Listing, find_deploy, listings};
pub use resources::Resource;
pub use timing::Estimate;
