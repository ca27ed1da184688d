//! `cloud_id`: which resources are objects that exist, and what each keeps from its adoption.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_basket::{Node, Span, Value, find_braces};
use mudeck_model::{Address, Site};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::pass::Pass;
use crate::ResourceType;

const KEY: &str = "cloud_id";
const PROTECT: &str = "protect";

/// A resource that says which object it is.
#[derive(Clone)]
pub struct CloudId {
    pub resource: Address,
    pub of_type: &'static ResourceType,
    pub site: Site,
    pub id: String,
    pub span: Span,
    /// What the basket writes of it, and of each implicit resource that it makes.
    pub written: BTreeMap<Address, WrittenKeys>,
}

/// The keys that a basket gives a resource, at any depth. A default is not among them.
#[derive(Clone, Default)]
pub struct WrittenKeys(BTreeSet<String>);

impl WrittenKeys {
    pub(super) fn of(pass: &Pass, address: &Address) -> Self {
        let mut keys = Self::default();
        let Some(resource) = pass.resources.get(address) else { return keys };
        // A default has the span of its map, and what mudeck adds has that of a resource's name.
        let makers = std::iter::successors(Some(resource), |it| {
            it.implied_by.as_ref().and_then(|maker| pass.resources.get(maker))
        });
        let made_up = makers.flat_map(|it| [it.checked.span, it.checked.get("name").span]);
        keys.gather(&resource.checked, &Vec::from_iter(made_up));
        keys
    }

    fn gather(&mut self, node: &Node, made_up: &[Span]) {
        node.items().iter().for_each(|item| self.gather(item, made_up));
        for entry in node.entries() {
            let is_default = entry.node.span == node.span && entry.key_span == node.span;
            if !is_default && !made_up.contains(&entry.node.span) {
                self.0.insert(entry.key.to_string());
                self.gather(&entry.node, made_up);
            }
        }
    }

    /// `key` is as a kind's field names it, such as `triggers.name`.
    pub fn has(&self, key: &str) -> bool {
        key.split('.').all(|word| self.0.contains(word))
    }
}

/// What a resource keeps of the object that its `cloud_id` named, with the key or without it. It is
/// stored among the choices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Adopted {
    /// Its name in the cloud, from which those of its other parts are made.
    pub name: String,
    /// Until the basket writes `protect`.
    pub is_protected: bool,
    /// The object's values for its type's `Adopter::layout_keys`, until the basket writes its own.
    pub layout: BTreeMap<String, Json>,
}

impl Adopted {
    pub fn key(resource: &Address) -> String {
        format!("{resource} as found")
    }
}

impl Pass<'_> {
    /// A resource's keys, with what it keeps from its adoption where it has none of its own.
    pub(super) fn with_adopted_keys(&mut self, written: &Node, of_type: &ResourceType) -> Node {
        let mut keys = written.clone();
        let Some((name, span)) = written.find("name").and_then(|it| Some((it.as_text()?, it.span)))
        else {
            return keys;
        };
        let key = Adopted::key(&Address::new(of_type.singular, name));
        let stored = self.input.earlier_choices.get(&key).or(self.input.choices.get(&key));
        let Some(mut adopted) = stored.and_then(|it| Adopted::deserialize(it).ok()) else {
            return keys;
        };
        let is_written = |key: &str| {
            let mut entries = written.entries().iter();
            entries.any(|entry| entry.key.replace('-', "_") == key && entry.node.is_given())
        };
        for group in of_type.adopter.layout_keys() {
            if group.iter().any(|key| is_written(key)) {
                adopted.layout.retain(|key, _| !group.contains(&key.as_str()));
            }
        }
        adopted.layout.iter().for_each(|(key, it)| keys.set(key, Node::from_json(it, span)));
        adopted.is_protected &= !is_written(PROTECT);
        if adopted.is_protected {
            keys.set(PROTECT, Node::new(Value::Bool(true), span));
        }
        self.choices.insert(key, json!(adopted));
        keys
    }

    pub(super) fn adopted_name(&self, resource: &Address) -> Option<&str> {
        self.choices.get(&Adopted::key(resource))?["name"].as_str().filter(|it| !it.is_empty())
    }
}

/// Every resource must have been added.
pub fn cloud_ids(pass: &mut Pass) -> Vec<CloudId> {
    let (mut all, mut seen) = (BTreeMap::<Address, CloudId>::new(), BTreeMap::new());
    for (address, resource) in &pass.resources {
        let (node, of_type) = (resource.spec.get(KEY), resource.entry.definition);
        let Some(id) = node.as_text() else { continue };
        let mut site = resource.site.clone();
        if of_type.adopter.is_global() {
            site.region.clear();
        }
        let complaint = if !find_braces(id).is_empty() {
            format!("`{KEY}` names what exists already, so it cannot refer to an output")
        } else if let Some(other) = seen.insert((of_type.singular, site, id), address) {
            format!("{other} has this `{KEY}` too, and an object can be only one resource")
        } else {
            let (site, id, span) = (resource.site.clone(), id.to_owned(), node.span);
            let (resource, written) = (address.clone(), BTreeMap::new());
            all.insert(address.clone(), CloudId { resource, of_type, site, id, span, written });
            continue;
        };
        pass.basket.diagnostics.error(node.span, complaint);
    }
    for address in pass.resources.keys() {
        let makers =
            std::iter::successors(Some(address), |it| pass.resources.get(*it)?.implied_by.as_ref());
        if let Some(named) = makers.last().and_then(|declared| all.get_mut(declared)) {
            named.written.insert(address.clone(), WrittenKeys::of(pass, address));
        }
    }
    all.into_values().collect()
}
