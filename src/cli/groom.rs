use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::{GroomRequest, PlanRequest};
use mudeck_basket::{SavedFiles, parse_duration};
use mudeck_model::failure::usage;

use super::consents::Consents;
use super::globals::Globals;
use super::parameters::Parameters;
use super::running::{Preview, RunMode};

#[derive(Args)]
#[command(mut_arg("parameters", |it| it.help("Change a parameter; the others carry over")))]
pub struct Groom {
    /// A deploy id, or the start of one
    deploy: String,
    /// Use this basket instead of the stored one
    #[arg(long, value_name = "FILE", conflicts_with = "revision")]
    basket: Option<PathBuf>,
    /// Go back to an earlier stored basket
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    #[command(flatten)]
    parameters: Parameters,
    /// Groom only this resource, as name or type/name; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    only: Vec<String>,
    #[command(flatten)]
    consents: Consents,
    /// Build the deploy again although its cleanup has begun
    #[arg(long)]
    revive: bool,
    /// Set the expiry tag to this long from now
    #[arg(long, value_parser = parse_duration)]
    ttl: Option<Duration>,
    /// Show the plan, and change nothing
    #[arg(short, long, alias = "dryrun")]
    noop: bool,
    /// With --noop, exit 3 if there are changes
    #[arg(long, requires = "noop")]
    exit_code: bool,
    #[command(flatten)]
    run_mode: RunMode,
}

impl Groom {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let request = GroomRequest {
            id: globals.find(&self.deploy).await?,
            files: self.basket.as_deref().map(SavedFiles::open).transpose().map_err(usage)?,
            revision: self.revision,
            parameters: self.parameters.read()?,
            scope: self.consents.scope(self.only),
            revive: self.revive,
            ttl: self.ttl,
            consent: self.consents.consent(),
            ..GroomRequest::default()
        };
        self.run_mode
            .plan_and_run(
                globals,
                PlanRequest::Groom(request),
                Preview { only: self.noop, exit_code: self.exit_code },
            )
            .await
    }
}
