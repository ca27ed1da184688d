//! Google Cloud's types, through its REST APIs.

mod bucket;
mod cloud;
mod container_cluster;
mod firewall_rule;
mod function;
mod registry;
mod server;
mod support;
mod user;
mod vpc;

pub use cloud::{CLOUD, GOOGLE, GoogleCloud};
