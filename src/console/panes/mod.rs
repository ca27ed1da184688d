//! The parts of the main screen.

pub mod arrangement;
pub mod bars;
mod charts;
pub mod detail;
mod findings;
pub mod history;
pub mod log;
pub mod log_buffer;
pub mod log_view;
mod needs;
pub mod summary;
mod timeline;
pub mod tree;
mod tree_cells;
mod tree_listing;
mod tree_table;
pub mod vitals;
