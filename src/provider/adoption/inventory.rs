//! All that a scan found.

use std::collections::BTreeMap;

use mudeck_engine::{Kind, KindInfo, Observed};
use mudeck_model::{Address, Site, secret, tags};
use serde_json::Value as Json;

use crate::{Catalogue, ResourceType};

#[derive(Clone)]
pub struct Object {
    /// Its index in the inventory.
    pub index: usize,
    pub parent: Option<usize>,
    pub of_type: &'static ResourceType,
    pub kind: &'static KindInfo,
    pub site: Site,
    pub name: String,
    pub seen: Observed,
    pub is_resource: bool,
    pub extra: Json,
    pub notes: Vec<String>,
}

impl std::ops::Index<&str> for Object {
    type Output = Json;

    fn index(&self, field: &str) -> &Json {
        secret::unmarked(&self.seen.spec[field])
    }
}

impl Object {
    pub fn id(&self) -> &str {
        &self.seen.id
    }

    pub fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    /// Its settings, if it is of this kind.
    pub fn settings<K: Kind>(&self) -> Option<K> {
        self.is(K::INFO).then(|| K::deserialize(&self.seen.spec).ok())?
    }

    pub fn is(&self, kind: &KindInfo) -> bool {
        self.kind.name == kind.name
    }

    /// What people call it.
    pub fn label(&self) -> &str {
        [self.name.as_str(), self.seen.tag(tags::NAME).unwrap_or_default()]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or(self.id())
    }

    /// The words by which another object's settings could refer to it.
    pub fn handles(&self) -> impl Iterator<Item = &str> {
        let declared = self.kind.outputs.iter().filter(|output| output.is_handle);
        let outputs = declared.filter_map(|output| self.seen.outputs.by_name(output.name));
        std::iter::once(self.id())
            .chain(outputs)
            .filter(|word| !word.is_empty() && self.kind.is_tagged())
    }
}

/// Something that could not be listed or read.
#[derive(Clone)]
pub struct Gap {
    pub of_type: &'static ResourceType,
    pub site: Site,
    /// A whole listing failed, and not just the read of one listed object.
    pub is_listing: bool,
    pub message: String,
}

pub struct Inventory {
    pub catalogue: &'static Catalogue,
    pub objects: Vec<Object>,
    pub gaps: Vec<Gap>,
    by_handle: BTreeMap<String, Vec<usize>>,
    children: BTreeMap<usize, Vec<usize>>,
}

impl Inventory {
    pub fn new(catalogue: &'static Catalogue) -> Self {
        let (objects, gaps, by_handle, children) = Default::default();
        Self { catalogue, objects, gaps, by_handle, children }
    }

    pub fn gaps_in_words(&self) -> Vec<String> {
        self.gaps.iter().map(|gap| gap.message.clone()).collect()
    }

    /// Whether a stack, a cluster or the like made the object, and gave it its own tags.
    pub fn is_offspring(&self, object: &Object) -> bool {
        let (catalogue, cloud) = (self.catalogue, &object.site.cloud);
        let address = Address::from_stored(object.seen.tag(tags::PART).unwrap_or_default());
        let maker = catalogue.find_in(cloud, address.type_name()).map(|entry| entry.definition);
        let managed = catalogue.cloud_or_default(cloud).managed_tags();
        maker.is_some_and(|maker| maker.passes_tags_on && !std::ptr::eq(maker, object.of_type))
            || managed.iter().any(|key| object.seen.tags.contains_key(*key))
    }

    pub fn add(&mut self, mut object: Object, parent: Option<usize>) -> usize {
        let index = self.objects.len();
        (object.index, object.parent) = (index, parent);
        object
            .handles()
            .for_each(|word| self.by_handle.entry(word.to_owned()).or_default().push(index));
        parent.into_iter().for_each(|parent| self.children.entry(parent).or_default().push(index));
        self.objects.push(object);
        index
    }

    /// Whatever has this handle, the nearest to `from` first.
    pub fn called(&self, handle: &str, from: &Object) -> Vec<&Object> {
        let mut found: Vec<_> = self
            .by_handle
            .get(handle)
            .into_iter()
            .flatten()
            .map(|index| &self.objects[*index])
            .collect();
        found.sort_by_key(|object| object.site != from.site);
        found
    }

    /// `kind` is a kind's name.
    pub fn find(&self, kind: &str, handle: &str, from: &Object) -> Option<&Object> {
        self.called(handle, from).into_iter().find(|object| object.kind.name == kind)
    }

    pub fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Object> {
        self.objects.iter().filter(move |object| object.kind.name == kind)
    }

    /// Those of a kind whose field holds this text.
    pub fn having<'a>(
        &'a self,
        kind: &'a str,
        field: &'a str,
        value: &'a str,
    ) -> impl Iterator<Item = &'a Object> {
        self.all(kind).filter(move |object| object[field] == value)
    }

    /// What the same deploy has at an address.
    pub fn beside(&self, object: &Object, address: &Address) -> Option<&Object> {
        let is_it = |other: &&Object| {
            other.seen.tag(tags::PART) == Some(address.as_str())
                && other.seen.tag(tags::DEPLOY) == object.seen.tag(tags::DEPLOY)
        };
        self.objects.iter().find(is_it)
    }

    pub fn inside<'a>(
        &'a self,
        parent: &Object,
        kind: &'a str,
    ) -> impl Iterator<Item = &'a Object> + use<'a> {
        let children = self
            .children
            .get(&parent.index)
            .into_iter()
            .flatten()
            .map(|index| &self.objects[*index]);
        children.filter(move |object| object.kind.name == kind)
    }
}

impl std::fmt::Debug for Inventory {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} objects", self.objects.len())
    }
}
