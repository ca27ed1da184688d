//! Takes a checked basket to the cloud, and plans.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use mudeck_basket::Report;
use mudeck_engine::plan::{self, GroomScope};
use mudeck_engine::{Observed, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Address, Approval, Consent, Ledger, Order, Plan, RunKind, Site};
use mudeck_provider::{CompileInput, Compiled, Settings};
use mudeck_store::Revision;

use super::check::verdict;
use super::guards;
use super::questions::compile_with_answers;
use crate::Backend;

/// A plan that awaits approval.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    pub order: Order,
    /// The basket to store with it.
    pub revision: Option<Revision>,
    /// The number of the last entry of the journal that it was made from.
    pub based_on: u64,
    pub warnings: Report,
    /// The noun of a kind in the plan that is deleted with its contents only by consent.
    pub guarded_noun: Option<&'static str>,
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
    pub async fn plan(self, backend: &Backend, mut input: CompileInput) -> Result<Proposal> {
        let Self { kind, mut revision, mut ledger, scope, consent, found } = self;
        let accounts = ledger.run.approval.accounts.clone();
        let mut session = Session::new(backend.access.clone(), input.deploy.clone(), accounts);
        session.consent = consent;
        let session = Arc::new(session);
        let mut approval = Approval { expires: input.expires, ..next_approval(&ledger, &session) };
        let compiled =
            compile_with_answers(backend, &session, &mut revision, &mut input, &mut approval)
                .await?;
        let mut resources = compiled.parts.iter().map(|part| &part.resource);
        if resources.any(|resource| backend.catalogue.is_server_type(resource.type_name())) {
            Settings::load(&backend.access.home).map_err(|error| usage(format!("{error:#}")))?;
        }
        let warnings = verdict(&compiled)?;
        let found = plan::claim(&session, &ledger, &compiled.parts, &found)?;
        ledger.assume(&found);
        let ledger = Arc::new(ledger);
        let mut plan = plan::groom(&session, &ledger, &compiled.parts, kind, &scope).await?;
        plan.notices.extend(ledger.warning());

        let recorded_sites = ledger.present().map(|record| &record.site);
        approval.regions =
            Site::regions(compiled.parts.iter().map(|part| &part.site).chain(recorded_sites));
        carry_over(&mut approval, &plan, &compiled);
        (approval.plan, approval.revision) = (plan, approval.revision + 1);
        guards::protect_what_is_used(backend, &session, &ledger, &mut approval).await?;
        let Compiled { parts, is_sealed, .. } = compiled;
        Ok(Proposal {
            order: Order { deploy: input.deploy, approval, parts, found, is_sealed },
            revision: Some(Revision { is_sealed, ..revision }),
            based_on: ledger.seq,
            warnings,
            guarded_noun: None,
        })
    }
}

/// What is dropped from the basket but not deleted keeps what was chosen for it, and what it uses.
fn carry_over(approval: &mut Approval, plan: &Plan, compiled: &Compiled) {
    let left = plan.steps.iter().filter(|step| !step.action.writes() && step.token.is_some());
    let left: Vec<_> = left.map(|step| step.resource.as_str()).collect();
    let stays = |resource: &str| left.contains(&resource);
    approval.choices.retain(|key, _| key.split(' ').next().is_some_and(stays));
    approval.choices.extend(compiled.choices.clone());
    approval.relies_on.retain(|reliance| {
        !compiled.relies_on.contains(reliance) && (!plan.whole || stays(&reliance.resource))
    });
    approval.relies_on.extend(compiled.relies_on.iter().cloned());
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
