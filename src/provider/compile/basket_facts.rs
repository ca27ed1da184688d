//! What a resource type may know of the basket as a whole, and of the operator.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mudeck_basket::Node;
use mudeck_model::Address;
use serde_json::Value as Json;

use super::Adopted;
use super::scope::Scope;
use crate::Settings;

/// Which servers are bastions. It is gathered as resources are added, so that no server searches
/// the others.
#[derive(Default)]
pub struct Bastions {
    /// The first server with `bastion: true`, by the name of its network.
    by_network: BTreeMap<String, Address>,
    /// The servers that others name as their way in.
    named: BTreeSet<String>,
}

fn network_name(block: &Node) -> String {
    ["name", "id", "deploy_id", "tag"]
        .map(|key| block.find(key).map(Node::to_json).unwrap_or_default().to_string())
        .concat()
}

impl Bastions {
    pub fn note(&mut self, address: &Address, spec: &Node) {
        let (block, bastion) =
            (spec.find("vpc").cloned().unwrap_or_default(), spec.find("bastion"));
        if bastion.and_then(Node::as_bool) == Some(true) {
            self.by_network.entry(network_name(&block)).or_insert_with(|| address.clone());
        }
        let names =
            [block.find("nat_host_name"), bastion.and_then(|reference| reference.find("name"))];
        self.named.extend(names.into_iter().flatten().filter_map(Node::as_text).map(str::to_owned));
    }
}

impl<'s> Scope<'_, 's> {
    pub fn top(&self) -> &Node {
        &self.pass.top
    }

    pub fn settings(&self) -> &'s Settings {
        &self.pass.input.settings
    }

    /// False in `check`, and until every question so far has its answer.
    pub fn has_met_the_cloud(&self) -> bool {
        !self.pass.input.answers.is_empty() && self.pass.questions.is_empty()
    }

    pub fn has_custom_endpoint(&self) -> bool {
        self.pass.input.has_custom_endpoint
    }

    pub fn is_emulated(&self) -> bool {
        self.pass.input.is_emulated
    }

    pub fn is_in_sandbox(&self) -> bool {
        self.pass.input.is_sandbox
    }

    /// Whether its object is one that a `cloud_id` named, and not one that was made for it.
    pub fn is_adopted(&self) -> bool {
        let is_new = self.spec.has("cloud_id") && self.record(&self.address).is_none();
        is_new || self.has_found_its_object()
    }

    /// Whether it takes this key from an object that has not been read yet, as in `check`.
    pub fn awaits_adopted(&self, key: &str) -> bool {
        self.is_adopted() && !self.has_found_its_object() && !self.spec.has(key)
    }

    fn has_found_its_object(&self) -> bool {
        self.pass.choices.contains_key(&Adopted::key(&self.address))
    }

    /// Where the basket's files are looked for.
    pub fn folders(&self) -> &[PathBuf] {
        self.pass.basket.files.folders()
    }

    pub fn parameters(&self) -> Json {
        let declared = self
            .pass
            .basket
            .parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name.clone(), parameter.value.clone()?)));
        declared.chain(self.pass.input.inputs.parameters.clone()).collect()
    }

    pub fn catalogue(&self) -> &'static crate::Catalogue {
        self.pass.catalogue
    }

    pub fn singular_of(&self, word: &str) -> Option<&'static str> {
        self.pass.catalogue.find(word).map(|entry| entry.definition.singular)
    }

    /// The server that says that it is the bastion of the network that a `vpc` block names.
    pub fn bastion_in(&self, block: &Node) -> Option<Address> {
        self.pass.bastions.by_network.get(&network_name(block)).cloned()
    }

    pub fn is_named_as_hop(&self, name: &str) -> bool {
        self.pass.bastions.named.contains(name)
    }
}
