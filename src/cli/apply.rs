//! `plan` and `apply`, which take the same words for an app's first deploy and for every change.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use mudeck_app::queries::apply::ApplyRequest;
use mudeck_app::queries::saved::SavedPlan;
use mudeck_app::queries::{DeployRequest, PlanRequest};
use mudeck_app::report::{Line, markdown};
use mudeck_basket::parse_duration;
use mudeck_model::failure::usage;
use mudeck_model::{Consent, DeployId};
use mudeck_store::{PLAN_HEADING_BYTES, is_plan_file};

use super::check::Check;
use super::consents::Consents;
use super::globals::Globals;
use super::output;
use super::running::{Preview, RunMode, make_plan, print_plan, verdict};

#[derive(Args)]
#[command(mut_arg("basket", |it| it.help("A YAML or JSON file, or a saved plan")))]
struct Target {
    #[command(flatten)]
    basket: Check,
    /// The deploy to change or make, instead of the app's one in the environment
    #[arg(long, value_parser = DeployId::parse)]
    id: Option<DeployId>,
    /// Tag everything as due to expire this long from now, such as 8h or 3d
    #[arg(long, value_parser = parse_duration)]
    ttl: Option<Duration>,
    #[command(flatten)]
    consents: Consents,
    /// If this is the first deploy and it fails, tear down what it made
    #[arg(long)]
    cleanup_on_failure: bool,
}

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    target: Target,
    /// Save the plan, for `mudeck apply FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print it as Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    /// Exit 3 if there are changes
    #[arg(long)]
    exit_code: bool,
}

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    run_mode: RunMode,
}

/// Only a regular file is looked into, since a pipe can be read just once.
fn holds_saved_plan(path: &Path) -> bool {
    let mut start = [0; PLAN_HEADING_BYTES];
    let mut read = || std::fs::File::open(path)?.read_exact(&mut start);
    path.is_file() && read().is_ok() && is_plan_file(&start)
}

impl Target {
    fn consent(&self) -> Consent {
        Consent { cleanup_on_failure: self.cleanup_on_failure, ..self.consents.consent() }
    }

    async fn request(&self, globals: &Globals) -> Result<PlanRequest> {
        if holds_saved_plan(&self.basket.basket) {
            return Ok(PlanRequest::Saved(Arc::new(self.saved_plan(globals).await?)));
        }
        let (files, inputs) = self.basket.open_to_deploy(globals).await?;
        let (consent, scope) = (self.consent(), self.consents.scope(Vec::new()));
        let (id, ttl, prune) = (self.id.clone(), self.ttl, scope.prune);
        let request = ApplyRequest {
            deploy: DeployRequest { files, inputs, id, ttl, prune, consent },
            is_environment_given: self.basket.environment.is_some(),
            scope,
        };
        request.decide(&globals.offline_backend()?).await
    }

    /// A flag that would change the plan is refused. One that names what it is for is checked.
    async fn saved_plan(&self, globals: &Globals) -> Result<SavedPlan> {
        let Check { basket: path, parameters, environment, cloud } = &self.basket;
        let backend = globals.offline_backend()?;
        let read = async { SavedPlan::open(&backend, &std::fs::read(path)?).await };
        let saved = read.await.map_err(|error| {
            usage(format!("cannot read the plan {}: {error:#}", path.display()))
        })?;
        let is_as_planned = saved.was_made_with(&self.consents.scope(Vec::new()), &self.consent());
        if parameters.are_given() || cloud.is_some() || self.ttl.is_some() || !is_as_planned {
            return Err(usage(
                "a saved plan is applied as it is; give the flags that change it to `mudeck plan`",
            ));
        }
        let (deploy, regions) = (&saved.order.deploy, &saved.order.approval.regions);
        let is_another = self.id.as_ref().is_some_and(|id| *id != deploy.id)
            || environment.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(&deploy.environment))
            || globals.region.as_ref().is_some_and(|region| !regions.contains(region));
        if is_another {
            let (id, environment, regions) = (&deploy.id, &deploy.environment, regions.join(", "));
            return Err(usage(format!("this plan is for {id}, in {environment} and {regions}")));
        }
        Ok(saved)
    }
}

impl Plan {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        if self.markdown && globals.json {
            return Err(usage(
                "--markdown and --json each choose how the plan is printed; keep one",
            ));
        }
        let out = self.out.as_deref();
        if let Some(path) =
            out.filter(|path| path.is_file() && path.metadata().is_ok_and(|it| it.len() > 0))
        {
            if !holds_saved_plan(path) || holds_saved_plan(&self.target.basket.basket) {
                return Err(usage(format!(
                    "{} is there already, and --out replaces only an older plan",
                    path.display()
                )));
            }
            // If this plan is refused, a later step of a script must not apply the older one.
            std::fs::remove_file(path)
                .with_context(|| format!("cannot replace {}", path.display()))?;
        }
        let request = self.target.request(globals).await?;
        if out.is_some() && matches!(request, PlanRequest::Saved(_)) {
            return Err(usage("this plan is saved already; leave out --out"));
        }
        let backend = globals.backend()?;
        let proposal = make_plan(&backend, request).await?;
        if self.markdown {
            output::result_text(&markdown::plan(&proposal.order, &proposal.cost, globals.sandbox));
        } else {
            print_plan(&proposal, globals);
        }
        let plan = &proposal.order.approval.plan;
        let status = verdict(plan, self.exit_code);
        if let Some(path) = out.filter(|_| plan.refusals.is_empty()) {
            let content = SavedPlan::save(&backend, proposal).await?;
            std::fs::write(path, content)
                .with_context(|| format!("cannot write {}", path.display()))?;
            let command = format!("mudeck apply {}{}", path.display(), globals.flags());
            output::progress([Line::plain(format!("Saved; `{command}` carries it out."))]);
        }
        Ok(status)
    }
}

impl Apply {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let request = self.target.request(globals).await?;
        self.run_mode
            .plan_and_run(globals, request, Preview { only: false, exit_code: false })
            .await
    }
}
