//! The parts of the main screen.

pub mod bars;
mod charts;
pub mod detail;
mod findings;
pub mod log;
mod log_buffer;
mod timeline;
pub mod tree;
mod tree_rows;
pub mod vitals;

pub use log_buffer::LogBuffer;
