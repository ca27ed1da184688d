//! What nearly every file needs that declares a type's keys or turns them into parts.

pub use mudeck_basket::Node;
pub use mudeck_basket::shape::{Key, Shape, key, list, map, numeric, pairs, pattern, text};
pub use mudeck_engine::{Connect, Kind, tagged, untagged};
pub use mudeck_model::expr::{id_of, join, output};
pub use mudeck_model::text::suggestion;
pub use mudeck_model::{Address, Expr, Output, Secret};
pub use mudeck_provider::compile::{
    Found, Naming, Scope, Selector, deploy_keys, files, reference_keys,
};
pub use mudeck_provider::{DerivedOutput, ResourceType};
pub use serde_json::{Value as Json, json};

pub use super::capabilities::{Alarms, DnsTarget, EventSource, GroupMember, HostOutputs, Metrics};
pub use super::optional::{setting_or_reset, was_set};
pub use super::outputs::*;
pub use super::{AWS, AwsType};

/// The ARN of a part's object.
pub fn arn_of(address: &Address) -> Expr {
    output(address, ARN)
}
