//! Makes the plan for a deploy, a groom or a cleanup.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::check::{compile_input, verdict};
use super::pending::{Pending, Proposal, identify, next_approval};
use super::range::Range;
use super::{discover, guards};
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_engine::plan::{self, CleanupScope, GroomScope};
use mudeck_engine::{Access, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Consent, Deploy, Order, Outcome, Power, Record, RunKind, Site};
use mudeck_google::support::credentials::default_project;
use mudeck_provider::{CATALOGUE, compile};
use mudeck_store::{DeployFolder, Ledger, Revision, host_name, user_name};

#[derive(Clone, Debug)]
pub enum Request {
    Deploy(DeployRequest),
    Groom(GroomRequest),
    Cleanup(CleanupRequest),
    Power(PowerRequest),
}

#[derive(Clone, Debug)]
pub struct PowerRequest {
    pub id: String,
    pub servers: Vec<String>,
    pub power: Power,
}

#[derive(Clone, Debug, Default)]
pub struct DeployRequest {
    pub files: SavedFiles,
    pub inputs: Inputs,
    pub id: Option<String>,
    pub ttl: Option<Duration>,
    pub consent: Consent,
}

#[derive(Clone, Debug, Default)]
pub struct GroomRequest {
    pub id: String,
    /// A basket to use instead of a stored one.
    pub files: Option<SavedFiles>,
    pub revision: Option<u32>,
    pub parameters: BTreeMap<String, String>,
    pub scope: GroomScope,
    pub revive: bool,
    pub ttl: Option<Duration>,
    pub consent: Consent,
}

#[derive(Clone, Debug, Default)]
pub struct CleanupRequest {
    pub id: String,
    pub scope: CleanupScope,
    pub ignore_owner: bool,
    /// Where to look for a deploy that has no record here.
    pub range: Range,
    pub consent: Consent,
}

pub async fn propose(access: &Access, request: Request) -> Result<Proposal> {
    match request {
        Request::Deploy(request) => deploy(access, request).await,
        Request::Groom(request) => groom(access, request).await,
        Request::Cleanup(request) => cleanup(access, request).await,
        Request::Power(request) => power(access, request).await,
    }
}

/// A plan made while a run is changing things would be stale before it was read.
pub(super) fn idle_ledger(folder: &DeployFolder) -> Result<Ledger> {
    folder.require_not_exported()?;
    let ledger = folder.ledger()?;
    if ledger.outcome.is_none() && folder.has_worker() {
        return Err(ledger.busy());
    }
    Ok(ledger)
}

async fn deploy(access: &Access, request: DeployRequest) -> Result<Proposal> {
    let revision = Revision { files: request.files, inputs: request.inputs, is_sealed: false };
    let (basket, mut input) = compile_input(&revision, Default::default()).await;
    verdict(&compile(basket, &CATALOGUE, &input))?;
    let Deploy { appname, environment, .. } = input.deploy.clone();
    let fresh = || {
        std::iter::repeat_with(|| Deploy::draw_id(&appname, &environment))
            .find(|id| !access.home.deploy(id).exists())
    };
    let id = request.id.clone().or_else(fresh).unwrap_or_default();
    let ledger = idle_ledger(&access.home.deploy(&id))?;
    input.deploy = Deploy {
        id: id.clone(),
        owner: access.home.owner()?,
        created_by: user_name(),
        host: host_name(),
        ..input.deploy
    };
    if ledger.seq > 0 {
        let earlier = &ledger.deploy;
        if !ledger.cleaned || (&earlier.appname, &earlier.environment) != (&appname, &environment) {
            return Err(usage(format!(
                "the deploy {id} exists; `mudeck groom {id} --basket FILE` changes it"
            )));
        }
        input.deploy = earlier.clone();
    }
    input.expires = request.ttl.map(|ttl| chrono::Utc::now() + ttl);
    let pending = Pending {
        kind: RunKind::Deploy,
        revision,
        ledger,
        consent: request.consent,
        ..Pending::default()
    };
    let mut proposal = pending.plan(access, input).await?;
    if request.id.is_none() {
        guards::refuse_second_copy(&access.home, &mut proposal.order)?;
    }
    Ok(proposal)
}

