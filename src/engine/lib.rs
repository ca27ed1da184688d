//! Plans and carries out runs. It knows no cloud and no terminal.

// The derive macro names this crate, and its tests use the macro.
extern crate self as mudeck_engine;

mod call;
mod child_rows;
mod context;
mod converge;
mod decide;
mod diff;
mod fault;
mod kind;
mod limiter;
mod lookup;
pub mod plan;
mod power;
mod records;
mod remove;
mod run;
mod session;
mod walk;
mod wanted;

pub use mudeck_derive::Spec;

pub use call::{Credentials, Mode};
pub use context::Context;
pub use fault::{Fault, Result};
pub use kind::{
    AnyKind, Connect, Effect, Field, Kind, KindInfo, Observed, Ownership, Phase, Spec, Tagged,
    Target, Unresolved, tagged, untagged,
};
pub use remove::delete_rest_of;
pub use run::execute;
pub use session::{Access, Keys, Kinds, Sandbox, Session};
