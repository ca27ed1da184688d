//! What a resource type may know of the basket as a whole, and of the operator.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde_json::Value as Json;

use super::scope::Scope;
use crate::basket::Node;
use crate::engine::Traits;
use crate::store::Settings;

/// Which servers are bastions. It is gathered as resources are added, so that no server searches the others.
#[derive(Default)]
pub struct Bastions {
    /// The first server with `bastion: true`, by the name of its network.
    by_network: HashMap<String, String>,
    /// The servers that others name as their way in.
    named: HashSet<String>,
}

fn network_name(block: &Node) -> String {
    ["name", "id", "deploy_id", "tag"]
        .map(|key| block.find(key).map(Node::to_json).unwrap_or_default().to_string())
        .concat()
}

impl Bastions {
    pub fn note(&mut self, address: &str, spec: &Node) {
        let (block, bastion) =
            (spec.find("vpc").cloned().unwrap_or_default(), spec.find("bastion"));
        if bastion.and_then(Node::as_bool) == Some(true) {
            self.by_network.entry(network_name(&block)).or_insert_with(|| address.to_owned());
        }
        let names =
            [block.find("nat_host_name"), bastion.and_then(|reference| reference.find("name"))];
        self.named.extend(names.into_iter().flatten().filter_map(Node::as_text).map(str::to_owned));
    }
}

impl<'s> Scope<'_, 's> {
    pub fn top(&self) -> &Node {
        &self.world.top
    }

    pub fn settings(&self) -> &'s Settings {
        &self.world.setting.settings
    }

    /// False in `check`, and until every question so far has its answer.
    pub fn has_met_the_cloud(&self) -> bool {
        !self.world.setting.answers.is_empty() && self.world.questions.is_empty()
    }

    pub fn has_custom_endpoint(&self) -> bool {
        self.world.setting.has_custom_endpoint
    }

    pub fn is_emulated(&self) -> bool {
        self.world.setting.is_emulated
    }

    pub fn is_in_sandbox(&self) -> bool {
        self.world.setting.is_sandbox
    }

    /// Where the basket's files are looked for.
    pub fn folders(&self) -> &[PathBuf] {
        self.world.basket.files.folders()
    }

    pub fn parameters(&self) -> Json {
        let declared = self
            .world
            .basket
            .parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name.clone(), parameter.value.clone()?)));
        declared.chain(self.world.setting.inputs.parameters.clone()).collect()
    }

    pub fn singular_of(&self, word: &str) -> Option<&'static str> {
        self.world.catalogue.find(word).map(|entry| entry.definition.singular)
    }

    /// The settings of every part of a kind that has been added.
    pub fn wants_of(&self, kind: &Traits) -> impl Iterator<Item = &Json> {
        self.world
            .drafts
            .values()
            .filter(|draft| draft.part.kind == kind.name)
            .map(|draft| &draft.part.want)
    }

    pub fn name_of_part(&self, address: &str) -> String {
        self.world.drafts.get(address).map(|draft| draft.part.name.first()).unwrap_or_default()
    }

    /// The server that says that it is the bastion of the network that a `vpc` block names.
    pub fn bastion_in(&self, block: &Node) -> Option<String> {
        self.world.bastions.by_network.get(&network_name(block)).cloned()
    }

    pub fn is_named_as_hop(&self, name: &str) -> bool {
        self.world.bastions.named.contains(name)
    }
}
