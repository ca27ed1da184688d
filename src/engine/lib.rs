//! Plans and carries out runs. It knows no cloud and no terminal.

// The derive macro names this crate, and its tests use the macro.
extern crate self as mudeck_engine;

mod applied;
mod budget;
mod call;
pub mod charges;
mod child_rows;
mod contents;
mod context;
mod converge;
mod decide;
mod diff;
mod fault;
mod gate;
mod head_start;
pub mod identity;
mod kind;
mod limiter;
mod lookup;
mod marks;
mod passwords;
pub mod plan;
mod power;
mod progress;
mod records;
mod remove;
mod rollout;
mod run;
mod session;
mod shared_read;
mod silence;
mod snapshots;
pub mod survey;
mod walk;
mod wanted;

pub use mudeck_derive::Spec;

pub use budget::Budget;
pub use call::{Credentials, LATE_CALLS, Mode};
pub use context::Context;
pub use fault::{Fault, Result};
pub use gate::{ApiAction, Class, Hold, Holds};
pub use head_start::with_head_start;
pub use kind::{
    AnyKind, Connect, Contents, Effect, Expected, Field, Kind, KindInfo, Meaning, Observed,
    Ownership, Phase, Spec, States, Surroundings, Tagged, Target, Traffic, Unresolved, Vocabulary,
    tagged, untagged,
};
pub use lookup::indistinguishable;
pub use passwords::Passwords;
pub use progress::Metered;
pub use remove::delete_rest_of;
pub use run::execute;
pub use session::{Access, Keys, Kinds, Prompt, Sandbox, Session};
