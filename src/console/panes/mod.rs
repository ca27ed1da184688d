//! The parts of the main screen.

pub mod bars;
pub mod detail;
pub mod log;
mod log_buffer;
mod timeline;
pub mod tree;
mod tree_rows;

pub use log_buffer::LogBuffer;
