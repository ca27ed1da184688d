//! What nearly every file needs that declares a type's keys or turns them into parts.

pub use serde_json::{Value as Json, json};

pub use super::AwsKind;
pub use crate::basket::Node;
pub use crate::basket::shape::{Key, Shape, key, list, map, pattern, text};
pub use crate::model::reference::{arn_of, id_of, output};
pub use crate::providers::compile::{
    Found, Naming, ResourceType, Scope, Selector, files, reference_keys,
};
pub use crate::text::suggestion;
