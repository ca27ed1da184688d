//! Compiles a basket with no network.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_basket::{Basket, Inputs, Node, Question, Report, SavedFiles};
use mudeck_model::clock::blocking;
use mudeck_model::{Choices, Deploy, DeployId};
use mudeck_provider::{CompileInput, Compiled, Settings};
use mudeck_store::Revision;

use super::apps::ledger_of_app;
use super::templates::answer_offline;
use crate::Backend;

/// The `credentials` of the basket itself, and of its resources.
fn credentials_named(basket: &Node) -> BTreeSet<&str> {
    let resources = basket.entries().iter().flat_map(|entry| entry.node.items());
    resources.chain([basket]).filter_map(|map| map.find("credentials")?.as_text()).collect()
}

pub(super) async fn locate_credentials(
    backend: &Backend,
    root: &Node,
) -> BTreeMap<&'static str, BTreeMap<String, String>> {
    let credentials = credentials_named(root);
    let mut locations = BTreeMap::new();
    for cloud in &backend.catalogue.clouds {
        locations.insert(cloud.name(), cloud.locate_credentials(&credentials).await);
    }
    locations
}

pub(super) fn read(revision: &Revision) -> Basket {
    blocking(|| mudeck_basket::read(revision.files.clone(), &revision.inputs))
}

/// One pass of the compiler, which may read and hash many files.
fn compile(backend: &Backend, basket: Basket, input: &CompileInput) -> Compiled {
    blocking(|| mudeck_provider::compile(basket, backend.catalogue, input))
}

/// Compiles until every rename has been followed, and every other app has been looked up.
pub(crate) async fn compile_with_store(
    backend: &Backend,
    revision: &Revision,
    input: &mut CompileInput,
) -> Result<Compiled> {
    loop {
        let compiled = compile(backend, read(revision), input);
        let new_apps = compiled.apps.iter().filter(|app| !input.apps.contains_key(*app));
        let new_apps: Vec<_> = new_apps.cloned().collect();
        if new_apps.is_empty() && compiled.renames.is_empty() {
            return Ok(compiled);
        }
        input.follow(compiled.renames);
        for app in new_apps {
            let found = match app.eq_ignore_ascii_case(&input.deploy.appname) {
                true => {
                    Err(format!("`{app}` is this basket's own app; refer to its resources instead"))
                }
                false => ledger_of_app(backend, &app, &input.deploy.environment).await?,
            };
            input.apps.insert(app, found);
        }
    }
}

/// Reads a basket, and gathers what it says about where and what it is.
pub(crate) async fn compile_input(
    backend: &Backend,
    revision: &Revision,
    choices: Choices,
) -> (Basket, CompileInput) {
    let basket = read(revision);
    let root = basket.root.clone().unwrap_or_default();
    let appname = root.find("appname").and_then(Node::as_text).unwrap_or("app").to_owned();
    let environment = revision.inputs.environment.clone();
    let id =
        DeployId::from_stored(&format!("{appname}-{environment}-0000000000-XX").to_uppercase());
    let credential_locations = locate_credentials(backend, &root).await;
    let input = CompileInput {
        // A plan reports a settings file that cannot be used.
        settings: Settings::load(&backend.access.home).unwrap_or_default(),
        deploy: Deploy { id, appname, environment, ..Deploy::default() },
        inputs: revision.inputs.clone(),
        choices,
        credential_locations,
        ..CompileInput::default()
    };
    (basket, input)
}

/// What only the cloud knows is a placeholder, unless it is among the `choices`.
pub async fn check(
    backend: &Backend,
    files: SavedFiles,
    mut inputs: Inputs,
    choices: Choices,
) -> Compiled {
    if inputs.region.is_empty() {
        inputs.region = backend.catalogue.default_cloud().fallback_region().to_owned();
    }
    if inputs.project.is_empty() {
        inputs.project = "unknown-project".to_owned();
    }
    let mut revision = Revision { files, inputs, ..Revision::default() };
    let mut compiled = compile_offline(backend, &mut revision, &choices).await;
    // A basket that needs this machine's VPC is valid where there is one.
    if compiled.basket.diagnostics.has_errors()
        && compiled.basket.questions().contains(&Question::Host)
    {
        revision.inputs.assumes_a_network = true;
        let inside = compile_offline(backend, &mut revision, &choices).await;
        if report(&inside).errors().count() < report(&compiled).errors().count() {
            compiled = inside;
        }
    }
    if compiled.basket.root.is_some() {
        compiled.basket.warn_of_assumptions();
    }
    compiled
}

async fn compile_offline(
    backend: &Backend,
    revision: &mut Revision,
    choices: &Choices,
) -> Compiled {
    loop {
        let (basket, input) = compile_input(backend, revision, choices.clone()).await;
        let compiled = compile(backend, basket, &input);
        let mut questions = compiled.basket.questions().into_iter();
        let Some(question) = questions.find(|question| !question.needs_the_cloud()) else {
            return compiled;
        };
        let answer = answer_offline(backend, &question, &compiled.site, &revision.inputs);
        revision.inputs.answers.insert(question.key(), answer);
    }
}

pub fn report(compiled: &Compiled) -> Report {
    compiled.basket.diagnostics.report(&compiled.basket.files)
}

/// The warnings, or as the error all that was found.
pub fn verdict(compiled: &Compiled) -> Result<Report> {
    let report = report(compiled);
    if compiled.basket.diagnostics.has_errors() { Err(report.into()) } else { Ok(report) }
}
