//! Every one of Google's resource types. A new one is a module and a line here.

use mudeck_provider::ResourceType;

/// In the order in which they are expanded: a type may read what an earlier one publishes.
pub static TYPES: &[&ResourceType] = &[
    &crate::vpc::TYPE,
    &crate::firewall_rule::TYPE,
    &crate::user::TYPE,
    &crate::bucket::TYPE,
    &crate::server::TYPE,
    &crate::function::TYPE,
    &crate::container_cluster::TYPE,
];
