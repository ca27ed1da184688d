//! Compiles a basket with no network.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_basket::{Basket, Inputs, Node, Report, SavedFiles};
use mudeck_model::clock::blocking;
use mudeck_model::{Choices, Deploy, DeployId};
use mudeck_provider::{CompileInput, Compiled, Settings};
use mudeck_store::Revision;

use crate::Backend;

/// The `credentials` of the basket itself, and of its resources.
fn credentials_named(basket: &Node) -> BTreeSet<&str> {
    let resources = basket.entries().iter().flat_map(|entry| entry.node.items());
    resources.chain([basket]).filter_map(|map| map.find("credentials")?.as_text()).collect()
}

pub(super) fn read(revision: &Revision) -> Basket {
    blocking(|| mudeck_basket::read(revision.files.clone(), &revision.inputs))
}

/// One pass of the compiler, which may read and hash many files.
pub(super) fn compile(backend: &Backend, basket: Basket, input: &CompileInput) -> Compiled {
    blocking(|| mudeck_provider::compile(basket, backend.catalogue, input))
}

/// Reads a basket, and gathers what it says about where and what it is.
pub(super) async fn compile_input(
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
    let (credentials, mut credential_locations) = (credentials_named(&root), BTreeMap::new());
    for cloud in &backend.catalogue.clouds {
        credential_locations.insert(cloud.name(), cloud.locate_credentials(&credentials).await);
    }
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
    let revision = Revision { files, inputs, ..Revision::default() };
    let (basket, input) = compile_input(backend, &revision, choices).await;
    compile(backend, basket, &input)
}

pub fn report(compiled: &Compiled) -> Report {
    compiled.basket.diagnostics.report(&compiled.basket.files)
}

/// The warnings, or as the error all that was found.
pub fn verdict(compiled: &Compiled) -> Result<Report> {
    let report = report(compiled);
    if compiled.basket.diagnostics.has_errors() { Err(report.into()) } else { Ok(report) }
}
