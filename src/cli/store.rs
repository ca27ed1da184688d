//! `store init` and `store push`.

use std::sync::Arc;

use anyhow::Result;
use clap::{Args, Subcommand};
use mudeck_app::moving;
use mudeck_app::report::Line;
use mudeck_app::status::find_deploy;
use mudeck_aws::store::{KeyChoice, Location, StoreSetUp};
use mudeck_model::failure::{DONE, FAILED, usage};
use mudeck_store::Cipher;
use serde_json::json;

use super::globals::Globals;
use super::{input, output, team};

#[derive(Subcommand)]
pub enum Store {
    /// Make or check a team's bucket and its key, and print the policies for its users
    Init(Init),
    /// Move a deploy from the home folder into the team's store
    Push {
        /// A deploy id, or the start of one
        deploy: String,
    },
}

#[derive(Args)]
pub struct Init {
    /// s3://BUCKET or s3://BUCKET/PREFIX
    location: Location,
    /// Use this KMS key, by its id, ARN or alias [default: make one]
    #[arg(long, value_name = "KEY")]
    kms_key: Option<String>,
    /// Encrypt secrets with MUDECK_SECRETS_KEY, for a service that has no KMS
    #[arg(long, conflicts_with = "kms_key")]
    no_kms: bool,
    /// Show the plan, and change nothing
    #[arg(long)]
    noop: bool,
}

impl Store {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        match self {
            Self::Init(init) => init.run(globals).await,
            Self::Push { deploy } => push(globals, &deploy).await,
        }
    }
}

fn warn(warnings: &[String]) {
    output::progress(warnings.iter().map(|text| Line::plain(format!("warning: {text}"))));
}

impl Init {
    async fn run(self, globals: &Globals) -> Result<u8> {
        let (Self { location, .. }, access) = (&self, globals.local_backend()?.access);
        if !self.noop {
            globals.require_writable()?;
        }
        let flagged = globals.store.as_ref().map(|flag| flag.parse().ok());
        if flagged.is_some_and(|other: Option<Location>| other.as_ref() != Some(location)) {
            return Err(usage(format!(
                "--store names another store than {location}; leave it out"
            )));
        }
        let objects = Arc::new(team::objects(&access, location.clone(), globals.region.clone())?);
        let (set_up, own_key) =
            (StoreSetUp::new(objects, access.system.clone()), Cipher::of_variable()?);
        let key = match self.kms_key.clone() {
            Some(key) => KeyChoice::Given(key),
            None if self.no_kms => KeyChoice::NoKms,
            None => KeyChoice::Own,
        };
        let plan = set_up.plan(key, own_key.as_ref()).await?;
        let changes = plan.changes.clone();
        let mut lines = vec![Line::plain(match changes.is_empty() {
            true => format!("{location} is a store, and needs no change."),
            false => format!("Plan for the store {location}:"),
        })];
        lines.extend(changes.iter().map(|change| Line::plain(format!("  + {change}"))));
        if self.noop {
            warn(&plan.warnings);
            match globals.json {
                true => output::json(&json!({"store": location.to_string(), "changes": changes})),
                false => output::result(lines),
            };
            return Ok(DONE);
        }
        output::progress(lines);
        if !changes.is_empty() && !globals.yes && !input::confirm("yes")? {
            output::progress_text("Nothing was changed.\n");
            return Ok(FAILED);
        }
        let (policies, warnings) = set_up.apply(plan, own_key.as_ref()).await?;
        warn(&warnings);
        team::open(&access, location.clone())?.prove_key().await?;
        if globals.json {
            let store = location.to_string();
            output::json(&json!({"store": store, "changes": changes, "policies": policies}));
            return Ok(DONE);
        }
        output::result_text(&format!(
            "{location} is ready, and honours conditional writes.\n\nThe IAM policy for those who \
             steer, beside what `mudeck policy BASKET` prints:\n{:#}\n\nThe IAM policy for those \
             who only watch:\n{:#}\n\nTo use the store, put `store: {location}` in settings.yaml, \
             or set MUDECK_STORE.\n",
            policies.steer, policies.watch
        ));
        Ok(DONE)
    }
}

async fn push(globals: &Globals, typed: &str) -> Result<u8> {
    globals.require_writable()?;
    let (from, to) = (globals.local_backend()?, globals.offline_backend()?);
    if to.access.store.remote().is_none() {
        return Err(usage("there is no store to push to; pass --store s3://BUCKET[/PREFIX]"));
    }
    let (id, store) = (find_deploy(&from, typed).await?, to.access.store.location());
    output::progress(moving::push(&from, &to, &id).await?.into_iter().map(Line::plain));
    if globals.json {
        output::json(&json!({"deploy_id": id, "store": store}));
    } else {
        let news =
            format!("{id} is in {store} now. Its copy in the home folder cannot be changed.");
        output::result([Line::plain(news)]);
    }
    Ok(DONE)
}
