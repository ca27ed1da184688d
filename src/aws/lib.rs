//! AWS: a module for each resource type, and in `support` what they share.

#[macro_use]
pub mod support;

pub mod alarm;
pub mod bucket;
pub mod collection;
pub mod dnszone;
pub mod firewall_rule;
pub mod function;
pub mod loadbalancer;
pub mod log;
pub mod msg_queue;
pub mod nosqldb;
pub mod notifier;
pub mod role;
pub mod search_domain;
pub mod server;
pub mod vpc;
