//! What mudeck does, whoever asks and whichever clouds it has: the queries that viewers make, the
//! worker that carries out a plan, and the journal folded into words.

mod backend;
pub mod cost;
pub mod hiera;
pub mod memory;
pub mod moving;
mod packed;
pub mod queries;
pub mod report;
pub mod sandbox;
pub mod status;
mod takeover;
pub mod worker;

pub use backend::{Backend, ShowWait};
