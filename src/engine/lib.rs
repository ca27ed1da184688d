//! Plans and carries out runs. Knows no cloud and no terminal.

mod call;
mod context;
mod converge;
mod diff;
mod fault;
mod kind;
mod limiter;
mod operate;
pub mod plan;
mod remove;
mod run;
mod session;
mod survey;
mod walk;

pub use call::{Call, Mode};
pub use context::Context;
pub use diff::concealed;
pub use fault::{Fault, Result};
pub use kind::{Effect, Kind, Ownership, Phase, Seen, Target, Traits};
pub use remove::retire;
pub use run::carry_out;
pub use session::{Access, Keys, Session};
