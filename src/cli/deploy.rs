use std::time::Duration;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::{DeployRequest, PlanRequest};
use mudeck_basket::parse_duration;
use mudeck_model::failure::usage;
use mudeck_model::{Consent, DeployId};

use super::check::Check;
use super::globals::Globals;
use super::running::{Preview, RunMode};

#[derive(Args)]
pub struct Deploy {
    #[command(flatten)]
    basket: Check,
    /// Choose the deploy id
    #[arg(long, value_parser = DeployId::parse)]
    id: Option<DeployId>,
    /// Tag everything as due to expire after this long, such as 8h or 3d
    #[arg(long, value_parser = parse_duration)]
    ttl: Option<Duration>,
    /// Show the plan, and change nothing
    #[arg(long, alias = "dryrun", short_alias = 'd')]
    noop: bool,
    /// Delete the rules and the like that an adopted object has, and the basket's list lacks
    #[arg(long)]
    prune: bool,
    /// If the deploy fails, tear down what it made
    #[arg(long)]
    cleanup_on_failure: bool,
    /// Mu's flag for what mudeck does anyway
    #[arg(long, hide = true, conflicts_with = "cleanup_on_failure")]
    nocleanup: bool,
    #[arg(short = 'n', hide = true)]
    ambiguous: bool,
    #[command(flatten)]
    run_mode: RunMode,
}

impl Deploy {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        if self.ambiguous {
            return Err(usage(
                "`-n` reads as a dry run, and in Mu is not one; write --noop or --nocleanup",
            ));
        }
        let (files, inputs) = self.basket.open_to_deploy(globals).await?;
        let consent = Consent { cleanup_on_failure: self.cleanup_on_failure, ..Consent::default() };
        let request = PlanRequest::Deploy(DeployRequest {
            files,
            inputs,
            id: self.id,
            ttl: self.ttl,
            prune: self.prune,
            consent,
        });
        self.run_mode
            .plan_and_run(globals, request, Preview { only: self.noop, exit_code: false })
            .await
    }
}
