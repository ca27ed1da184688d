//! What the Google types share.

pub mod compute;
mod connection;
pub mod credentials;
pub mod declaring;
mod errors;
pub mod iam;
pub mod identity;
pub mod labels;
pub mod machine;
pub mod network;
mod operations;
mod request;
pub mod values;

pub use connection::Google;

/// What nearly every kind's or adopter's file needs.
pub mod prelude {
    pub use async_trait::async_trait;
    pub use serde_json::{Value as Json, json};

    pub use super::errors::{STALE, Tolerate};
    pub use super::request::{Api, Request, escape};
    pub use super::values::{Fields, last_word, relative};
    pub use super::{Google, compute, labels};
    pub use mudeck_model::clock::minutes;
    pub use mudeck_engine::{
        Context, Effect, Fault, Kind, Mode, Ownership, Phase, Result, Observed, Target, KindInfo,
    };
    pub use mudeck_model::Tags;
    pub use mudeck_provider::adoption::{
        Adopter, Content, Inventory, Candidate, Object, Purpose, Writer,
    };
}
