//! The resource types, and the compiler that turns a basket into parts with their help.

pub mod aws;
mod compile;
mod registry;

pub use compile::{Compiled, Setting, common_keys, compile, reference_keys, top_keys};
pub use registry::{CATALOGUE, kind};
