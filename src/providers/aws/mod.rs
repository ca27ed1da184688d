//! AWS: a module for each resource type, and in `support` what they share.

#[macro_use]
pub mod support;

pub mod firewall_rule;
pub mod log;
pub mod msg_queue;
pub mod notifier;
pub mod role;
pub mod search_domain;
pub mod server;
pub mod vpc;
