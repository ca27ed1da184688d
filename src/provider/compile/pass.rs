//! All that one pass of the compiler gathers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use futures::future::BoxFuture;
use indexmap::IndexMap;
use mudeck_basket::{Basket, Inputs, Node, conform};
use mudeck_engine::Context;
use mudeck_model::clock::Time;
use mudeck_model::{Address, Choices, Deploy, Reliance, Renames, Site};
use parking_lot::Mutex;
use serde_json::Value as Json;

use super::apps::Apps;
use super::basket_facts::Bastions;
use super::parts::Draft;
use super::renaming::History;
use super::sites::PROJECT_UNUSED;
use crate::{Catalogue, Entry, Settings};

pub type Answers = BTreeMap<String, Result<Json, String>>;

pub struct Question {
    pub key: String,
    pub site: Site,
    pub ask: Box<dyn FnOnce(Context) -> BoxFuture<'static, mudeck_engine::Result<Json>> + Send>,
}

/// What a basket is compiled for.
#[derive(Default)]
pub struct CompileInput {
    pub deploy: Deploy,
    pub inputs: Inputs,
    pub choices: Choices,
    /// What to fall back on where those do not suit the basket, before choosing anew.
    pub earlier_choices: Choices,
    /// What the deploy has so far. It is empty in `check`.
    pub ledger: std::sync::Arc<mudeck_model::Ledger>,
    /// The resources that the ledger and the choices have been renamed for.
    pub renames: Renames,
    /// It is empty in `check`.
    pub apps: Apps,
    pub expires: Option<Time>,
    /// The import of the deploy that is changing it, if it has been handed over.
    pub writer: Option<String>,
    pub answers: Answers,
    /// By cloud, what `Cloud::locate_credentials` gave.
    pub credential_locations: BTreeMap<&'static str, BTreeMap<String, String>>,
    /// What was made of each file or folder, by who asked. Every pass after the first reuses it.
    pub files_read: Mutex<BTreeMap<(String, PathBuf), Result<Json, String>>>,
    pub settings: Settings,
    pub has_custom_endpoint: bool,
    pub is_emulated: bool,
    pub is_sandbox: bool,
}

pub struct Resource {
    pub entry: &'static Entry,
    pub spec: Node,
    /// Its keys before they were checked. An implicit resource has none.
    pub written: Node,
    /// Its keys as they were checked, before its type worked anything out.
    pub checked: Node,
    pub implied_by: Option<Address>,
    pub site: Site,
}

pub struct Pass<'a> {
    pub basket: Basket,
    pub catalogue: &'static Catalogue,
    pub input: &'a CompileInput,
    pub top: Node,
    pub resources: IndexMap<Address, Resource>,
    pub drafts: IndexMap<Address, Draft>,
    pub published: BTreeMap<Address, Json>,
    /// Which part has each name, within a kind and a site.
    pub names: BTreeMap<(String, Site, String), String>,
    pub choices: Choices,
    pub relies_on: BTreeSet<Reliance>,
    pub questions: IndexMap<String, Question>,
    pub permissions: BTreeSet<&'static str>,
    pub bastions: Bastions,
    pub history: History,
    /// Those that have yet to be followed.
    pub renames: Renames,
    /// The references that have reached a setting, a tag or an output.
    pub used_references: BTreeSet<String>,
    pub apps_named: BTreeSet<String>,
    /// By app and name.
    pub app_outputs: BTreeMap<(String, String), String>,
}

impl<'a> Pass<'a> {
    pub fn new(
        basket: Basket,
        catalogue: &'static Catalogue,
        input: &'a CompileInput,
        top: Node,
    ) -> Self {
        let (resources, drafts, published, names, choices, relies_on, questions, permissions) =
            Default::default();
        Self {
            basket,
            catalogue,
            input,
            top,
            resources,
            drafts,
            published,
            names,
            choices,
            relies_on,
            questions,
            permissions,
            bastions: Bastions::default(),
            history: History::of(input),
            renames: Renames::default(),
            used_references: BTreeSet::new(),
            apps_named: BTreeSet::new(),
            app_outputs: BTreeMap::new(),
        }
    }

    pub fn error(&mut self, node: &Node, message: impl Into<String>) {
        if !node.is_invalid() {
            self.basket.diagnostics.error(node.span, message);
        }
    }

    /// Like `error`, it is silent about a value whose mistake has been reported already.
    pub fn warn(&mut self, node: &Node, message: impl Into<String>) {
        if !node.is_invalid() {
            self.basket.diagnostics.warn(node.span, message);
        }
    }

    pub fn add_explicit_resources(&mut self) {
        let top = self.top.clone();
        for any in self.catalogue.distinct() {
            for written in top.list(any.plural).iter().filter(|written| !written.is_invalid()) {
                let singular = any.definition.singular;
                let written = &self.with_app_outputs(written, singular);
                let cloud = self.cloud_of(written);
                let Some(entry) = self.catalogue.find_in(cloud, singular) else {
                    let has_stacks = self.catalogue.cloud_or_default(cloud).stacks().is_some();
                    let remedy =
                        if has_stacks { ", or make it in a stack of `collections`" } else { "" };
                    let complaint = format!(
                        "mudeck does not offer `{}` on {cloud} yet, only with `cloud: {}`; \
                         take it out{remedy}",
                        any.plural, any.definition.cloud
                    );
                    self.error(written, complaint);
                    continue;
                };
                let keys = self.with_adopted_keys(written, entry.definition);
                match self.add(entry, &keys) {
                    Ok(address) => self.resources[&address].written = written.clone(),
                    Err(spec) => {
                        let name = spec.text("name");
                        let complaint = format!("the name `{name}` is taken by another {singular}");
                        self.error(spec.get("name"), complaint);
                    }
                }
            }
        }
        if self.resources.is_empty() && !self.basket.diagnostics.has_errors() {
            self.error(&top, "the basket declares no resource");
        }
        if top.has("project")
            && !self.resources.values().any(|resource| {
                self.catalogue.cloud_or_default(&resource.site.cloud).has_projects()
            })
        {
            self.warn(top.get("project"), PROJECT_UNUSED);
        }
    }

    /// Returns the resource's address, or its spec if that address is taken.
    pub fn add(&mut self, entry: &'static Entry, written: &Node) -> Result<Address, Node> {
        let mut spec = conform(written, entry.shape(), entry.plural, &mut self.basket.diagnostics);
        let address = match spec.get("name").as_text() {
            Some(name) => Address::new(entry.definition.singular, name),
            // Its other mistakes are still worth finding.
            None => Address::new(entry.definition.singular, &format!("#{}", self.resources.len())),
        };
        if self.resources.contains_key(&address) {
            return Err(spec);
        }
        let checked = spec.clone();
        self.resolve_apps(&mut spec, entry.shape());
        let site = self.locate(&mut spec, entry.definition.cloud, &address);
        self.bastions.note(&address, &spec);
        self.keep_names(&address, spec.flag("scrub_mu_isms"));
        let resource =
            Resource { entry, spec, written: Node::default(), checked, implied_by: None, site };
        self.resources.insert(address.clone(), resource);
        Ok(address)
    }
}
