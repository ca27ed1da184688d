//! Where deploys are kept. `Store` is the contract; the local folder and the in-memory store keep
//! it. docs/home-folder.md describes the format.

mod checkpoint;
mod cipher;
mod contract;
mod deploy;
mod documents;
mod journal;
mod local;
mod memory;
mod plan_file;
mod reader;
mod timings;
mod vault;

pub use checkpoint::{Checkpoint, Position};
pub use cipher::Cipher;
pub use contract::{Cursor, Guard, Lease, Line, Readers, Signal, Store, Visitor};
pub use deploy::StoredDeploy;
pub use documents::Revision;
pub use journal::Journal;
pub use local::{DeployFolder, Home, LocalStore, Lock, Tail, config_folder};
pub use memory::MemoryStore;
pub use plan_file::{PLAN_HEADING_BYTES, is_plan_file, open_plan, seal_plan};
pub use reader::{Damage, JournalReader};
pub use timings::Timings;
pub use vault::{StoredSecret, Vault};

#[cfg(test)]
mod tests;
