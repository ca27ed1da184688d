//! Hiera 3 lookups: in YAML files, in CloudFormation stacks, and in deploys.

mod config;
mod levels;
mod lookup;
mod merge;

pub use config::{Config, read_facts};
pub use lookup::{Lookup, Resolution};
