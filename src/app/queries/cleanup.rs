//! Makes the plan for a cleanup, from the deploy's records and from what carries its id.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use mudeck_engine::charges;
use mudeck_engine::plan::{self, CleanupScope};
use mudeck_engine::{Context, Session};
use mudeck_model::failure::usage;
use mudeck_model::{
    Address, Approval, Consent, Deploy, DeployId, Ledger, Order, Plan, Record, RefusalCause, Site,
    Token,
};
use mudeck_provider::ResourceType;
use mudeck_provider::adoption::{Inventory, Purpose};

use super::discover::{UNFINDABLE, owner_of, rebuild};
use super::guards;
use super::obstacles::look_ahead_while_planning;
use super::pending::{Proposal, guarded_noun, next_approval};
use super::propose::idle_ledger;
use super::questions::identify;
use super::range::Range;
use super::sweep::{Findings, Sweep, recorded_sites};
use super::unrecorded::Unrecorded;
use crate::Backend;
use crate::cost::{CostChange, Prices};

#[derive(Clone, Debug, Default)]
pub struct CleanupRequest {
    pub id: DeployId,
    pub scope: CleanupScope,
    pub ignore_owner: bool,
    /// It is only for a deploy that is past its time to live.
    pub only_if_expired: bool,
    /// Its types narrow any cleanup. Its places are where to look for a deploy that has no record.
    pub range: Range,
    pub consent: Consent,
}

/// What the search by tag adds to a plan.
#[derive(Default)]
struct Searched {
    unrecorded: Unrecorded,
    sites: Vec<Site>,
    notices: Vec<String>,
    is_incomplete: bool,
    is_partial: bool,
    /// The regions outside the search in which the deploy has more.
    elsewhere: Vec<String>,
}

pub(super) async fn cleanup(backend: &Backend, request: CleanupRequest) -> Result<Proposal> {
    let mut ledger = idle_ledger(backend, &request.id).await?;
    let has_expired = ledger.run.approval.expires.is_some_and(|at| at < backend.now());
    if request.only_if_expired && !has_expired {
        return Err(usage(format!("{} is not past a --ttl, so nothing was changed", request.id)));
    }
    let (based_on, types) = (ledger.seq, request.range.chosen_types(backend.catalogue)?);
    let has_no_record = ledger.run.approval.revision == 0;
    let search_session = &backend.session_for(&ledger);
    let planner = Planner { backend, request: &request, types, search_session };
    let (searched, early_draft) = if request.consent.skip_cloud {
        (Searched::default(), None)
    } else if has_no_record {
        (search_range(backend, &request, &mut ledger).await?, None)
    } else {
        // The search seldom finds anything, so the plan is made meanwhile from the records alone.
        let recorded = ledger.clone();
        let search = search_recorded_sites(backend, search_session, &request, &mut ledger);
        let drafting = async { Ok(Some(planner.draft(&recorded, BTreeMap::new()).await)) };
        futures::try_join!(search, drafting)?
    };
    let Unrecorded { records: found, doubts } = searched.unrecorded;
    let Draft { session, mut approval, mut plan, prices } = match early_draft {
        Some(draft) if found.is_empty() && doubts.is_empty() => draft?,
        _ => planner.draft(&ledger, doubts).await?,
    };
    plan.notices.extend(searched.notices.into_iter().chain(ledger.warning()));
    plan.is_incomplete |= searched.is_incomplete;
    plan.whole &= !searched.is_partial;
    (plan.sweep, plan.is_partial_search) = (searched.sites, searched.is_partial);
    let guarded_noun = guarded_noun(backend, &plan);
    approval.plan = plan;
    if has_no_record {
        let recorded = Site::regions(ledger.records().map(|record| &record.site));
        let all = recorded.into_iter().chain(searched.elsewhere);
        approval.regions = BTreeSet::from_iter(all).into_iter().collect();
    }
    if !session.consent.skip_cloud {
        guards::protect_what_is_used(backend, &session, &ledger, &mut approval).await?;
    }
    let order = Order { deploy: ledger.deploy.clone(), approval, found, ..Order::default() };
    let cost = CostChange::of(backend.catalogue, &ledger, &order, &prices);
    Ok(Proposal { order, based_on, guarded_noun, cost, ..Proposal::default() })
}

