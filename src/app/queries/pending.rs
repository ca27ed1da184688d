//! Takes a checked basket to the cloud: answers its questions, finds whose credentials these are, and plans.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::future::join_all;

use super::check::verdict;
use super::guards;
use mudeck_basket::{self, Report};
use mudeck_engine::plan::{self, GroomScope};
use mudeck_engine::{Access, Context, Fault, Observed, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Approval, Consent, Order, Part, RunKind, Site};
use mudeck_provider::{CATALOGUE, clouds, compile};
use mudeck_store::{Ledger, Revision, Settings, user_name};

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

/// A basket that has passed `check`, and is yet to meet the cloud.
#[derive(Default)]
pub(super) struct Pending {
    pub kind: RunKind,
    pub revision: Revision,
    pub ledger: Ledger,
    pub scope: GroomScope,
    pub consent: Consent,
    /// The objects that exist already and are to be adopted, by address.
    pub found: BTreeMap<String, Observed>,
}

impl Pending {
    pub async fn plan(
        self,
        access: &Access,
        mut input: mudeck_provider::CompileInput,
    ) -> Result<Proposal> {
        let Self { kind, mut revision, mut ledger, scope, consent, found } = self;
        let mut session = Session::new(
            access.clone(),
            input.deploy.clone(),
            ledger.run.approval.accounts.clone(),
        );
        session.consent = consent;
        let session = Arc::new(session);
        let mut approval =
            Approval { expires: input.expires, ..next_approval(&ledger, &session) };
        input.is_sandbox = access.home.is_sandbox();
        revision.inputs.from_stacks = stack_outputs(&session, &revision).await?;
        let compiled = loop {
            let mut compiled = compile(
                basket::read(revision.files.clone(), &revision.inputs),
                &CATALOGUE,
                &input,
            );
            if revision.inputs.facts.is_none() && compiled.basket.asks_the_cloud() {
                let region = Some(&*revision.inputs.region).filter(|region| !region.is_empty());
                let site = Site::aws(region.unwrap_or("us-east-1"), None);
                revision.inputs.facts = Some(
                    mudeck_aws::support::regions::facts(&Context::query(
                        &session, &site,
                    ))
                    .await?,
                );
                continue;
            }
            revision.files = compiled.basket.files.save();
            if input.is_sandbox && compiled.questions.is_empty() {
                // What the sandbox cannot run is said before an emulator is installed for it.
                verdict(&compiled)?;
            }
            let sites = compiled
                .parts
                .iter()
                .map(|part| &part.site)
                .chain(compiled.questions.iter().map(|question| &question.site));
            let has_custom_endpoint =
                identify(&session, sites.cloned().collect(), &mut approval).await?;
            // Which questions may be asked depends on these.
            if has_custom_endpoint && !input.has_custom_endpoint
                || approval.is_emulated != input.is_emulated
            {
                input.has_custom_endpoint |= has_custom_endpoint;
                input.is_emulated = approval.is_emulated;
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
                input.answers.insert(key, answer);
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
        let sites = compiled
            .parts
            .iter()
            .map(|part| &part.site)
            .chain(ledger.present().map(|record| &record.site));
        approval.regions = Site::regions(sites);
        // What is dropped from the basket but not deleted keeps what was chosen for it.
        let stays = |resource: &str| {
            plan.steps.iter().any(|step| {
                step.resource == resource && !step.action.writes() && step.token.is_some()
            })
        };
        approval.choices.retain(|key, _| key.split(' ').next().is_some_and(stays));
        approval.choices.extend(compiled.choices);
        approval.relies_on.retain(|reliance| {
            !compiled.relies_on.contains(reliance) && (!plan.whole || stays(&reliance.resource))
        });
        approval.relies_on.extend(compiled.relies_on);
        approval.revision += 1;
        let holds_secret = |part: &Part| {
            session.kind(&part.kind).is_ok_and(|kind| {
                kind.info().sealed.iter().any(|field| !part.want[field].is_null())
            })
        };
        let is_sealed = compiled.parts.iter().any(holds_secret);
        revision.is_sealed = is_sealed;
        let mut order = Order {
            deploy: input.deploy,
            approval: Approval { plan, ..approval },
            parts: compiled.parts,
            found,
            is_sealed,
        };
        guards::protect_what_is_used(&session, &ledger, &mut order.approval).await?;
        Ok(Proposal { order, revision: Some(revision), based_on: ledger.seq, warnings })
    }
}

async fn stack_outputs(
    session: &Arc<Session>,
    revision: &Revision,
) -> Result<BTreeMap<String, String>> {
    let (basket, mut values) =
        (basket::read(revision.files.clone(), &revision.inputs), BTreeMap::new());
    let top =
        |key| basket.root.as_ref().and_then(|root| root.find(key)?.as_text()).map(str::to_owned);
    for (name, [stack, output, region]) in basket
        .parameters
        .iter()
        .filter_map(|parameter| Some((&parameter.name, parameter.from_stack.as_ref()?)))
    {
        let region = Some(region.clone())
            .filter(|region| !region.is_empty())
            .or(top("region"))
            .unwrap_or(revision.inputs.region.clone());
        let cx = Context::query(session, &Site::aws(region, top("credentials")));
        let found = mudeck_aws::collection::reads::outputs(&cx, stack)
            .await?
            .and_then(|mut outputs| outputs.remove(output));
        let missing = || {
            usage(format!(
                "parameter `{name}`: {} has no stack `{stack}` with the output `{output}`",
                cx.site.region
            ))
        };
        values.insert(name.clone(), found.ok_or_else(missing)?);
    }
    Ok(values)
}

pub(super) fn next_approval(ledger: &Ledger, session: &Session) -> Approval {
    Approval {
        plan: Default::default(),
        user: user_name(),
        consent: session.consent.clone(),
        ..ledger.run.approval.clone()
    }
}

/// Finds whose credentials these are. Each profile's account is recorded, and held to from then on.
/// Returns whether a cloud has a custom endpoint.
pub(super) async fn identify(
    session: &Arc<Session>,
    sites: BTreeSet<Site>,
    approval: &mut Approval,
) -> Result<bool> {
    let mut has_custom_endpoint = false;
    for site in sites.iter().rev().filter(|site| site.is_in_a_cloud()) {
        let identity = clouds::identify(&Context::query(session, site)).await?;
        approval.accounts.insert(identity.key, identity.account);
        approval.identity = identity.caller;
        approval.is_emulated |=
            identity.custom_endpoint.as_deref().is_some_and(mudeck_model::text::is_loopback);
        has_custom_endpoint |= identity.custom_endpoint.is_some();
    }
    Ok(has_custom_endpoint)
}
