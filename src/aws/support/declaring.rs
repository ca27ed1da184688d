//! What nearly every file needs that declares a type's keys or turns them into parts.

pub use serde_json::{Value as Json, json};

pub use super::Kind;
pub use mudeck_basket::Node;
pub use mudeck_basket::shape::{Key, Shape, key, list, map, pattern, text};
pub use mudeck_model::expr::{arn_of, id_of, output};
pub use mudeck_provider::compile::{
    Found, Naming, ResourceType, Scope, Selector, files, reference_keys,
};
pub use mudeck_model::text::suggestion;
