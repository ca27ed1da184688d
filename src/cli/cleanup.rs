use anyhow::Result;
use clap::Args;

use super::globals::Globals;
use super::running::{Attendance, Preview};
use crate::engine::plan::CleanupScope;
use crate::failure::usage;
use crate::model::Consent;
use crate::queries::{CleanupRequest, Request};
use crate::status::Listing;

#[derive(Args)]
pub struct Cleanup {
    /// A deploy id, or the start of one; with --yes, the whole id
    deploy: String,
    /// Spare this resource and all that it needs; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    keep: Vec<String>,
    /// Delete only this resource; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    only: Vec<String>,
    /// Delete this resource although it is protected; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    unprotect: Vec<String>,
    /// Show the plan, and change nothing
    #[arg(short, long, alias = "dryrun")]
    noop: bool,
    /// Clean up although another owner made it
    #[arg(short, long)]
    ignoremaster: bool,
    /// Take no final snapshots of the servers' volumes
    #[arg(short, long)]
    skipsnapshots: bool,
    /// Delete the objects in a bucket that is deleted; without it, a bucket that holds any stays
    #[arg(long)]
    empty_buckets: bool,
    /// Keep the deploy's keys
    #[arg(short, long)]
    onlycloud: bool,
    /// Only forget the deploy; leave everything in the cloud
    #[arg(short = 'k', long)]
    skipcloud: bool,
    /// Clean up only in these regions, or `all` [default: all of the deploy's]
    #[arg(long, value_delimiter = ',', num_args = 1..)]
    regions: Vec<String>,
    #[command(flatten)]
    attendance: Attendance,
}

impl Cleanup {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let folder = globals.find(&self.deploy)?;
        let noop = self.noop || self.onlycloud && self.skipcloud;
        if globals.yes && !noop && !folder.id.eq_ignore_ascii_case(&self.deploy) {
            return Err(usage(format!("with --yes, cleanup takes only the whole id: {}", folder.id)));
        }
        let recorded = Listing::read(&folder)?.regions;
        let regions = if self.regions.iter().any(|region| region == "all") { Vec::new() } else { self.regions };
        if !regions.is_empty() && !regions.iter().any(|region| recorded.contains(region)) {
            return Err(usage(format!(
                "{} has nothing in {}; it is in {}",
                folder.id,
                regions.join(", "),
                recorded.join(", ")
            )));
        }
        let request = CleanupRequest {
            id: folder.id,
            scope: CleanupScope { keep: self.keep, only: self.only, unprotect: self.unprotect, regions },
            ignore_owner: self.ignoremaster,
            consent: Consent {
                skip_snapshots: self.skipsnapshots,
                empty_buckets: self.empty_buckets,
                skip_cloud: self.skipcloud,
                keep_keys: self.onlycloud,
                ..Consent::default()
            },
        };
        self.attendance.plan_and_run(globals, Request::Cleanup(request), Preview { only: noop, exit_code: false }).await
    }
}
