//! The home folder: the default store, and the files that only make sense on this machine.

mod deploy_folder;
mod disk;
mod handover;
mod home;
mod journal_file;
mod lines;
mod lock;
mod operator_key;
mod store;

pub use deploy_folder::DeployFolder;
pub(crate) use disk::Disk;
pub use home::{Home, config_folder};
pub use lines::Tail;
pub use lock::Lock;
pub use store::LocalStore;
