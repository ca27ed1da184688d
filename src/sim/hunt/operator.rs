//! Carries out a command line as the binary would, and gathers what an operator would see.

use anyhow::{Result, bail};
use mudeck_app::Backend;
use mudeck_app::queries::adopt::{self, Selection, Style};
use mudeck_app::queries::range::Range;
use mudeck_app::queries::saved::SavedPlan;
use mudeck_app::queries::take_over::Takeover;
use mudeck_app::queries::{
    CleanupRequest, DeployRequest, GroomRequest, PlanRequest, PowerRequest, Proposal, propose,
};
use mudeck_app::report::{json, summary};
use mudeck_app::status::{Listing, Status, find_deploy};
use mudeck_app::worker::{self, Launch, Started};
use mudeck_basket::Inputs;
use mudeck_engine::plan::{CleanupScope, GroomScope};
use mudeck_model::{Consent, DeployId, Power};
use serde_json::Value as Json;

use super::basket::Basket;
use super::steps::SECRET;
use crate::provider::REGION;
use crate::simulation::files;

/// The tag that an adoption selects by.
pub const SELECTING_TAG: &str = "team";

/// A command line: a verb, a deploy, and flags.
#[derive(Clone, Debug, Default)]
pub struct Line(Vec<String>);

impl Line {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }

    pub fn verb(&self) -> &str {
        &self.0[0]
    }

    pub fn deploy(&self) -> &str {
        &self.0[1]
    }

    /// What follows the deploy, if that is no flag.
    pub fn resource(&self) -> Option<&str> {
        self.0.get(2).map(String::as_str).filter(|word| !word.starts_with("--"))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    /// The word after each use of a flag.
    pub fn values(&self, flag: &str) -> Vec<String> {
        self.0.windows(2).filter(|pair| pair[0] == flag).map(|pair| pair[1].clone()).collect()
    }

    fn id(&self) -> DeployId {
        DeployId::from_stored(self.deploy())
    }

    fn consent(&self) -> Consent {
        Consent {
            skip_snapshots: self.has("--skipsnapshots"),
            delete_contents: self.has("--empty-buckets"),
            skip_cloud: self.has("--skipcloud"),
            keep_keys: self.has("--onlycloud"),
            cleanup_on_failure: self.has("--cleanup-on-failure"),
            ..Consent::default()
        }
    }

    /// None for a command that goes on with an earlier plan.
    pub async fn plan(&self, backend: &Backend, basket: &Basket) -> Result<Option<Proposal>> {
        let (id, consent) = (self.id(), self.consent());
        let files = files(&basket.text(&id.to_lowercase()));
        let is_given = self.verb() == "deploy" || self.has("--basket");
        let password = (is_given && basket.uses_password()).then(|| ("word".into(), SECRET.into()));
        let parameters = password.into_iter().collect();
        let request = match self.verb() {
            "resume" | "retry" => return find_deploy(backend, &id).await.map(|_| None),
            "adopt" => return self.adopt(backend).await.map(Some),
            "deploy" => {
                let inputs = Inputs { parameters, ..inputs() };
                PlanRequest::Deploy(DeployRequest {
                    files,
                    inputs,
                    id: Some(id),
                    consent,
                    ..DeployRequest::default()
                })
            }
            "groom" => PlanRequest::Groom(GroomRequest {
                files: is_given.then_some(files),
                revision: self.values("--revision").first().map(|it| it.parse()).transpose()?,
                scope: GroomScope {
                    only: self.values("--only"),
                    prune: self.has("--prune"),
                    allow_replace: self.has("--allow-replace"),
                    ignore_writer: self.has("--ignoremaster"),
                },
                revive: self.has("--revive"),
                ttl: None,
                id,
                parameters,
                consent,
                ..GroomRequest::default()
            }),
            "cleanup" => PlanRequest::Cleanup(self.cleanup(backend).await?),
            "power" => {
                let resources = self.resource().map(str::to_owned).into_iter().collect();
                PlanRequest::Power(PowerRequest { id, resources, power: Power::Stop })
            }
            other => bail!("there is no command `{other}`"),
        };
        propose(backend, request).await.map(Some)
    }

    async fn cleanup(&self, backend: &Backend) -> Result<CleanupRequest> {
        let (id, regions) = (self.id(), self.values("--regions"));
        let recorded = Listing::read(backend, &id).await?.regions;
        let searched = if regions.is_empty() { recorded } else { regions.clone() };
        let range = Range { types: self.values("--types"), ..Range::in_regions(searched, REGION)? };
        let [keep, only, unprotect] = ["--keep", "--only", "--unprotect"].map(|it| self.values(it));
        let scope = CleanupScope { keep, only, unprotect, regions, ..CleanupScope::default() };
        let (ignore_owner, consent) = (self.has("--ignoremaster"), self.consent());
        Ok(CleanupRequest { id, scope, ignore_owner, range, consent, only_if_expired: false })
    }

    /// Takes the networks that have the selecting tag, or merges the changes to them.
    async fn adopt(&self, backend: &Backend) -> Result<Proposal> {
        if Status::read(backend, &self.id()).await?.ledger.cleanup_begun {
            bail!("its cleanup has begun");
        }
        let range =
            Range { types: vec!["networks".into()], ..Range::in_regions(Vec::new(), REGION)? };
        let selection =
            Selection { range, tags: vec![(SELECTING_TAG.into(), None)], ..Selection::default() };
        let inventory = &adopt::scan(backend, &selection, &drop).await?;
        let style = Style { appname: self.id().to_lowercase(), scrubs: false, protects: true };
        let written =
            &adopt::write(inventory, &adopt::select(inventory, &selection)?.0, &style, None);
        let (folder, name, id) = ("/dev/null".as_ref(), "basket.yaml".into(), Some(self.id()));
        let takeover =
            Takeover { inventory, written, folder, name, inputs: inputs(), id, will_run: true };
        Ok(takeover.plan(backend).await?.0)
    }

    pub async fn start(&self, backend: &Backend, proposal: Option<Proposal>) -> Result<Started> {
        let (id, launch) = (&self.id(), Launch::Foreground);
        match proposal {
            // This stands for `plan --out FILE` and then `apply FILE`.
            Some(proposal) if self.has("--saved") => {
                let file = SavedPlan::save(backend, proposal).await?;
                let request = PlanRequest::Saved(SavedPlan::open(backend, &file).await?.into());
                worker::start(backend, propose(backend, request).await?, launch).await
            }
            Some(proposal) => worker::start(backend, proposal, launch).await,
            None if self.verb() == "resume" => worker::resume(backend, id, launch).await,
            None => worker::retry(backend, id, self.resource().map(str::to_owned), launch).await,
        }
    }
}

fn inputs() -> Inputs {
    Inputs { environment: "dev".into(), region: REGION.into(), ..Inputs::default() }
}

/// What `status` shows of a deploy.
#[derive(Clone, Default)]
pub struct Shown {
    /// Null if the home folder has no such deploy.
    pub json: Json,
    pub text: String,
}

pub async fn status(backend: &Backend, deploy: &str) -> Result<Shown> {
    let status = Status::read(backend, &DeployId::from_stored(deploy)).await?;
    if status.ledger.seq == 0 {
        return Ok(Shown::default());
    }
    let lines = summary::closing(&status, backend.now(), "");
    let text = lines.iter().map(|line| format!("{line}\n")).collect();
    Ok(Shown { json: json::status(&status, backend.now()), text })
}
