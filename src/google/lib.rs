//! Google Cloud's types, through its REST APIs.

pub mod bucket;
pub mod container_cluster;
pub mod firewall_rule;
pub mod function;
pub mod server;
pub mod support;
pub mod user;
pub mod vpc;
