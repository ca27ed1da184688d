use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::check::{check, report, verdict};
use mudeck_app::report::Line;
use mudeck_basket::{Inputs, SavedFiles, parse_environment};
use mudeck_model::failure::{DONE, usage};
use mudeck_model::text::count;
use mudeck_provider::Compiled;

use super::globals::Globals;
use super::output;
use super::parameters::Parameters;

/// A basket, and what it is read with.
#[derive(Args)]
pub struct Check {
    /// A YAML or JSON file
    pub basket: PathBuf,
    #[command(flatten)]
    pub parameters: Parameters,
    /// The environment, which is part of the deploy id [default: dev]
    #[arg(short, long, value_parser = parse_environment)]
    pub environment: Option<String>,
    /// The cloud for resources that name none
    #[arg(long, value_parser = ["AWS", "Google"], ignore_case = true)]
    pub cloud: Option<String>,
}

impl Check {
    pub fn open(&self, inputs: Inputs) -> Result<(SavedFiles, Inputs)> {
        let cloud = self.cloud.as_ref().map(|cloud| {
            if cloud.eq_ignore_ascii_case("aws") { "AWS" } else { "Google" }.to_owned()
        });
        let inputs = Inputs {
            environment: self.environment.clone().unwrap_or(inputs.environment.clone()),
            parameters: self.parameters.read()?,
            cloud,
            ..inputs
        };
        Ok((SavedFiles::open(&self.basket).map_err(usage)?, inputs))
    }

    pub async fn open_to_deploy(&self, globals: &Globals) -> Result<(SavedFiles, Inputs)> {
        let (files, inputs) = self.open(globals.inputs(true).await)?;
        if globals.sandbox {
            // A mistake should not have to wait for the emulator to be installed.
            let backend = globals.offline_backend()?;
            verdict(&check(&backend, files.clone(), inputs.clone(), Default::default()).await)?;
        }
        Ok((files, inputs))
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
                .filter(|(key, _)| *key != "tags")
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
