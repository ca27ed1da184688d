//! The hunt for losses: seeded sequences of what people do, judged by an oracle after every step.

mod basket;
mod generate;
mod operator;
mod oracle;
mod recover;
mod shrink;
mod steps;
mod strangers;
mod trial;

pub use generate::sequence;
pub use oracle::Violation;
pub use shrink::shrink;
pub use steps::Step;
pub use trial::{Played, play};
