//! Tries mudeck in a real account. Each stage is deployed, planned again and cleaned up by this
//! same program, just as an operator would run it.

mod redaction;
mod runner;
mod stages;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use mudeck_app::report::Line;
use mudeck_aws::AWS;
use mudeck_google::GOOGLE;
use mudeck_model::failure::usage;
use mudeck_model::failure::{DONE, FAILED};
use mudeck_model::{Site, System};
use serde_json::json;

use self::redaction::Redaction;
use self::runner::{Outcome, Runner};
use self::stages::{STAGES, Stage};
use super::globals::Globals;
use super::output;
use super::system::RealSystem;

#[derive(Args)]
pub struct Trial {
    /// Try Google's types, in your current project, instead of AWS's
    #[arg(long)]
    google: bool,
    /// Try only these stages
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the stages that would take the cost past this
    #[arg(long, value_name = "CENTS")]
    budget: Option<u32>,
    /// Say what it would cost, and stop
    #[arg(short, long)]
    noop: bool,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = "mudeck-trial.json")]
    report: PathBuf,
}

fn dollars(cents: u32) -> String {
    format!("${}.{:02}", cents / 100, cents % 100)
}

fn estimate(stages: &[&Stage]) -> Vec<Line> {
    let line = |name, cents, minutes| {
        Line::plain(format!("{name:<16} at most {}, about {minutes} min", dollars(cents)))
    };
    let (cents, minutes) =
        stages.iter().fold((0, 0), |sum, it| (sum.0 + it.cents, sum.1 + it.minutes));
    let each = stages.iter().map(|stage| line(stage.name, stage.cents, stage.minutes));
    each.chain([line("in all", cents, minutes)]).collect()
}

fn confirm(account: &str) -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(usage("there is no terminal to ask on; pass --yes"));
    }
    output::progress_text(&format!("Make and delete these in {account}? Type yes: "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    if answer.trim() == "yes" { Ok(()) } else { Err(usage("nothing was made")) }
}

impl Trial {
    fn stages(&self, cloud: &str) -> Result<Vec<&'static Stage>> {
        let mut stages: Vec<_> = STAGES.iter().filter(|stage| stage.cloud == cloud).collect();
        let names: Vec<_> = stages.iter().map(|stage| stage.name).collect();
        if let Some(name) = self.only.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(usage(format!(
                "there is no stage `{name}`; there are {}",
                names.join(", ")
            )));
        }
        stages.retain(|stage| self.only.is_empty() || self.only.iter().any(|it| it == stage.name));
        let mut spent = 0;
        stages.retain(|stage| {
            spent += stage.cents;
            self.budget.is_none_or(|budget| spent <= budget)
        });
        Ok(stages)
    }

    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let cloud = if self.google { GOOGLE } else { AWS };
        let stages = self.stages(cloud)?;
        output::result(estimate(&stages));
        if self.noop {
            return Ok(DONE);
        }
        globals.require_writable()?;
        let (backend, inputs) = (globals.backend()?, globals.inputs(!self.google).await);
        let (site, region) = match (self.google, &globals.region) {
            (true, _) if inputs.project.is_empty() => {
                return Err(usage("no project is set; run `gcloud config set project ID`"));
            }
            (true, region) => (
                Site::of_project(cloud, &inputs.project),
                region.clone().unwrap_or("us-central1".into()),
            ),
            (false, _) if inputs.region.is_empty() => {
                return Err(usage("no region is set; pass --region"));
            }
            (false, _) => (Site::new(cloud, &inputs.region, None), inputs.region),
        };
        let identity = backend.identify(&backend.session(), &site).await?;
        if !globals.yes {
            confirm(&format!("{}, {region}", identity.account))?;
        }
        let own = [identity.account, RealSystem.user(), RealSystem.host()];
        let names: Vec<_> = own.into_iter().chain(globals.profile.clone()).collect();
        let runner = Runner::new(globals, &region, Redaction::of(&names)?)?;
        let mut outcomes = Vec::new();
        self.write_report(cloud, &region, &outcomes)?;
        for stage in stages {
            let is_cleaned = runner.try_stage(stage, &mut outcomes).await?;
            self.write_report(cloud, &region, &outcomes)?;
            if !is_cleaned {
                break;
            }
        }
        output::result([Line::plain(format!("The report is in {}.", self.report.display()))]);
        Ok(if outcomes.iter().all(|outcome| outcome.passed) { DONE } else { FAILED })
    }

    fn write_report(&self, cloud: &str, region: &str, outcomes: &[Outcome]) -> Result<()> {
        let version = env!("CARGO_PKG_VERSION");
        let report =
            json!({"mudeck": version, "cloud": cloud, "region": region, "commands": outcomes});
        std::fs::write(&self.report, format!("{report:#}\n")).with_context(|| {
            format!("cannot write {}; name another with --report", self.report.display())
        })
    }
}
