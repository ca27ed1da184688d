//! Takes a checked basket to the cloud, and plans.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use mudeck_basket::Report;
use mudeck_engine::plan::{self, Desired, GroomScope};
use mudeck_engine::{Kinds, Observed, Session, charges};
use mudeck_model::failure::usage;
use mudeck_model::{
    Address, Approval, Consent, Ledger, Order, Plan, Record, RefusalCause, RunKind, Site,
};
use mudeck_provider::{CompileInput, Settings};
use mudeck_store::Revision;

use super::carry_over::carry_over;
use super::check::verdict;
use super::enclosed::Enclosed;
use super::obstacles::look_ahead;
use super::questions::compile_with_answers;
use super::saved::Premises;
use super::secrets::secrets_in;
use super::{documents, guards, hints, wording};
use crate::Backend;
use crate::cost::{CostChange, Prices};

/// A plan that awaits approval.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub order: Order,
    /// The basket to store with it.
    pub revision: Option<Revision>,
    /// The number of the last entry of the journal that it was made from.
    pub based_on: u64,
    pub warnings: Report,
    /// By the prices that were at hand when the plan was ready.
    pub cost: CostChange,
    /// The noun of a kind in the plan that is deleted with its contents only by consent.
    pub guarded_noun: Option<&'static str>,
    /// What to check again if it is saved and applied later.
    pub premises: Premises,
    /// The files that came with a saved plan, which the run reads in place of the originals.
    pub enclosed: Arc<Vec<Enclosed>>,
    /// Some resource of its basket has a `cloud_id`.
    pub has_cloud_ids: bool,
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
    pub found: BTreeMap<Address, Observed>,
}

impl Pending {
    pub async fn plan(&self, backend: &Backend, input: &mut CompileInput) -> Result<Proposal> {
        let mut writers = self.ledger.run.approval.writers.clone();
        input.writer = writers.last().cloned();
        let stored = backend.stored(&input.deploy.id);
        let planning = Box::pin(self.plan_once(backend, input));
        let (mut proposal, import_id) = futures::try_join!(planning, stored.import_id())?;
        // An import puts its mark in the tags with its first change, so that any other import of
        // the same export can tell.
        let writer = match import_id {
            Some(id) if !id.is_empty() => id,
            None if !self.scope.ignore_writer => return Ok(proposal),
            _ => backend.owner().await?,
        };
        let has_changes = proposal.order.approval.plan.has_changes() || self.scope.ignore_writer;
        if has_changes && input.writer.as_ref() != Some(&writer) {
            writers.push(writer.clone());
            input.writer = Some(writer);
            proposal = self.plan_once(backend, input).await?;
            proposal.order.approval.writers = writers;
        }
        Ok(proposal)
    }

    async fn plan_once(&self, backend: &Backend, input: &mut CompileInput) -> Result<Proposal> {
        let (mut revision, mut ledger) = (self.revision.clone(), self.ledger.clone());
        let accounts = ledger.run.approval.accounts.clone();
        let mut session = Session::new(backend.access.clone(), input.deploy.clone(), accounts);
        session.consent = self.consent.clone();
        let session = Arc::new(session);
        let mut approval = Approval { expires: input.expires, ..next_approval(&ledger, &session) };
        let compiled =
            compile_with_answers(backend, &session, &mut revision, input, &mut approval).await?;
        let mut resources = compiled.parts.iter().map(|part| &part.resource);
        if resources.any(|resource| backend.catalogue.is_server_type(resource.type_name())) {
            Settings::load(&backend.access.home).map_err(|error| usage(format!("{error:#}")))?;
        }
        let warnings = verdict(&compiled)?;
        let (parts, renames) = (&compiled.parts, &input.renames);
        let mut renamed = Vec::new();
        if !renames.is_empty() {
            ledger = Ledger::clone(&input.ledger);
            let is_changed = |record: &&Record| self.ledger.record(&record.token) != Some(record);
            renamed = ledger.present().filter(is_changed).cloned().collect();
            renames.carry(&mut approval);
        }
        let claims = plan::claim(&session, &ledger, parts, &self.found)?;
        ledger.assume(&claims.records);
        let found =
            [renamed, claims.records.clone(), plan::follow_moves(&session, &mut ledger, parts)?]
                .concat();
        let (ledger, desired) =
            (Arc::new(ledger), Desired { parts, relies_on: &compiled.relies_on });
        let planning = async {
            let mut plan = plan::groom(&session, &ledger, desired, self.kind, &self.scope).await?;
            claims.show_in(&mut plan);
            plan.notices.extend(ledger.warning());
            plan.renames = renames.clone();
            if !renames.is_empty() && !plan.whole {
                let message = "a rename takes a groom of the whole deploy; leave out --only".into();
                plan.refuse(RefusalCause::BadSelector, message);
            }
            look_ahead(backend, &session, &ledger, parts, &mut plan).await;
            anyhow::Ok(plan)
        };
        let had = charges::of_ledger(backend.catalogue, &ledger);
        let wanted = charges::of_parts(backend.catalogue, &ledger, parts, &compiled.choices);
        let (prices, plan) = Prices::beside(backend, &session, &[&had, &wanted], planning).await;
        let mut plan = plan?;
        plan.outputs = wording::output_changes(&approval.outputs, &compiled.outputs, renames);
        plan.suggestions = hints::likely_renames(&plan, &ledger, &compiled);
        wording::use_basket_words(backend.catalogue, &compiled, &mut plan);
        let secrets = secrets_in(&compiled, &revision);
        documents::add_diffs(backend, &session, &self.ledger, parts, &secrets, &mut plan).await;

        let recorded_sites = ledger.present().map(|record| &record.site);
        approval.regions = Site::regions(parts.iter().map(|part| &part.site).chain(recorded_sites));
        carry_over(&mut approval, &ledger, &compiled);
        (approval.plan, approval.revision) = (plan, approval.revision + 1);
        guards::protect_what_is_used(backend, &session, &ledger, &mut approval).await?;
        let (deploy, secrecy) = (input.deploy.clone(), compiled.secrecy);
        let guarded_noun = guarded_noun(backend, &approval.plan);
        let premises = Premises::of(backend.catalogue, &compiled, input, &self.scope);
        let order = Order { deploy, approval, parts: compiled.parts, found, secrecy };
        Ok(Proposal {
            premises,
            has_cloud_ids: !compiled.cloud_ids.is_empty(),
            enclosed: Arc::default(),
            cost: CostChange::of(backend.catalogue, &ledger, &order, &prices),
            order,
            revision: Some(Revision { secrecy: secrecy.and(revision.secrecy), ..revision }),
            based_on: ledger.seq,
            warnings,
            guarded_noun,
        })
    }
}

pub(super) fn guarded_noun(backend: &Backend, plan: &Plan) -> Option<&'static str> {
    let removals = plan.steps.iter().filter(|step| step.token.is_some());
    let kinds = removals.filter_map(|step| backend.catalogue.kind(&step.kind));
    kinds.map(|kind| kind.info()).find(|info| info.emptied_by.is_some()).map(|info| info.noun)
}

/// The last approval, as far as it carries over to the next.
pub(super) fn next_approval(ledger: &Ledger, session: &Session) -> Approval {
    Approval {
        plan: Plan::default(),
        user: session.access.system.user(),
        consent: session.consent.clone(),
        ..ledger.run.approval.clone()
    }
}
