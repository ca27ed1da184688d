//! The data that the layers hand each other. Most of it is stored, so its serialised form is a
//! promise: see docs/home-folder.md.

mod address;
mod charge;
pub mod clock;
mod deploy;
mod event;
pub mod expr;
pub mod failure;
pub mod graph;
mod health;
mod ids;
mod ledger;
pub mod metric;
mod order;
mod outline;
pub mod outputs;
mod part;
mod plan;
mod record;
mod refusal;
pub mod renames;
mod rollout;
pub mod secret;
mod site;
mod system;
pub mod tags;
pub mod text;

pub use address::Address;
pub use charge::{Charge, Product};
pub use deploy::{Deploy, is_production};
pub use event::{Entry, Event, FORMAT, LOOKING, Outcome, RowState, RunEnd, RunStart};
pub use expr::{Expr, Quoting, Text};
pub use health::{Drift, Health, HealthState};
pub use ids::{DeployId, KindName, Token};
pub use ledger::{ImpossibleHistory, Ledger};
pub use order::{Approval, Choices, Consent, Order, Recheck, Reliance, Secrecy};
pub use outline::{Outline, Page};
pub use outputs::{Output, OutputInfo, OutputValue, Outputs};
pub use part::{Name, Part};
pub use plan::{
    Action, Caution, CautionKind, Change, Plan, Power, RunKind, Step, Subject, Wording,
};
pub use record::{Record, Stage, Standing, State};
pub use refusal::{Refusal, RefusalCause};
pub use renames::Renames;
pub use rollout::{Rollout, Turn};
pub use secret::{Sealed, Secret};
pub use site::{Accounts, Site};
pub use system::System;
pub use tags::Tags;
