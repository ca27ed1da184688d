//! Makes the plan for a deploy, a groom or a cleanup.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_engine::plan::{self, GroomScope};
use mudeck_model::failure::usage;
use mudeck_model::{Choices, Consent, Deploy, DeployId, Ledger, Order, Outcome, Power, RunKind};
use mudeck_provider::{CompileInput, Pins};
use mudeck_store::{Revision, Timings};

use super::check::{compile_input, verdict};
use super::cleanup::{CleanupRequest, cleanup};
use super::pending::{Pending, Proposal, next_approval};
use super::questions::{compile_with_answers, identify};
use super::range::current_project;
use super::saved::{self, SavedPlan};
use super::templates::require_valid;
use super::{carry_over, cloud_ids, guards, hints, shared_files};
use crate::Backend;
use crate::cost::{CostChange, Prices};
use crate::status::listings;

#[derive(Clone, Debug)]
pub enum PlanRequest {
    Deploy(DeployRequest),
    Groom(GroomRequest),
    Cleanup(CleanupRequest),
    Power(PowerRequest),
    Saved(Arc<SavedPlan>),
}

#[derive(Clone, Debug)]
pub struct PowerRequest {
    pub id: DeployId,
    /// Each as `name` or `type/name`.
    pub resources: Vec<String>,
    pub power: Power,
}

#[derive(Clone, Debug, Default)]
pub struct DeployRequest {
    pub files: SavedFiles,
    pub inputs: Inputs,
    pub id: Option<DeployId>,
    pub ttl: Option<Duration>,
    /// Delete what an adopted object has, and the basket's list of such things lacks.
    pub prune: bool,
    pub consent: Consent,
}

#[derive(Clone, Debug, Default)]
pub struct GroomRequest {
    pub id: DeployId,
    /// A basket to use instead of a stored one.
    pub files: Option<SavedFiles>,
    pub revision: Option<u32>,
    pub parameters: BTreeMap<String, String>,
    /// The parameters that it was given before do not carry over.
    pub has_all_parameters: bool,
    /// The cloud for resources that name none, if not the one that it had.
    pub cloud: Option<String>,
    pub scope: GroomScope,
    pub revive: bool,
    pub ttl: Option<Duration>,
    pub consent: Consent,
}

pub async fn propose(backend: &Backend, request: PlanRequest) -> Result<Proposal> {
    Prices::read_ahead(backend);
    Timings::read_ahead(&*backend.access.store);
    match request {
        PlanRequest::Deploy(request) => deploy(backend, request).await,
        PlanRequest::Groom(request) => groom(backend, request).await,
        PlanRequest::Cleanup(request) => cleanup(backend, request).await,
        PlanRequest::Power(request) => power(backend, request).await,
        PlanRequest::Saved(plan) => saved::propose(backend, &plan).await,
    }
}

/// A plan made while a run is changing things would be stale before it was read.
pub(super) async fn idle_ledger(backend: &Backend, id: &DeployId) -> Result<Ledger> {
    let stored = backend.stored(id);
    let (is_ours, ledger) = futures::join!(stored.require_not_exported(), stored.ledger());
    let ledger = is_ours.and(ledger)?;
    if ledger.outcome.is_some() || ledger.seq == 0 {
        return Ok(ledger);
    }
    if backend.is_worker_alive(id).await? {
        return Err(backend.busy(id, &ledger));
    }
    // The run may have ended while we waited.
    stored.ledger().await
}

async fn unused_id(backend: &Backend, appname: &str, environment: &str) -> Result<DeployId> {
    loop {
        let id = DeployId::generate(appname, environment, &*backend.access.system);
        if !backend.stored(&id).exists().await? {
            return Ok(id);
        }
    }
}

/// The last run's choices. An adoption's pins of format 1 are first given today's digests, by
/// compiling the basket that they were stored with.
async fn stored_choices(backend: &Backend, ledger: &Ledger) -> Result<Choices> {
    let (mut approval, stored) = (ledger.run.approval.clone(), backend.stored(&ledger.deploy.id));
    // If that basket cannot be read, the pins are taken to be true of the new one.
    if Pins::need_migration(&approval.choices)
        && let Ok(mut revision) = stored.revision(approval.revision).await
    {
        let (_, mut input) = compile_input(backend, &revision, approval.choices.clone()).await;
        input.deploy = ledger.deploy.clone();
        let session = backend.session_for(ledger);
        let compiled =
            compile_with_answers(backend, &session, &mut revision, &mut input, &mut approval)
                .await?;
        if verdict(&compiled).is_ok() {
            approval.choices.extend(compiled.choices);
        }
    }
    Ok(approval.choices)
}

async fn plan(
    backend: &Backend,
    pending: Pending,
    has_cloud_ids: bool,
    input: &mut CompileInput,
) -> Result<Proposal> {
    if !has_cloud_ids {
        let proposal = pending.plan(backend, input).await?;
        // The cloud's answers to the templates may have led to a branch that has one.
        if !proposal.has_cloud_ids {
            return Ok(proposal);
        }
    }
    Box::pin(cloud_ids::plan(backend, pending, input)).await
}