struct Planner<'a> {
    backend: &'a Backend,
    request: &'a CleanupRequest,
    types: Vec<&'static ResourceType>,
    search_session: &'a Session,
}

/// The plan for a ledger, without what the search has to say.
struct Draft {
    session: Arc<Session>,
    approval: Approval,
    plan: Plan,
    prices: Prices,
}

impl Planner<'_> {
    async fn draft(&self, ledger: &Ledger, doubts: BTreeMap<Token, String>) -> Result<Draft> {
        let (backend, request) = (self.backend, self.request);
        let of_types =
            (!request.range.types.is_empty()).then(|| resources_of(backend, ledger, &self.types));
        let scope = CleanupScope { doubts, of_types, ..request.scope.clone() };
        let mut session = backend.session_beside(self.search_session, ledger);
        let unprotected = scope.unprotected(ledger);
        session.consent = Consent { unprotected, ..request.consent.clone() };
        let session = Arc::new(session);
        let mut approval = next_approval(ledger, &session);
        if !session.consent.skip_cloud {
            let sites = ledger.present().map(|record| record.site.clone()).collect();
            identify(backend, &session, sites, &mut approval).await?;
        }
        let billed = charges::of_ledger(backend.catalogue, ledger);
        let to_price = if session.consent.skip_cloud { &[][..] } else { &[&billed] };
        let planning = self.plan(&session, ledger, &scope);
        let is_expected = |record: &&Record| !scope.is_narrowed() && !ledger.is_retained(record);
        let expected: Vec<_> = ledger.present().filter(is_expected).collect();
        let planning = look_ahead_while_planning(backend, &session, ledger, &expected, planning);
        let (prices, plan) = Prices::beside(backend, &session, to_price, planning).await;
        Ok(Draft { session, approval, plan: plan?, prices })
    }

    async fn plan(
        &self,
        session: &Arc<Session>,
        ledger: &Ledger,
        scope: &CleanupScope,
    ) -> Result<Plan> {
        let (backend, request) = (self.backend, self.request);
        let mut plan = plan::cleanup(session, ledger, scope).await?;
        let was_handed_over = backend.stored(&request.id).was_handed_over().await?;
        let is_ours = ledger.deploy.owner == backend.owner().await? || was_handed_over;
        if !is_ours && !request.ignore_owner {
            let message = format!(
                "{} belongs to the owner {}; pass --ignoremaster to clean it up anyway",
                request.id, ledger.deploy.owner
            );
            plan.refuse(RefusalCause::OtherOwner, message);
        }
        Ok(plan)
    }
}

/// An implicit resource, such as a key pair, has no type, and goes by its kind.
fn resources_of(backend: &Backend, ledger: &Ledger, types: &[&ResourceType]) -> BTreeSet<Address> {
    let is_chosen = |record: &&Record| match backend.catalogue.type_of(record) {
        Some(own) => types.iter().any(|each| std::ptr::eq(*each, own)),
        None => types.iter().flat_map(|each| each.kinds).any(|it| record.kind == it.info().name),
    };
    ledger.records().filter(is_chosen).map(|record| record.resource.clone()).collect()
}

/// Looks for what a home folder that is out of date lacks.
async fn search_recorded_sites(
    backend: &Backend,
    session: &Arc<Session>,
    request: &CleanupRequest,
    ledger: &mut Ledger,
) -> Result<Searched> {
    let mut searched = Searched::default();
    for site in recorded_sites(backend, session, ledger) {
        let is_in_use = |record: &Record| record.site.profile == site.profile;
        match backend.identify(session, &site).await {
            Ok(_) => searched.sites.push(site),
            Err(error) if ledger.present().any(is_in_use) => return Err(error),
            Err(error) => searched.notices.push(format!(
                "{}, which the deploy has left, was not searched: {error:#}",
                site.region
            )),
        }
    }
    let types = backend.catalogue.types().collect();
    let sweep = Sweep { backend, session, sites: searched.sites.clone(), types };
    let mut inventories = sweep.search(Purpose::Sweep, ledger).await;
    if Findings::of(&inventories, ledger).has_unrecorded {
        // What they hold and what they need takes a closer look.
        inventories = sweep.search(Purpose::Cleanup, ledger).await;
    }
    for inventory in &inventories {
        let (only, system) = (&request.scope.only, &*backend.access.system);
        searched.unrecorded.gather(inventory, ledger, only, system);
    }
    searched.notices.extend(Findings::of(&inventories, ledger).notices);
    Ok(searched)
}

