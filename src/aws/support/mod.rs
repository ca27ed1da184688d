//! What the AWS types share.

#[macro_use]
mod send;

mod account;
pub mod arn;
pub mod bastion;
pub mod blockers;
pub mod callers;
mod connection;
pub mod declaring;
pub mod describing;
pub mod ec2;
mod ec2_tags;
mod errors;
pub mod fields;
pub mod groups;
mod kind;
pub mod machine;
pub mod network;
mod policy;
pub mod regions;
pub mod statements;

pub use connection::Aws;
pub use errors::Tolerate;
pub use kind::Kind;
pub use policy::{Policy, one_or_many};

/// What nearly every kind's file needs.
pub mod prelude {
    pub use async_trait::async_trait;
    pub use serde::{Deserialize, Serialize};

    pub use super::fields::{as_list, given};
    pub use super::{Aws, Kind, Tolerate};
    pub use mudeck_model::clock::minutes;
    pub use mudeck_engine::{Effect, Fault, Ownership, Phase, Result, Observed, Target, KindInfo};
    pub use mudeck_model::Tags;
}