async fn deploy(backend: &Backend, request: DeployRequest) -> Result<Proposal> {
    let mut revision =
        Revision { files: request.files, inputs: request.inputs, ..Revision::default() };
    let (_, mut input) = compile_input(backend, &revision, Default::default()).await;
    let checked = require_valid(backend, &mut revision, &mut input).await?;
    let Deploy { appname, environment, .. } = input.deploy.clone();
    let (id, ledger) = match request.id.clone() {
        Some(id) => (id.clone(), idle_ledger(backend, &id).await?),
        None => (unused_id(backend, &appname, &environment).await?, Ledger::default()),
    };
    input.deploy = backend.new_deploy(id.clone(), input.deploy).await?;
    if ledger.seq > 0 {
        let earlier = &ledger.deploy;
        if !ledger.cleaned || (&earlier.appname, &earlier.environment) != (&appname, &environment) {
            return Err(usage(format!(
                "the deploy {id} exists; `mudeck groom {id} --basket FILE` changes it"
            )));
        }
        input.deploy = earlier.clone();
    }
    input.expires = request.ttl.map(|ttl| backend.now() + ttl);
    input.ledger = Arc::new(ledger.clone());
    let pending = Pending {
        kind: RunKind::Deploy,
        revision,
        ledger,
        scope: GroomScope { prune: request.prune, ..GroomScope::default() },
        consent: request.consent,
        ..Pending::default()
    };
    let planning = plan(backend, pending, !checked.cloud_ids.is_empty(), &mut input);
    if request.id.is_some() {
        return planning.await;
    }
    let (mut proposal, others) = futures::try_join!(planning, listings(backend))?;
    proposal.premises.is_only_copy = true;
    guards::refuse_second_copy(others, &mut proposal.order);
    Ok(proposal)
}

async fn groom(backend: &Backend, request: GroomRequest) -> Result<Proposal> {
    let (id, stored) = (&request.id, backend.stored(&request.id));
    let ledger = idle_ledger(backend, &request.id).await?;
    if ledger.cleanup_begun && !request.revive {
        return Err(usage(format!(
            "a cleanup of {id} has begun; `mudeck cleanup {id}` finishes it, and `mudeck groom \
             {id} --revive` builds it again"
        )));
    }
    let last = &ledger.run.approval;
    let number = request.revision.unwrap_or(last.revision);
    if last.revision == 0 {
        return Err(usage(format!(
            "{id} is known here only by its tags, and has no basket; `mudeck cleanup {id}` tears \
             it down"
        )));
    }
    if !(1..=last.revision).contains(&number) {
        return Err(usage(format!("{id} has revisions 1 to {}", last.revision)));
    }
    let mut revision = match stored.revision(number).await {
        Err(_) if request.files.is_some() => stored.open_revision(number).await?,
        other => other?,
    };
    // A parameter that was a secret carries over, and stays one whatever the basket does with it.
    if let Ok(latest) = stored.open_revision(last.revision).await {
        revision.secrecy = revision.secrecy.and(latest.secrecy);
    }
    let mut notices = Vec::new();
    if request.files.is_none() && request.revision.is_none() {
        notices.extend(hints::files_that_differ(id, &revision.files));
    }
    if request.has_all_parameters {
        let earlier = std::mem::take(&mut revision.inputs.parameters);
        notices.extend(hints::parameters_left_out(&earlier, &request.parameters));
    }
    let is_stored = request.files.is_none();
    revision.files = request.files.unwrap_or(revision.files);
    // The console's editor sends the stored basket back, with the folders of another machine.
    if is_stored || !revision.files.folders.iter().all(|folder| folder.exists()) {
        shared_files::use_for_basket(backend, id, number, &mut revision.files).await?;
    }
    revision.inputs.parameters.extend(request.parameters);
    revision.inputs.cloud = request.cloud.or(revision.inputs.cloud);
    if revision.inputs.project.is_empty() {
        revision.inputs.project = current_project(backend).unwrap_or_default();
    }
    let (_, mut input) =
        compile_input(backend, &revision, stored_choices(backend, &ledger).await?).await;
    input.ledger = Arc::new(ledger.clone());
    let appname = std::mem::replace(&mut input.deploy, ledger.deploy.clone()).appname;
    input.earlier_choices = carry_over::choices_to_go_back_to(&ledger);
    let checked = require_valid(backend, &mut revision, &mut input).await?;
    if !appname.eq_ignore_ascii_case(&ledger.deploy.appname) {
        return Err(usage(format!(
            "this basket is for the app `{appname}`, and {id} is `{}`",
            ledger.deploy.appname
        )));
    }
    input.expires = request.ttl.map(|ttl| backend.now() + ttl).or(last.expires);
    let (scope, consent) = (request.scope, request.consent);
    let pending =
        Pending { kind: RunKind::Groom, revision, ledger, scope, consent, ..Pending::default() };
    let mut proposal = plan(backend, pending, !checked.cloud_ids.is_empty(), &mut input).await?;
    proposal.order.approval.plan.notices.extend(notices);
    Ok(proposal)
}

async fn power(
    backend: &Backend,
    PowerRequest { id, resources, power }: PowerRequest,
) -> Result<Proposal> {
    let ledger = idle_ledger(backend, &id).await?;
    if ledger.cleanup_begun
        || matches!(ledger.outcome, None | Some(Outcome::Paused | Outcome::Interrupted))
    {
        return Err(usage(format!(
            "the last run of {id} is unfinished, or was its cleanup; `mudeck resume {id}` or a \
             groom comes first"
        )));
    }
    let session = backend.session_for(&ledger);
    let mut approval = next_approval(&ledger, &session);
    identify(
        backend,
        &session,
        ledger.present().map(|record| record.site.clone()).collect(),
        &mut approval,
    )
    .await?;
    approval.plan = plan::power(&session, &ledger, &resources, power).await?;
    let order = Order { deploy: ledger.deploy.clone(), approval, ..Order::default() };
    let cost = CostChange::of(backend.catalogue, &ledger, &order, &Prices::load(backend).await);
    Ok(Proposal { order, cost, based_on: ledger.seq, ..Proposal::default() })
}
