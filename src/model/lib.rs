//! The data that the layers hand each other, all of which is stored in the home folder.

mod deploy;
mod event;
mod order;
mod part;
mod plan;
mod record;
pub mod reference;
pub mod tags;

pub use deploy::{Deploy, parse_deploy_id};
pub use event::{Entry, Event, FORMAT, Outcome, RowState, RunStart};
pub use order::{Approval, Choices, Consent, Order, Reliance};
pub use part::{Name, Outputs, Part, Site, selects};
pub use plan::{Action, Caution, CautionKind, Change, Plan, Power, RunKind, Step};
pub use record::{Record, Standing};
pub use tags::Tags;
