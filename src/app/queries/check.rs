//! Compiles a basket with no network.

use std::collections::BTreeSet;

use anyhow::Result;

use mudeck_basket::{self, Inputs, Node, Report, SavedFiles};
use mudeck_model::{Choices, Deploy};
use mudeck_aws::support::regions;
use mudeck_google::support::credentials::projects_of;
use mudeck_provider::{CATALOGUE, Compiled, CompileInput, compile};
use mudeck_store::{Revision, Settings};

/// The `credentials` of the basket itself, and of its resources.
fn credentials_named(basket: &Node) -> BTreeSet<&str> {
    let resources = basket.entries().iter().flat_map(|entry| entry.node.items());
    resources.chain([basket]).filter_map(|map| map.find("credentials")?.as_text()).collect()
}

/// Gathers what the basket itself says about where and what it is.
pub async fn compile_input(revision: &Revision, choices: Choices) -> (basket::Basket, CompileInput) {
    let basket = basket::read(revision.files.clone(), &revision.inputs);
    let root = basket.root.clone().unwrap_or_default();
    let appname = root.find("appname").and_then(Node::as_text).unwrap_or("app").to_owned();
    let environment = revision.inputs.environment.clone();
    let deploy = Deploy {
        id: format!("{appname}-{environment}-0000000000-XX").to_uppercase(),
        appname,
        environment,
        ..Deploy::default()
    };
    let credentials = credentials_named(&root);
    let (profile_regions, key_projects) =
        (regions::of_profiles(&credentials).await, projects_of(&credentials));
    // A plan reports a settings file that cannot be used.
    let settings = Settings::load().unwrap_or_default();
    (
        basket,
        CompileInput {
            settings,
            deploy,
            inputs: revision.inputs.clone(),
            choices,
            profile_regions,
            key_projects,
            ..CompileInput::default()
        },
    )
}

/// What only the cloud knows is a placeholder, unless it is among the `choices`.
pub async fn check(files: SavedFiles, mut inputs: Inputs, choices: Choices) -> Compiled {
    if inputs.region.is_empty() {
        inputs.region = "us-east-1".to_owned();
    }
    if inputs.project.is_empty() {
        inputs.project = "unknown-project".to_owned();
    }
    let (basket, input) =
        compile_input(&Revision { files, inputs, is_sealed: false }, choices).await;
    compile(basket, &CATALOGUE, &input)
}

pub fn report(compiled: &Compiled) -> Report {
    compiled.basket.diagnostics.report(&compiled.basket.files)
}

/// The warnings, or as the error all that was found.
pub fn verdict(compiled: &Compiled) -> Result<Report> {
    if compiled.basket.diagnostics.has_errors() {
        Err(report(compiled).into())
    } else {
        Ok(report(compiled))
    }
}
