//! What a kind may know of the rest of its deploy, to say what it is billed for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use mudeck_model::{Address, Choices, KindName, Site};
use serde_json::Value as Json;

use super::Kind;

/// An object that exists, or that a plan would make.
pub(crate) struct Billable<'a> {
    pub resource: &'a Address,
    pub kind: &'a KindName,
    pub site: &'a Site,
    /// Its address stands in for an id that is not known yet.
    pub id: &'a str,
    pub settings: Cow<'a, Json>,
}

pub struct Surroundings<'a> {
    pub(crate) own: &'a Billable<'a>,
    pub(crate) siblings: &'a [&'a Billable<'a>],
    pub(crate) by_id: &'a BTreeMap<&'a str, &'a Billable<'a>>,
    pub(crate) choices: &'a Choices,
}

impl Billable<'_> {
    fn settings_as<K: Kind>(&self) -> Option<K> {
        (*self.kind == K::INFO.name).then(|| K::deserialize(&*self.settings).ok())?
    }
}

impl Surroundings<'_> {
    pub fn region(&self) -> &str {
        &self.own.site.region
    }

    /// The settings of a part of the same resource that has this kind.
    pub fn sibling<K: Kind>(&self) -> Option<K> {
        self.siblings.iter().find_map(|sibling| sibling.settings_as())
    }

    /// The settings of the deploy's object that has this id.
    pub fn with_id<K: Kind>(&self, id: &str) -> Option<K> {
        self.by_id.get(id)?.settings_as()
    }

    /// The resource's choices whose keys begin with this, each with the rest of its key.
    pub fn choices(&self, beginning: &str) -> Vec<(&str, &Json)> {
        let prefix = format!("{} {beginning}", self.own.resource);
        let from_there = self.choices.range(prefix.clone()..);
        from_there.map_while(|(key, choice)| Some((key.strip_prefix(&prefix)?, choice))).collect()
    }
}
