//! All that one pass of the compiler gathers.

use std::collections::{BTreeSet, HashMap};

use futures::future::BoxFuture;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::catalogue::{Catalogue, Entry};
use super::scope::Draft;
use super::sites::NOT_GOOGLE;
use super::surroundings::Bastions;
use crate::basket::{Basket, Inputs, Node, conform};
use crate::clock::Time;
use crate::engine::{self, Context};
use crate::model::{Choices, Deploy, Reliance, Site};
use crate::store::Settings;

pub type Answers = HashMap<String, Result<Json, String>>;

pub struct Question {
    pub key: String,
    pub site: Site,
    pub ask: Box<dyn FnOnce(Context) -> BoxFuture<'static, engine::Result<Json>> + Send>,
}

/// What a basket is compiled for.
#[derive(Default)]
pub struct Setting {
    pub deploy: Deploy,
    pub inputs: Inputs,
    pub choices: Choices,
    pub expires: Option<Time>,
    pub answers: Answers,
    /// The region of each profile that names one.
    pub profile_regions: HashMap<String, String>,
    /// The project of each Google key file that the basket names.
    pub key_projects: HashMap<String, String>,
    pub settings: Settings,
    pub has_custom_endpoint: bool,
    pub is_emulated: bool,
    pub is_sandbox: bool,
}

pub struct Resource {
    pub entry: &'static Entry,
    pub spec: Node,
    pub site: Site,
}

pub struct World<'a> {
    pub basket: Basket,
    pub catalogue: &'static Catalogue,
    pub setting: &'a Setting,
    pub top: Node,
    pub resources: IndexMap<String, Resource>,
    pub drafts: IndexMap<String, Draft>,
    pub published: HashMap<String, Json>,
    /// Which part has each name, within a kind and a site.
    pub names: HashMap<(String, Site, String), String>,
    pub choices: Choices,
    pub relies_on: BTreeSet<Reliance>,
    pub questions: IndexMap<String, Question>,
    pub permissions: BTreeSet<&'static str>,
    pub bastions: Bastions,
}

impl<'a> World<'a> {
    pub fn new(
        basket: Basket,
        catalogue: &'static Catalogue,
        setting: &'a Setting,
        top: Node,
    ) -> Self {
        let (resources, drafts, published, names, choices, relies_on, questions, permissions) =
            Default::default();
        Self {
            basket,
            catalogue,
            setting,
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
        }
    }

    pub fn error(&mut self, node: &Node, message: impl Into<String>) {
        if !node.is_invalid() {
            self.basket.diagnostics.error(node.span, message);
        }
    }

    pub fn add_explicit_resources(&mut self) {
        let top = self.top.clone();
        for any in self.catalogue.distinct() {
            for written in top.list(any.plural).iter().filter(|written| !written.is_invalid()) {
                let (singular, cloud) = (any.definition.singular, self.cloud_of(written));
                let Some(entry) = self.catalogue.find_in(cloud, singular) else {
                    let complaint = format!(
                        "mudeck does not offer `{}` on {cloud} yet, only with `cloud: {}`",
                        any.plural, any.definition.cloud
                    );
                    self.error(written, complaint);
                    continue;
                };
                if let Err(spec) = self.add(entry, written) {
                    let name = spec.text("name");
                    self.error(
                        spec.get("name"),
                        format!("the name `{name}` is taken by another {singular}"),
                    );
                }
            }
        }
        if self.resources.is_empty() && !self.basket.diagnostics.has_errors() {
            self.error(&top, "the basket declares no resource");
        }
        if top.has("project") && !self.resources.values().any(|resource| resource.site.is_google())
        {
            self.basket.diagnostics.warn(top.get("project").span, NOT_GOOGLE);
        }
    }

    /// Returns the resource's address, or its spec if that address is taken.
    pub fn add(&mut self, entry: &'static Entry, written: &Node) -> Result<String, Node> {
        let mut spec = conform(written, entry.shape(), entry.plural, &mut self.basket.diagnostics);
        let address = match spec.get("name").as_text() {
            Some(name) => format!("{}/{name}", entry.definition.singular),
            // Its other mistakes are still worth finding.
            None => format!("{}/#{}", entry.definition.singular, self.resources.len()),
        };
        if self.resources.contains_key(&address) {
            return Err(spec);
        }
        let site = self.settle(&mut spec, entry.definition.cloud, &address);
        self.bastions.note(&address, &spec);
        self.resources.insert(address.clone(), Resource { entry, spec, site });
        Ok(address)
    }
}
