//! What deploys and plans cost in a month.

mod bill;
mod change;
mod prices;

pub use bill::{Bill, Cost, Item};
pub use change::CostChange;
pub use prices::Prices;
