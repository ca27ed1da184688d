//! Hiera 3 lookups: in YAML files, in CloudFormation stacks, and in deploys.

mod config;
mod interpolate;
mod keys;
mod levels;
mod lookup;
mod merge;
mod ruby;
mod yaml;

pub use config::{Config, read_facts};
pub use lookup::{Lookup, Resolution};
