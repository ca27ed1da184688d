use anyhow::Result;
use clap::Args;
use mudeck_app::queries::range::Range;
use mudeck_app::queries::{CleanupRequest, PlanRequest};
use mudeck_app::report::Line;
use mudeck_app::status::{Listing, expired_deploys};
use mudeck_engine::plan::CleanupScope;
use mudeck_model::failure::{DONE, FAILED, USAGE, Usage, usage};
use mudeck_model::{Consent, DeployId};

use super::clouds::Clouds;
use super::globals::Globals;
use super::output;
use super::running::{Preview, RunMode};

#[derive(Args)]
pub struct Cleanup {
    /// A deploy id, or the start of one; with --yes, or with no record of it here, the whole id
    #[arg(required_unless_present = "expired")]
    deploy: Option<String>,
    /// Clean up each deploy that is past its --ttl, one plan at a time; with an id, only that one
    #[arg(long)]
    expired: bool,
    /// Spare this resource and all that it needs; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    keep: Vec<String>,
    /// Delete only this resource; may be repeated. A cloud id picks one of two objects that carry
    /// the same tags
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
    /// Delete a bucket or a file system with what it holds; without it, one that holds any stays
    #[arg(long)]
    empty_buckets: bool,
    /// Keep the deploy's keys
    #[arg(short, long)]
    onlycloud: bool,
    /// Only forget the deploy; leave everything in the cloud
    #[arg(short = 'k', long)]
    skipcloud: bool,
    /// Clean up only in these regions, or `all` [default: all of the deploy's, or with no record
    /// the current one]
    #[arg(long, value_delimiter = ',', num_args = 1..)]
    regions: Vec<String>,
    /// Delete only resources of these types; with no record of the deploy, look for no others
    #[arg(long, value_delimiter = ',', num_args = 1..)]
    types: Vec<String>,
    #[command(flatten)]
    clouds: Clouds,
    #[command(flatten)]
    run_mode: RunMode,
}

impl Cleanup {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let Some(typed) = &self.deploy else { return self.run_expired(globals).await };
        let known = globals.offline_backend()?.access.store.deploy_ids().await?;
        let id = match (globals.find(typed).await, DeployId::parse(typed)) {
            (Err(_), Ok(id))
                if !self.skipcloud && !known.iter().any(|other| other.starts_with(&*id)) =>
            {
                id
            }
            (found, _) => found?,
        };
        if globals.yes && !self.preview().only && !id.eq_ignore_ascii_case(typed) {
            return Err(usage(format!("with --yes, cleanup takes only the whole id: {id}")));
        }
        self.run_mode.plan_and_run(globals, self.request(globals, id).await?, self.preview()).await
    }

    /// One that is refused or fails does not hold back the others.
    async fn run_expired(&self, globals: &Globals) -> Result<u8> {
        let expired = expired_deploys(&globals.offline_backend()?).await?;
        if expired.is_empty() {
            output::progress_text("No deploy is past its --ttl.\n");
        }
        let (in_lines, mut worst) = (&Globals { plain: true, ..globals.clone() }, DONE);
        for id in expired {
            let clean_up = async {
                let request = self.request(globals, id.clone()).await?;
                self.run_mode.plan_and_run(in_lines, request, self.preview()).await
            };
            let status = clean_up.await.unwrap_or_else(|error| {
                output::progress([Line::plain(format!("error: {id}: {error:#}"))]);
                if error.is::<Usage>() { USAGE } else { FAILED }
            });
            // Status 2 says that nothing was changed, so any other failure outranks it.
            worst = if worst == FAILED || status == DONE { worst } else { status };
        }
        Ok(worst)
    }

    fn preview(&self) -> Preview {
        Preview { only: self.noop || self.onlycloud && self.skipcloud, exit_code: false }
    }

    async fn request(&self, globals: &Globals, id: DeployId) -> Result<PlanRequest> {
        let backend = globals.offline_backend()?;
        let Listing { regions: recorded, revision, .. } = Listing::read(&backend, &id).await?;
        let on_aws =
            recorded.iter().filter(|region| backend.catalogue.default_cloud().is_region(region));
        let searched =
            if self.regions.is_empty() { on_aws.cloned().collect() } else { self.regions.clone() };
        let range = if revision == 0 {
            self.clouds.clone().range(globals, searched, self.types.clone()).await?
        } else if self.clouds.is_given() {
            return Err(usage(format!(
                "--clouds and --project are for a deploy with no record, and {} has one",
                id
            )));
        } else {
            Range { types: self.types.clone(), ..Range::default() }
        };
        let regions = if self.regions.iter().any(|region| region == "all") {
            Vec::new()
        } else {
            self.regions.clone()
        };
        if revision > 0
            && !regions.is_empty()
            && !regions.iter().any(|region| recorded.contains(region))
        {
            return Err(usage(format!(
                "{} has nothing in {}; it is in {}",
                id,
                regions.join(", "),
                recorded.join(", ")
            )));
        }
        let request = CleanupRequest {
            id,
            scope: CleanupScope {
                keep: self.keep.clone(),
                only: self.only.clone(),
                unprotect: self.unprotect.clone(),
                regions,
                ..CleanupScope::default()
            },
            range,
            ignore_owner: self.ignoremaster,
            only_if_expired: self.expired,
            consent: Consent {
                skip_snapshots: self.skipsnapshots,
                delete_contents: self.empty_buckets,
                skip_cloud: self.skipcloud,
                keep_keys: self.onlycloud,
                ..Consent::default()
            },
        };
        Ok(PlanRequest::Cleanup(request))
    }
}
