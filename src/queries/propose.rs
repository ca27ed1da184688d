//! Makes the plan for a deploy, a groom or a cleanup.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;

use super::check::{setting_for, verdict};
use super::range::Range;
use super::{discover, guards};
use crate::basket::{self, Inputs, Report, SavedFiles};
use crate::engine::plan::{self, CleanupScope, GroomScope};
use crate::engine::{Access, Context, Fault, Seen, Session};
use crate::failure::usage;
use crate::model::{Approval, Consent, Deploy, Order, Outcome, Part, Power, Record, RunKind, Site};
use crate::providers::google::support::credentials::default_project;
use crate::providers::{CATALOGUE, clouds, compile};
use crate::store::{DeployFolder, Ledger, Revision, Settings, host_name, user_name};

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

/// A plan that awaits approval.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub order: Order,
    /// The basket to store with it.
    pub revision: Option<Revision>,
    /// The last line of the journal that it was made from.
    pub based_on: u64,
    pub warnings: Report,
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
    let (basket, mut setting) = setting_for(&revision, Default::default()).await;
    verdict(&compile(basket, &CATALOGUE, &setting))?;
    let Deploy { appname, environment, .. } = setting.deploy.clone();
    let fresh = || {
        std::iter::repeat_with(|| Deploy::draw_id(&appname, &environment)).find(|id| !access.home.deploy(id).exists())
    };
    let id = request.id.clone().or_else(fresh).unwrap_or_default();
    let ledger = idle_ledger(&access.home.deploy(&id))?;
    setting.deploy = Deploy {
        id: id.clone(),
        owner: access.home.owner()?,
        created_by: user_name(),
        host: host_name(),
        ..setting.deploy
    };
    if ledger.seq > 0 {
        let earlier = &ledger.deploy;
        if !ledger.cleaned || (&earlier.appname, &earlier.environment) != (&appname, &environment) {
            return Err(usage(format!("the deploy {id} exists; `mudeck groom {id} --basket FILE` changes it")));
        }
        setting.deploy = earlier.clone();
    }
    setting.expires = request.ttl.map(|ttl| chrono::Utc::now() + ttl);
    let pending = Pending { kind: RunKind::Deploy, revision, ledger, consent: request.consent, ..Pending::default() };
    let mut proposal = pending.plan(access, setting).await?;
    if request.id.is_none() {
        guards::refuse_second_copy(&access.home, &mut proposal.order)?;
    }
    Ok(proposal)
}

