//! What the Google types share.

pub mod compute;
mod connection;
pub mod credentials;
pub mod declaring;
mod errors;
mod habitat;
pub mod iam;
pub mod identity;
pub mod labels;
pub mod machine;
pub mod metrics;
pub mod network;
pub mod operations;
pub mod outputs;
pub mod plain;
mod request;
mod resumable;
pub mod values;

pub use connection::Google;

/// What nearly every kind's or adopter's file needs.
pub mod prelude {
    pub use async_trait::async_trait;
    pub use mudeck_engine::{
        Connect, Contents, Context, Effect, Fault, Kind, KindInfo, Meaning, Mode, Observed,
        Ownership, Phase, Result, Spec, States, Tagged, Target, Vocabulary,
    };
    pub use mudeck_model::clock::minutes;
    pub use mudeck_model::metric::{Metric, Unit};
    pub use mudeck_model::{Output, Secret, Tags, Text};
    pub use mudeck_provider::adoption::{
        Adopter, Candidate, Content, Group, Inventory, Object, Purpose, Writer,
    };
    pub use mudeck_provider::outputs::{NAME, NOTE, REGION};
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{Value as Json, json};

    pub use super::errors::{STALE, Tolerate, cannot_update};
    pub use super::metrics::Measured;
    pub use super::outputs::LINK;
    pub use super::request::{Api, ApiRequest, escape};
    pub use super::values::{Fields, last_segment, relative, without_blanks};
    pub use super::{Google, compute, labels};
}
