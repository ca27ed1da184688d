//! `-p` and `--params`, for every command that reads a basket.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mudeck_basket::{SavedFiles, parse_assignment, read_parameter_file};
use mudeck_model::failure::usage;

#[derive(Args)]
pub struct Parameters {
    /// Set a parameter; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    parameters: Vec<(String, String)>,
    /// Take parameters from a YAML or JSON map; a later file, and then -p, outranks it
    #[arg(long = "params", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Parameters {
    pub fn are_given(&self) -> bool {
        !self.parameters.is_empty() || !self.files.is_empty()
    }

    pub fn read(&self) -> Result<BTreeMap<String, String>> {
        let mut values = BTreeMap::new();
        for path in &self.files {
            values.extend(read_parameter_file(SavedFiles::open(path).map_err(usage)?)?);
        }
        values.extend(self.parameters.iter().cloned());
        Ok(values)
    }
}
