//! The process that carries out a run, and how others start and steer it.

mod launch;
mod life;
mod steer;

pub use launch::{COMMAND, Launch, Started, logout_warning, start};
pub use life::detached_main;
pub use steer::{cancel, pause, resume, retry};
