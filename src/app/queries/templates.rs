//! Answers what a basket's templates ask. The answers join the revision, and so are stored.

use std::sync::Arc;

use anyhow::Result;
use mudeck_basket::{Inputs, Question};
use mudeck_engine::{Context, Session};
use mudeck_model::Site;
use mudeck_model::failure::usage;
use mudeck_model::text::fit;
use mudeck_provider::{Cloud, CompileInput, Compiled};
use mudeck_store::Revision;

use super::check::{compile_with_store, locate_credentials, read, verdict};
use crate::Backend;

/// Refuses a basket with mistakes. It needs no cloud, unless they may come of an assumed answer.
pub(super) async fn require_valid(
    backend: &Backend,
    revision: &mut Revision,
    input: &mut CompileInput,
) -> Result<Compiled> {
    let mut compiled = compile_with_store(backend, revision, input).await?;
    if compiled.basket.diagnostics.has_errors() && !compiled.basket.questions().is_empty() {
        let accounts = input.ledger.run.approval.accounts.clone();
        let session = Session::new(backend.access.clone(), input.deploy.clone(), accounts);
        compiled = compile_with_facts(backend, &Arc::new(session), revision, input).await?;
    }
    verdict(&compiled)?;
    Ok(compiled)
}

/// Compiles until the templates have nothing left to ask.
pub(super) async fn compile_with_facts(
    backend: &Backend,
    session: &Arc<Session>,
    revision: &mut Revision,
    input: &mut CompileInput,
) -> Result<Compiled> {
    loop {
        let compiled = compile_with_store(backend, revision, input).await?;
        let Some(question) = compiled.basket.questions().into_iter().next() else {
            return Ok(compiled);
        };
        answer(backend, session, &question, &compiled.site, &mut revision.inputs).await?;
        // The answer may have led to a branch that names other credentials.
        let root = read(revision).root.unwrap_or_default();
        input.credential_locations = locate_credentials(backend, &root).await;
    }
}

/// For a question that does not need the cloud. `site` is the one that the top level gives.
pub(super) fn answer_offline(
    backend: &Backend,
    question: &Question,
    site: &Site,
    inputs: &Inputs,
) -> Vec<String> {
    if matches!(question, Question::Region { .. }) {
        return vec![site.region.clone()];
    }
    let is_set_up = |cloud: &&&dyn Cloud| match cloud.has_projects() {
        _ if cloud.name() == site.cloud => true,
        true => cloud.current_project(backend.access.home.is_sandbox()).is_some(),
        false => cloud.is_region(&inputs.region),
    };
    backend.catalogue.clouds.iter().filter(is_set_up).map(|cloud| cloud.name().into()).collect()
}

async fn answer(
    backend: &Backend,
    session: &Arc<Session>,
    question: &Question,
    site: &Site,
    inputs: &mut Inputs,
) -> Result<()> {
    // The one that `MU::Cloud::AWS` stands for, whichever the basket uses.
    let default = backend.catalogue.default_cloud();
    let in_region = |region: &str| {
        let profile = site.profile.clone().filter(|_| site.cloud == default.name());
        Context::query(session, &Site::new(default.name(), region, profile))
    };
    let words = match question {
        Question::Region { .. } | Question::Clouds => {
            answer_offline(backend, question, site, inputs)
        }
        Question::Account => {
            let region = Some(&*inputs.region).filter(|region| default.is_region(region));
            let cx = in_region(region.unwrap_or(default.fallback_region()));
            inputs.facts = Some(default.facts(&cx).await?);
            return Ok(());
        }
        // The compiler reports a basket that has no region.
        Question::Host if site.region.is_empty() => Vec::new(),
        Question::Host => {
            let cloud = backend.catalogue.cloud_at(site)?;
            let network = cloud.host_network(&Context::query(session, site)).await?;
            network.map_or_else(Vec::new, |network| vec![site.cloud.clone(), network])
        }
        Question::Zones { region } if !default.is_region(region) => {
            return Err(usage(format!(
                "`listAZs` was asked about `{}`, which is no region of {}; write \
                 `listAZs(\"{}\")` or the like",
                fit(region, 80),
                default.name(),
                default.fallback_region()
            )));
        }
        Question::Zones { region } => default.zones(&in_region(region)).await?,
    };
    inputs.answers.insert(question.key(), words);
    Ok(())
}
