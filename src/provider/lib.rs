//! The resource types, and the compiler that turns a basket into parts with their help.

pub mod adoption;
pub mod aws;
pub mod clouds;
mod compile;
mod functions;
pub mod google;
mod grooming;
mod registry;
mod storage;

pub use compile::{
    Compiled, Pins, ResourceType, Setting, common_keys, compile, reference_keys, top_keys,
};
pub use registry::{CATALOGUE, kind};
