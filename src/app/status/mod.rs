//! A journal folded into what viewers show.

mod discovered;
mod fold;
mod follow;
mod left;
mod listing;
mod members;
mod needs;
mod outlines;
mod overall;
mod resources;
mod sightings;
mod state;
mod timing;

pub use fold::{Row, Status};
pub use follow::Follower;
pub use left::Left;
pub use listing::{Listing, expired_deploys, find_deploy, listings, store_summaries};
pub use outlines::Facts;
pub use overall::Overall;
pub use resources::Resource;
pub use sightings::{Sighting, Trouble};
pub use state::{DeployState, Tally};
pub use timing::Estimate;