/// Rebuilds the records of a deploy that was not made here.
async fn search_range(
    backend: &Backend,
    request: &CleanupRequest,
    ledger: &mut Ledger,
) -> Result<Searched> {
    let (id, range) = (&request.id, &request.range);
    let deploy = Deploy { id: id.clone(), ..Deploy::default() };
    let session = &Arc::new(Session::new(backend.access.clone(), deploy, Default::default()));
    let (sites, types) =
        (range.sites(backend, session).await?, range.chosen_types(backend.catalogue)?);
    let sweep = Sweep { backend, session, sites: sites.clone(), types };
    let inventories = sweep.search(Purpose::Cleanup, ledger).await;
    let gaps: Vec<_> = inventories.iter().flat_map(Inventory::gaps_in_words).collect();
    if ledger.seq == 0 {
        ledger.deploy = deploy_in(backend, &inventories).ok_or_else(|| match &gaps[..] {
            [] => usage(format!(
                "no deploy here is {id}, and nothing in {range} has its tag; `mudeck list \
                 --discover` searches, and --regions looks elsewhere"
            )),
            _ => anyhow!("nothing of {id} was found, but {}", gaps.join("; ")),
        })?;
    }
    let mut searched = Searched { sites, is_incomplete: !gaps.is_empty(), ..Searched::default() };
    for inventory in &inventories {
        let (only, system) = (&request.scope.only, &*backend.access.system);
        searched.unrecorded.gather(inventory, ledger, only, system);
    }
    searched.notices = gaps;
    if searched.notices.is_empty() {
        searched.notices = Findings::of(&inventories, ledger).notices;
    }
    if range.types.is_empty() {
        searched.look_elsewhere(&sweep, ledger, request.scope.regions.is_empty()).await;
    } else {
        searched.is_partial = true;
        searched.notices.push("only some types were searched, so it may have more".into());
    }
    searched.notices.push(UNFINDABLE.to_owned());
    Ok(searched)
}

/// Of several owners' deploys with the id, ours is taken.
fn deploy_in(backend: &Backend, inventories: &[Inventory]) -> Option<Deploy> {
    let own = backend.access.store.known_owner();
    let all = inventories.iter().flat_map(|each| each.objects.iter().map(move |it| (each, it)));
    let tagged = all.filter(|(each, object)| object.parent.is_none() && !each.is_offspring(object));
    let (inventory, object) =
        tagged.min_by_key(|(_, object)| (Some(owner_of(object)) != own, owner_of(object)))?;
    Some(rebuild(inventory, &[object], &*backend.access.system).deploy)
}

impl Searched {
    /// With no record, only the cloud can say which regions the deploy is in.
    async fn look_elsewhere(&mut self, sweep: &Sweep<'_>, ledger: &Ledger, was_whole_asked: bool) {
        let (backend, cloud) = (sweep.backend, sweep.backend.catalogue.default_cloud());
        let Some(site) = self.sites.iter().find(|site| site.cloud == cloud.name()) else { return };
        let regions =
            match cloud.other_regions_of_deploy(&Context::query(sweep.session, site)).await {
                Ok(regions) => regions,
                Err(fault) => {
                    return self.notices.push(format!("no other region was searched: {fault}"));
                }
            };
        let sites = regions.into_iter().map(|region| Site { region, ..site.clone() });
        for site in sites.filter(|site| !self.sites.contains(site)).collect::<Vec<_>>() {
            let types = backend.catalogue.types().filter(|it| !it.adopter.is_global()).collect();
            let there = Sweep { sites: vec![site.clone()], types, ..*sweep };
            if Findings::of(&there.search(Purpose::Sweep, ledger).await, ledger).has_unrecorded {
                self.elsewhere.push(site.region);
            }
        }
        if !self.elsewhere.is_empty() {
            (self.is_partial, self.is_incomplete) = (true, self.is_incomplete || was_whole_asked);
            self.notices.push(format!(
                "it has more in {}; `mudeck cleanup {}` takes that next",
                self.elsewhere.join(", "),
                ledger.deploy.id
            ));
        }
    }
}
