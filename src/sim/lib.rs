//! The real app on a simulated cloud, store and clock, for tests. It runs on one thread with
//! tokio's clock paused, touches no file or socket, and does the same for the same seed.

mod cloud;
pub mod hunt;
mod objects;
mod process;
mod provider;
mod simulation;
mod store;

pub use cloud::{Conditions, Object, SimCloud};
pub use process::Mishap;
pub use provider::CATALOGUE;
pub use simulation::{Command, ID, Simulation, simulate};

#[cfg(test)]
mod tests;
