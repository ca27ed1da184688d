use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::check::{check, report, verdict};
use mudeck_app::report::Line;
use mudeck_basket::{Inputs, SavedFiles, parse_assignment, parse_environment};
use mudeck_model::failure::{DONE, usage};
use mudeck_model::text::count;
use mudeck_provider::Compiled;

use super::globals::Globals;
use super::output;

/// A basket, and what it is read with.
#[derive(Args)]
pub struct Check {
    /// A YAML or JSON file
    basket: PathBuf,
    /// Set a parameter; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    parameters: Vec<(String, String)>,
    /// The environment, which is part of the deploy id
    #[arg(short, long, default_value = "dev", value_parser = parse_environment)]
    environment: String,
    /// The cloud for resources that name none
    #[arg(long, value_parser = ["AWS", "Google"], ignore_case = true)]
    cloud: Option<String>,
}

impl Check {
    pub fn open(&self, inputs: Inputs) -> Result<(SavedFiles, Inputs)> {
        let cloud = self.cloud.as_ref().map(|cloud| {
            if cloud.eq_ignore_ascii_case("aws") { "AWS" } else { "Google" }.to_owned()
        });
        let inputs = Inputs {
            environment: self.environment.clone(),
            parameters: self.parameters.iter().cloned().collect(),
            cloud,
            ..inputs
        };
        Ok((SavedFiles::open(&self.basket).map_err(usage)?, inputs))
    }

    pub async fn compile(&self, globals: &Globals) -> Result<Compiled> {
        let (files, inputs) = self.open(globals.inputs(false).await)?;
        Ok(check(&globals.offline_backend()?, files, inputs, Default::default()).await)
    }

    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let compiled = self.compile(globals).await?;
        if globals.json && compiled.basket.diagnostics.has_errors() {
            output::json(&report(&compiled));
        }
        output::progress_text(&verdict(&compiled)?.to_string());
        if globals.json {
            output::json(&compiled.expanded);
        } else {
            let resources: usize = compiled
                .expanded
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(_, list)| list.as_array())
                .flatten()
                .filter(|item| item.is_object())
                .count();
            output::result([Line::plain(format!(
                "{} is valid: {}.",
                self.basket.display(),
                count(resources, "resource")
            ))]);
        }
        Ok(DONE)
    }
}
