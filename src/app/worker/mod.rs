//! The worker that carries out a run, and how others start and steer it.

mod claim;
mod launch;
mod steer;
mod work;

pub use launch::{Job, Launch, Launcher, Started, WorkerHandle, start};
pub use steer::{cancel, pause, resume, retry};
pub use work::work;
