//! A team's store, built on any object storage that has conditional writes. There is no server and
//! no table of locks: each segment of a journal can be written only once, and that is the fence.
//! docs/team-store-format.md describes the layout and the rules.

mod data_keys;
mod journal_lease;
mod leases;
mod link;
mod manifest;
mod memory;
mod objects;
mod read_ahead;
mod segments;
mod set_up;
mod signals;
mod store;
mod tenure;

pub use leases::LEASES;
pub use manifest::{MANIFEST, Manifest};
pub use memory::MemoryObjects;
pub use objects::{Condition, Listed, Object, Objects};
pub use segments::JOURNALS;
pub use set_up::{PROBES, SetUp};
pub use store::TeamStore;
