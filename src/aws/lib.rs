//! AWS: a module for each resource type, and in `support` what they share.

// The SDK's futures are deeply nested types.
#![recursion_limit = "256"]

#[macro_use]
mod support;

mod alarm;
mod bucket;
mod cache_cluster;
mod cdn;
mod certificate;
mod cloud;
mod collection;
mod container_cluster;
mod database;
mod dnszone;
mod firewall_rule;
mod function;
mod job;
mod loadbalancer;
mod log;
mod msg_queue;
mod nosqldb;
mod notifier;
mod registry;
mod role;
mod search_domain;
mod server;
mod server_pool;
mod storage_pool;
pub mod store;
mod vpc;

pub use cloud::CLOUD;
pub use support::AWS;
pub use support::config_files::mistake as config_mistake;
pub use support::regions::configured as configured_region;
