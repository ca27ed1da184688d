//! Compiles a basket again and again, with the cloud's answers to its questions, until it has none.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::future::join_all;
use mudeck_engine::{Context, Fault, Session};
use mudeck_model::failure::usage;
use mudeck_model::text::is_loopback;
use mudeck_model::{Approval, Site};
use mudeck_provider::compile::escaped;
use mudeck_provider::{CompileInput, Compiled};
use mudeck_store::Revision;

use super::check::{read, verdict};
use super::guards;
use super::templates::compile_with_facts;
use crate::Backend;

/// The revision gains the files that were read, and the approval the accounts that were met.
pub(super) async fn compile_with_answers(
    backend: &Backend,
    session: &Arc<Session>,
    revision: &mut Revision,
    input: &mut CompileInput,
    approval: &mut Approval,
) -> Result<Compiled> {
    input.is_sandbox = backend.access.home.is_sandbox();
    revision.inputs.from_stacks = stack_outputs(backend, session, revision).await?;
    loop {
        let mut compiled = compile_with_facts(backend, session, revision, input).await?;
        revision.files = compiled.basket.files.save();
        if input.is_sandbox && compiled.questions.is_empty() {
            // What the sandbox cannot run is said before an emulator is installed for it.
            verdict(&compiled)?;
        }
        let asked_at = compiled.questions.iter().map(|question| &question.site);
        let sites = compiled.parts.iter().map(|part| &part.site).chain(asked_at).cloned().collect();
        let has_custom_endpoint = identify(backend, session, sites, approval).await?;
        // Which questions may be asked depends on these.
        if has_custom_endpoint && !input.has_custom_endpoint
            || approval.is_emulated != input.is_emulated
        {
            input.has_custom_endpoint |= has_custom_endpoint;
            input.is_emulated = approval.is_emulated;
            continue;
        }
        guards::require_allowed(&compiled.allowed_accounts, approval)?;
        if compiled.questions.is_empty() {
            return Ok(compiled);
        }
        let asked = compiled.questions.drain(..).map(|question| {
            let cx = Context::query(session, &question.site);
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
    }
}

/// The values of the parameters that have `from_stack`.
async fn stack_outputs(
    backend: &Backend,
    session: &Arc<Session>,
    revision: &Revision,
) -> Result<BTreeMap<String, String>> {
    let (basket, mut values) = (read(revision), BTreeMap::new());
    let cloud = backend.catalogue.default_cloud();
    let top =
        |key| basket.root.as_ref().and_then(|root| root.find(key)?.as_text()).map(str::to_owned);
    for parameter in &basket.parameters {
        let Some([stack, output, region]) = &parameter.from_stack else { continue };
        let region = Some(region.clone()).filter(|region| !region.is_empty()).or(top("region"));
        let region = region.unwrap_or(revision.inputs.region.clone());
        let cx = Context::query(session, &Site::new(cloud.name(), &region, top("credentials")));
        let outputs = match cloud.stacks() {
            Some(stacks) => stacks.outputs(&cx, stack).await?,
            None => None,
        };
        let name = &parameter.name;
        let value = outputs.and_then(|mut outputs| outputs.remove(output)).ok_or_else(|| {
            usage(format!(
                "parameter `{name}`: {region} has no stack `{stack}` with the output `{output}`"
            ))
        })?;
        values.insert(name.clone(), escaped(backend.catalogue, &value));
    }
    Ok(values)
}

/// Finds whose credentials these are. Each profile's account is recorded, and held to from then
/// on. Returns whether a cloud has a custom endpoint.
pub(super) async fn identify(
    backend: &Backend,
    session: &Arc<Session>,
    sites: BTreeSet<Site>,
    approval: &mut Approval,
) -> Result<bool> {
    let mut has_custom_endpoint = false;
    for site in sites.iter().rev().filter(|site| site.is_in_a_cloud()) {
        let identity = backend.identify(session, site).await?;
        approval.accounts.insert(identity.key, identity.account);
        approval.identity = identity.caller;
        approval.is_emulated |= identity.custom_endpoint.as_deref().is_some_and(is_loopback);
        has_custom_endpoint |= identity.custom_endpoint.is_some();
    }
    session.set_accounts(&approval.accounts);
    Ok(has_custom_endpoint)
}
