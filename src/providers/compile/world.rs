//! All that one pass of the compiler gathers.

use std::collections::{BTreeSet, HashMap};

use futures::future::BoxFuture;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::catalogue::{Catalogue, Entry, INHERITED};
use super::scope::Draft;
use super::surroundings::Bastions;
use crate::basket::{Basket, Inputs, Node, Span, Value, conform};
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
    pub settings: Settings,
    pub has_custom_endpoint: bool,
    pub is_emulated: bool,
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
    pub fn new(basket: Basket, catalogue: &'static Catalogue, setting: &'a Setting, top: Node) -> Self {
        let (resources, drafts, published, names, choices, relies_on, questions, permissions) = Default::default();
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
        for entry in &self.catalogue.entries {
            for written in top.list(entry.plural).iter().filter(|written| !written.is_invalid()) {
                if let Err(spec) = self.add(entry, written) {
                    let (singular, name) = (entry.definition.singular, spec.text("name"));
                    self.error(spec.get("name"), format!("the name `{name}` is taken by another {singular}"));
                }
            }
        }
        if self.resources.is_empty() && !self.basket.diagnostics.has_errors() {
            self.error(&top, "the basket declares no resource");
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
        let network = spec
            .find("vpc")
            .filter(|vpc| !vpc.has("deploy_id"))
            .and_then(|vpc| self.resources.get(&format!("vpc/{}", vpc.text("name"))));
        for key in INHERITED {
            let above = network.filter(|_| key != "scrub_mu_isms").map_or(&self.top, |network| &network.spec);
            if !spec.has(key) {
                spec.set(key, above.get(key).clone());
            }
        }
        let site = self.site_of(&spec, &address);
        for (key, value) in [("cloud", &site.cloud), ("region", &site.region)] {
            if !spec.has(key) {
                spec.set(key, Node::new(Value::Text(value.as_str().into()), spec.span));
            }
        }
        self.bastions.note(&address, &spec);
        self.resources.insert(address.clone(), Resource { entry, spec, site });
        Ok(address)
    }

    fn site_of(&mut self, spec: &Node, address: &str) -> Site {
        let Setting { inputs, choices, profile_regions, .. } = self.setting;
        let cloud = spec.get("cloud").as_text().or(inputs.cloud.as_deref()).unwrap_or("AWS");
        match cloud {
            "AWS" => {}
            "Google" => self.error(spec.get("cloud"), "Google Cloud is Mu's, and mudeck does not offer it yet"),
            other => self.error(spec.get("cloud"), format!("{other} is Mu's, and mudeck does not offer it as a cloud")),
        }
        let profile = spec.get("credentials").as_text().map(str::to_owned);
        let mut region = spec.get("region").as_text().unwrap_or(&inputs.region).to_owned();
        if let Some(profile) = profile.as_ref().filter(|_| !spec.has("region") && !inputs.region_given) {
            let key = format!("region of {profile}");
            let chosen = choices.get(&key).and_then(Json::as_str).or(profile_regions.get(profile).map(String::as_str));
            region = chosen.map_or(region, str::to_owned);
            self.choices.insert(key, region.clone().into());
        }
        if region.is_empty() && !self.basket.diagnostics.has_errors() {
            self.basket.diagnostics.error(
                Span::START,
                format!("{address} has no region; pass `-r REGION`, or add `region` to the basket"),
            );
        }
        Site { cloud: cloud.to_owned(), region, profile }
    }
}
