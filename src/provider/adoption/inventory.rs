//! All that a scan found.

use std::collections::HashMap;

use serde_json::Value as Json;

use crate::engine::{Seen, Traits};
use crate::model::{Site, tags};
use crate::providers::compile::ResourceType;

#[derive(Clone)]
pub struct Object {
    /// Its place in the inventory.
    pub place: usize,
    pub parent: Option<usize>,
    pub of_type: &'static ResourceType,
    pub kind: &'static Traits,
    pub site: Site,
    pub name: String,
    pub seen: Seen,
    pub is_resource: bool,
    pub extra: Json,
    pub notes: Vec<String>,
}

impl std::ops::Index<&str> for Object {
    type Output = Json;

    fn index(&self, field: &str) -> &Json {
        &self.seen.spec[field]
    }
}

impl Object {
    pub fn id(&self) -> &str {
        &self.seen.id
    }

    pub fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    pub fn is(&self, kind: &Traits) -> bool {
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
        let outputs = [
            "arn",
            "stream_arn",
            "url",
            "endpoint",
            "private_ip",
            "_interface",
            "_link",
            "_address",
            "email",
        ]
        .map(|name| self.seen.get(name));
        std::iter::once(self.id())
            .chain(outputs)
            .filter(|word| !word.is_empty() && self.kind.is_tagged())
    }
}

#[derive(Default)]
pub struct Inventory {
    pub objects: Vec<Object>,
    /// What could not be listed or read, and why.
    pub gaps: Vec<String>,
    by_handle: HashMap<String, Vec<usize>>,
    children: HashMap<usize, Vec<usize>>,
}

impl Inventory {
    pub fn add(&mut self, mut object: Object, parent: Option<usize>) -> usize {
        let place = self.objects.len();
        (object.place, object.parent) = (place, parent);
        object
            .handles()
            .for_each(|word| self.by_handle.entry(word.to_owned()).or_default().push(place));
        parent.into_iter().for_each(|parent| self.children.entry(parent).or_default().push(place));
        self.objects.push(object);
        place
    }

    /// Whatever has this id, ARN or address, the nearest to `from` first.
    pub fn called(&self, handle: &str, from: &Object) -> Vec<&Object> {
        let mut found: Vec<_> = self
            .by_handle
            .get(handle)
            .into_iter()
            .flatten()
            .map(|place| &self.objects[*place])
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
    pub fn beside(&self, object: &Object, address: &str) -> Option<&Object> {
        let is_it = |other: &&Object| {
            other.seen.tag(tags::PART) == Some(address)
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
            .get(&parent.place)
            .into_iter()
            .flatten()
            .map(|place| &self.objects[*place]);
        children.filter(move |object| object.kind.name == kind)
    }
}

impl std::fmt::Debug for Inventory {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} objects", self.objects.len())
    }
}
