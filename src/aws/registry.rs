//! Every AWS type. A new one is a module and a line here.

use crate::support::AwsType;

/// In the order in which they are expanded: a type may read what an earlier one publishes.
pub static TYPES: &[&AwsType] = &[
    &crate::vpc::TYPE,
    &crate::firewall_rule::TYPE,
    &crate::role::TYPE,
    &crate::log::TYPE,
    &crate::msg_queue::TYPE,
    &crate::nosqldb::TYPE,
    &crate::bucket::TYPE,
    &crate::dnszone::TYPE,
    &crate::loadbalancer::TYPE,
    &crate::server::TYPE,
    &crate::search_domain::TYPE,
    &crate::notifier::TYPE,
    &crate::collection::TYPE,
    &crate::function::TYPE,
    &crate::alarm::TYPE,
];
