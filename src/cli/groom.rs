use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::{GroomRequest, PlanRequest};
use mudeck_basket::{SavedFiles, parse_assignment, parse_duration};
use mudeck_engine::plan::GroomScope;
use mudeck_model::Consent;
use mudeck_model::failure::usage;

use super::globals::Globals;
use super::running::{Preview, RunMode};

#[derive(Args)]
pub struct Groom {
    /// A deploy id, or the start of one
    deploy: String,
    /// Use this basket instead of the stored one
    #[arg(long, value_name = "FILE", conflicts_with = "revision")]
    basket: Option<PathBuf>,
    /// Go back to an earlier stored basket
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// Change a parameter; the others carry over
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    parameters: Vec<(String, String)>,
    /// Groom only this resource, as name or type/name; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    only: Vec<String>,
    /// Delete what the basket no longer has
    #[arg(long)]
    prune: bool,
    /// Allow changes that need a new object; data is not copied
    #[arg(long)]
    allow_replace: bool,
    /// Build the deploy again although its cleanup has begun
    #[arg(long)]
    revive: bool,
    /// Go on although another home folder, which imported the same export, has changed it
    #[arg(long)]
    ignoremaster: bool,
    /// Take no final snapshots of the servers that are deleted
    #[arg(long)]
    skipsnapshots: bool,
    /// Delete the objects in a bucket that is deleted; without it, a bucket that holds any stays
    #[arg(long)]
    empty_buckets: bool,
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
            parameters: self.parameters.into_iter().collect(),
            scope: GroomScope {
                only: self.only,
                prune: self.prune,
                allow_replace: self.allow_replace,
                ignore_writer: self.ignoremaster,
            },
            revive: self.revive,
            ttl: self.ttl,
            consent: Consent {
                skip_snapshots: self.skipsnapshots,
                delete_contents: self.empty_buckets,
                ..Consent::default()
            },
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
