//! The home folder. docs/home-folder.md describes its format.

mod disk;
mod folder;
mod handover;
mod home;
mod journal;
mod ledger;
mod lines;
mod lock;
mod requests;
mod seal;
mod settings;
mod timings;
mod vault;

pub use folder::{DeployFolder, Revision};
pub use home::{Home, host_name, user_name};
pub use journal::Journal;
pub use ledger::Ledger;
pub use lines::Tail;
pub use lock::Lock;
pub use requests::Request;
pub use seal::Seal;
pub use settings::{Settings, SshRoute, config_folder};
pub use timings::Timings;
pub use vault::Vault;
