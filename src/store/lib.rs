//! Where deploys are kept. `Store` is the contract; the local folder, a team's store and the
//! in-memory store keep it. docs/home-folder.md and docs/team-store-format.md describe the formats.

mod bundle;
mod checkpoint;
mod cipher;
mod contract;
mod deploy;
mod documents;
mod journal;
mod line_log;
mod local;
mod memory;
mod plan_file;
mod reader;
mod remote;
pub mod team;
mod timings;
mod transfer;
mod vault;
mod working_files;

pub use bundle::Bundle;
pub use checkpoint::{Checkpoint, Position};
pub use cipher::{Cipher, KEY_VARIABLE};
pub use contract::{Cursor, Guard, Lease, Line, Readers, Signal, Store, Visitor};
pub use deploy::StoredDeploy;
pub use documents::Revision;
pub use journal::Journal;
pub use line_log::{LogReader, LogWriter};
pub use local::{DeployFolder, Home, LocalStore, Lock, config_folder};
pub use memory::MemoryStore;
pub use plan_file::{PLAN_HEADING_BYTES, is_plan_file, open_plan, seal_plan};
pub use reader::{Damage, JournalReader};
pub use remote::{Holder, Remote, Unreachable, unless_lapsed};
pub use timings::Timings;
pub use transfer::{Overlap, PLAN_FILES};
pub use vault::{StoredSecret, Vault};

// The end-to-end tests share a file with these, which must name this crate as they do.
#[cfg(test)]
extern crate self as mudeck_store;
#[cfg(test)]
mod tests;