async fn groom(access: &Access, request: GroomRequest) -> Result<Proposal> {
    let (id, folder) = (&request.id, access.home.deploy(&request.id));
    let ledger = idle_ledger(&folder)?;
    if ledger.cleanup_begun && !request.revive {
        return Err(usage(format!(
            "a cleanup of {id} has begun; `mudeck cleanup {id}` finishes it, and `mudeck groom {id} --revive` builds it again"
        )));
    }
    let last = &ledger.run.approval;
    let number = request.revision.unwrap_or(last.revision);
    if last.revision == 0 {
        return Err(usage(format!(
            "{id} is known here only by its tags, and has no basket; `mudeck cleanup {id}` tears it down"
        )));
    }
    if !(1..=last.revision).contains(&number) {
        return Err(usage(format!("{id} has revisions 1 to {}", last.revision)));
    }
    let mut revision = match folder.revision(number) {
        Err(_) if request.files.is_some() => folder.open_revision(number)?,
        stored => stored?,
    };
    revision.files = request.files.unwrap_or(revision.files);
    revision.inputs.parameters.extend(request.parameters);
    if revision.inputs.project.is_empty() {
        revision.inputs.project = default_project(access.home.is_sandbox());
    }
    let (basket, mut input) = compile_input(&revision, last.choices.clone()).await;
    let appname = std::mem::replace(&mut input.deploy, ledger.deploy.clone()).appname;
    verdict(&compile(basket, &CATALOGUE, &input))?;
    if !appname.eq_ignore_ascii_case(&ledger.deploy.appname) {
        return Err(usage(format!(
            "this basket is for the app `{appname}`, and {id} is `{}`",
            ledger.deploy.appname
        )));
    }
    input.expires = request.ttl.map(|ttl| chrono::Utc::now() + ttl).or(last.expires);
    Pending {
        kind: RunKind::Groom,
        revision,
        ledger,
        scope: request.scope,
        consent: request.consent,
        found: BTreeMap::new(),
    }
    .plan(access, input)
    .await
}

async fn cleanup(access: &Access, request: CleanupRequest) -> Result<Proposal> {
    let folder = access.home.deploy(&request.id);
    let mut ledger = idle_ledger(&folder)?;
    let is_rebuilt = ledger.run.approval.revision == 0 && !request.consent.skip_cloud;
    let (found, gaps) =
        if is_rebuilt { rebuild(access, &request, &mut ledger).await? } else { Default::default() };
    let mut session =
        Session::new(access.clone(), ledger.deploy.clone(), ledger.run.approval.accounts.clone());
    session.consent = request.consent;
    let session = Arc::new(session);
    let mut approval = next_approval(&ledger, &session);
    if !session.consent.skip_cloud {
        identify(
            &session,
            ledger.present().map(|record| record.site.clone()).collect(),
            &mut approval,
        )
        .await?;
    }
    approval.plan = plan::cleanup(&session, &ledger, &request.scope).await?;
    if is_rebuilt {
        approval.regions = Site::regions(ledger.records().map(|record| &record.site));
        approval.plan.is_incomplete = !gaps.is_empty();
        approval.plan.notices = gaps.into_iter().chain([discover::UNFINDABLE.to_owned()]).collect();
    }
    if ledger.deploy.owner != access.home.owner()? && !folder.is_imported() && !request.ignore_owner
    {
        approval.plan.refuse_usage(format!(
            "{} belongs to the owner {}; pass --ignoremaster to clean it up anyway",
            request.id, ledger.deploy.owner
        ));
    }
    if !session.consent.skip_cloud {
        guards::protect_what_is_used(&session, &ledger, &mut approval).await?;
    }
    Ok(Proposal {
        order: Order { deploy: ledger.deploy.clone(), approval, found, ..Order::default() },
        based_on: ledger.seq,
        ..Proposal::default()
    })
}

/// Adds what the cloud's tags say to a ledger that no deploy wrote. Returns the new records, and the listings that failed.
async fn rebuild(
    access: &Access,
    request: &CleanupRequest,
    ledger: &mut Ledger,
) -> Result<(Vec<Record>, Vec<String>)> {
    let (found, gaps) = discover::find(access, &request.id, &request.range).await?;
    let Some(found) =
        found.filter(|found| ledger.seq == 0 || found.deploy.owner == ledger.deploy.owner)
    else {
        return match &gaps[..] {
            _ if ledger.seq > 0 => Ok((Vec::new(), gaps)),
            [] => Err(usage(format!(
                "no deploy here is {}, and nothing in {} has its tag; `mudeck list --discover` searches, and --regions looks elsewhere",
                request.id, request.range
            ))),
            _ => {
                Err(anyhow::anyhow!("nothing of {} was found, but {}", request.id, gaps.join("; ")))
            }
        };
    };
    let known: BTreeSet<_> =
        ledger.present().map(|record| (&record.kind, &record.id, &record.address)).collect();
    let new: Vec<_> = found
        .records
        .into_iter()
        .filter(|record| !known.contains(&(&record.kind, &record.id, &record.address)))
        .collect();
    ledger.assume(&new);
    ledger.deploy = found.deploy;
    Ok((new, gaps))
}

async fn power(
    access: &Access,
    PowerRequest { id, servers, power }: PowerRequest,
) -> Result<Proposal> {
    let ledger = idle_ledger(&access.home.deploy(&id))?;
    if ledger.cleanup_begun
        || matches!(ledger.outcome, None | Some(Outcome::Paused | Outcome::Interrupted))
    {
        return Err(usage(format!(
            "the last run of {id} is unfinished, or was its cleanup; `mudeck resume {id}` or a groom comes first"
        )));
    }
    let session = super::describe::session_for(access, &ledger);
    let mut approval = next_approval(&ledger, &session);
    identify(&session, ledger.present().map(|record| record.site.clone()).collect(), &mut approval)
        .await?;
    approval.plan = plan::power(&session, &ledger, &servers, power)?;
    let order = Order { deploy: ledger.deploy.clone(), approval, ..Order::default() };
    Ok(Proposal { order, based_on: ledger.seq, ..Proposal::default() })
}