async fn groom(access: &Access, request: GroomRequest) -> Result<Proposal> {
    let (id, folder) = (&request.id, access.home.deploy(&request.id));
    let ledger = idle_ledger(&folder)?;
    if ledger.condemned && !request.revive {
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
    let (basket, mut setting) = setting_for(&revision, last.choices.clone()).await;
    let appname = std::mem::replace(&mut setting.deploy, ledger.deploy.clone()).appname;
    verdict(&compile(basket, &CATALOGUE, &setting))?;
    if !appname.eq_ignore_ascii_case(&ledger.deploy.appname) {
        return Err(usage(format!("this basket is for the app `{appname}`, and {id} is `{}`", ledger.deploy.appname)));
    }
    setting.expires = request.ttl.map(|ttl| chrono::Utc::now() + ttl).or(last.expires);
    Pending {
        kind: RunKind::Groom,
        revision,
        ledger,
        scope: request.scope,
        consent: request.consent,
        found: BTreeMap::new(),
    }
    .plan(access, setting)
    .await
}

/// A basket that has passed `check`, and is yet to meet the cloud.
#[derive(Default)]
pub(super) struct Pending {
    pub kind: RunKind,
    pub revision: Revision,
    pub ledger: Ledger,
    pub scope: GroomScope,
    pub consent: Consent,
    /// The objects that exist already and are to be adopted, by address.
    pub found: BTreeMap<String, Seen>,
}

impl Pending {
    pub async fn plan(self, access: &Access, mut setting: crate::providers::Setting) -> Result<Proposal> {
        let Self { kind, mut revision, mut ledger, scope, consent, found } = self;
        let mut session = Session::new(access.clone(), setting.deploy.clone(), ledger.run.approval.accounts.clone());
        session.consent = consent;
        let session = Arc::new(session);
        let mut approval = Approval { expires: setting.expires, ..next_approval(&ledger, &session) };
        setting.is_sandbox = access.home.is_sandbox();
        revision.inputs.from_stacks = stack_outputs(&session, &revision).await?;
        let compiled = loop {
            let mut compiled = compile(basket::read(revision.files.clone(), &revision.inputs), &CATALOGUE, &setting);
            if revision.inputs.facts.is_none() && compiled.basket.asks_the_cloud() {
                let region = Some(&*revision.inputs.region).filter(|region| !region.is_empty());
                let site = Site::aws(region.unwrap_or("us-east-1"), None);
                revision.inputs.facts =
                    Some(crate::providers::aws::support::regions::facts(&Context::query(&session, &site)).await?);
                continue;
            }
            revision.files = compiled.basket.files.save();
            if setting.is_sandbox && compiled.questions.is_empty() {
                // What the sandbox cannot run is said before an emulator is installed for it.
                verdict(&compiled)?;
            }
            let sites = compiled
                .parts
                .iter()
                .map(|part| &part.site)
                .chain(compiled.questions.iter().map(|question| &question.site));
            let has_custom_endpoint = identify(&session, sites.cloned().collect(), &mut approval).await?;
            // Which questions may be asked depends on these.
            if has_custom_endpoint && !setting.has_custom_endpoint || approval.is_emulated != setting.is_emulated {
                setting.has_custom_endpoint |= has_custom_endpoint;
                setting.is_emulated = approval.is_emulated;
                continue;
            }
            guards::require_allowed(&compiled.allowed_accounts, &approval)?;
            if compiled.questions.is_empty() {
                break compiled;
            }
            let asked = compiled.questions.drain(..).map(|question| {
                let cx = Context::query(&session, &question.site);
                async move { (question.key, (question.ask)(cx).await) }
            });
            for (key, answer) in join_all(asked).await {
                // A thing that is not there is a mistake in the basket; a call that fails is not.
                let answer = match answer {
                    Err(Fault::Failed(cause)) => Err(cause),
                    other => Ok(other?),
                };
                setting.answers.insert(key, answer);
            }
        };
        if compiled.parts.iter().any(|part| part.resource.starts_with("server/")) {
            Settings::load().map_err(|error| usage(format!("{error:#}")))?;
        }
        let warnings = verdict(&compiled)?;
        let found = plan::claim(&session, &ledger, &compiled.parts, &found)?;
        ledger.assume(&found);
        let ledger = Arc::new(ledger);
        let plan = plan::groom(&session, &ledger, &compiled.parts, kind, &scope).await?;
        let sites = compiled.parts.iter().map(|part| &part.site).chain(ledger.present().map(|record| &record.site));
        approval.regions = Site::regions(sites);
        // What is dropped from the basket but not deleted keeps what was chosen for it.
        let stays = |resource: &str| {
            plan.steps.iter().any(|step| step.resource == resource && !step.action.writes() && step.token.is_some())
        };
        approval.choices.retain(|key, _| key.split(' ').next().is_some_and(stays));
        approval.choices.extend(compiled.choices);
        approval
            .relies_on
            .retain(|reliance| !compiled.relies_on.contains(reliance) && (!plan.whole || stays(&reliance.resource)));
        approval.relies_on.extend(compiled.relies_on);
        approval.revision += 1;
        let holds_secret = |part: &Part| {
            session
                .kind(&part.kind)
                .is_ok_and(|kind| kind.traits().sealed.iter().any(|field| !part.want[field].is_null()))
        };
        let is_sealed = compiled.parts.iter().any(holds_secret);
        revision.is_sealed = is_sealed;
        let mut order = Order {
            deploy: setting.deploy,
            approval: Approval { plan, ..approval },
            parts: compiled.parts,
            found,
            is_sealed,
        };
        guards::protect_what_is_used(&session, &ledger, &mut order.approval).await?;
        Ok(Proposal { order, revision: Some(revision), based_on: ledger.seq, warnings })
    }
}

async fn cleanup(access: &Access, request: CleanupRequest) -> Result<Proposal> {
    let folder = access.home.deploy(&request.id);
    let mut ledger = idle_ledger(&folder)?;
    let is_rebuilt = ledger.run.approval.revision == 0 && !request.consent.skip_cloud;
    let (found, gaps) = if is_rebuilt { rebuild(access, &request, &mut ledger).await? } else { Default::default() };
    let mut session = Session::new(access.clone(), ledger.deploy.clone(), ledger.run.approval.accounts.clone());
    session.consent = request.consent;
    let session = Arc::new(session);
    let mut approval = next_approval(&ledger, &session);
    if !session.consent.skip_cloud {
        identify(&session, ledger.present().map(|record| record.site.clone()).collect(), &mut approval).await?;
    }
    approval.plan = plan::cleanup(&session, &ledger, &request.scope).await?;
    if is_rebuilt {
        approval.regions = Site::regions(ledger.records().map(|record| &record.site));
        approval.plan.is_incomplete = !gaps.is_empty();
        approval.plan.notices = gaps.into_iter().chain([discover::UNFINDABLE.to_owned()]).collect();
    }
    if ledger.deploy.owner != access.home.owner()? && !folder.is_imported() && !request.ignore_owner {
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
async fn rebuild(access: &Access, request: &CleanupRequest, ledger: &mut Ledger) -> Result<(Vec<Record>, Vec<String>)> {
    let (found, gaps) = discover::find(access, &request.id, &request.range).await?;
    let Some(found) = found.filter(|found| ledger.seq == 0 || found.deploy.owner == ledger.deploy.owner) else {
        return match &gaps[..] {
            _ if ledger.seq > 0 => Ok((Vec::new(), gaps)),
            [] => Err(usage(format!(
                "no deploy here is {}, and nothing in {} has its tag; `mudeck list --discover` searches, and --regions looks elsewhere",
                request.id, request.range
            ))),
            _ => Err(anyhow::anyhow!("nothing of {} was found, but {}", request.id, gaps.join("; "))),
        };
    };
    let known: HashSet<_> = ledger.present().map(|record| (&record.kind, &record.id, &record.address)).collect();
    let new: Vec<_> = found
        .records
        .into_iter()
        .filter(|record| !known.contains(&(&record.kind, &record.id, &record.address)))
        .collect();
    ledger.assume(&new);
    ledger.deploy = found.deploy;
    Ok((new, gaps))
}

async fn power(access: &Access, PowerRequest { id, servers, power }: PowerRequest) -> Result<Proposal> {
    let ledger = idle_ledger(&access.home.deploy(&id))?;
    if ledger.condemned || matches!(ledger.outcome, None | Some(Outcome::Paused | Outcome::Interrupted)) {
        return Err(usage(format!(
            "the last run of {id} is unfinished, or was its cleanup; `mudeck resume {id}` or a groom comes first"
        )));
    }
    let session = super::describe::session_for(access, &ledger);
    let mut approval = next_approval(&ledger, &session);
    identify(&session, ledger.present().map(|record| record.site.clone()).collect(), &mut approval).await?;
    approval.plan = plan::power(&session, &ledger, &servers, power)?;
    let order = Order { deploy: ledger.deploy.clone(), approval, ..Order::default() };
    Ok(Proposal { order, based_on: ledger.seq, ..Proposal::default() })
}

async fn stack_outputs(session: &Arc<Session>, revision: &Revision) -> Result<BTreeMap<String, String>> {
    let (basket, mut values) = (basket::read(revision.files.clone(), &revision.inputs), BTreeMap::new());
    let top = |key| basket.root.as_ref().and_then(|root| root.find(key)?.as_text()).map(str::to_owned);
    for (name, [stack, output, region]) in
        basket.parameters.iter().filter_map(|parameter| Some((&parameter.name, parameter.from_stack.as_ref()?)))
    {
        let region = Some(region.clone())
            .filter(|region| !region.is_empty())
            .or(top("region"))
            .unwrap_or(revision.inputs.region.clone());
        let cx = Context::query(session, &Site::aws(region, top("credentials")));
        let found = crate::providers::aws::collection::reads::outputs(&cx, stack)
            .await?
            .and_then(|mut outputs| outputs.remove(output));
        let missing = || {
            usage(format!("parameter `{name}`: {} has no stack `{stack}` with the output `{output}`", cx.site.region))
        };
        values.insert(name.clone(), found.ok_or_else(missing)?);
    }
    Ok(values)
}

fn next_approval(ledger: &Ledger, session: &Session) -> Approval {
    Approval {
        plan: Default::default(),
        user: user_name(),
        consent: session.consent.clone(),
        ..ledger.run.approval.clone()
    }
}

/// Finds whose credentials these are. Each profile's account is recorded, and held to from then on.
/// Returns whether a cloud has a custom endpoint.
async fn identify(session: &Arc<Session>, sites: BTreeSet<Site>, approval: &mut Approval) -> Result<bool> {
    let mut has_custom_endpoint = false;
    for site in sites.iter().rev().filter(|site| site.is_in_a_cloud()) {
        let identity = clouds::identify(&Context::query(session, site)).await?;
        approval.accounts.insert(identity.key, identity.account);
        approval.identity = identity.caller;
        approval.is_emulated |= identity.custom_endpoint.as_deref().is_some_and(crate::text::is_loopback);
        has_custom_endpoint |= identity.custom_endpoint.is_some();
    }
    Ok(has_custom_endpoint)
}
