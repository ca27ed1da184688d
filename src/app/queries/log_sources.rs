//! Which logs a resource has.

use std::collections::BTreeSet;

use mudeck_engine::Kind;
use mudeck_model::{Address, Site};
use mudeck_provider::logs::LogStyle;
use mudeck_provider::remote::{Member, Play};

use crate::status::Resource;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The log that the resource's type offers, by the cloud's name for it.
    Cloud(LogStyle, String),
    /// What the groomer printed for a server.
    Grooming,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub resource: Address,
    pub site: Site,
    pub origin: Origin,
}

impl Source {
    pub fn of(resource: Resource) -> Option<Self> {
        let (record, logs) = (resource.main_record()?, resource.of_type()?.logs?);
        let origin = Origin::Cloud(logs.style(), logs.locate(record)?.to_owned());
        Some(Self { resource: resource.address.clone(), site: record.site.clone(), origin })
    }

    /// The log of one of the resource's members: a part of its own, or else a machine's, which its
    /// type reads by the member's id.
    pub fn of_member(resource: Resource, id: &str) -> Option<Self> {
        let (whole, of_type) = (Self::of(resource)?, resource.of_type()?);
        let logs = of_type.logs?;
        let origin = match logs.locate_within(resource.main_record()?, id) {
            Some(name) => Origin::Cloud(logs.style(), name),
            None if of_type.has_members => Origin::Cloud(LogStyle::Platform, id.to_owned()),
            None => return None,
        };
        Some(Self { origin, ..whole })
    }

    pub fn grooming(resource: Resource) -> Option<Self> {
        let is_groomed = resource.rows().any(|row| row.step.kind == <Play>::INFO.name);
        let (resource, site) = (resource.address.clone(), Site::default());
        is_groomed.then_some(Self { resource, site, origin: Origin::Grooming })
    }

    /// The more useful first.
    pub fn all_of(resource: Resource) -> impl Iterator<Item = Self> {
        Self::grooming(resource).into_iter().chain(Self::of(resource))
    }

    /// A resource's logs, or else that of the member which is written as `ID` or `RESOURCE/ID`.
    pub fn named(resource: Resource, selector: &str) -> Vec<Self> {
        if resource.address.matches(selector) {
            return Self::all_of(resource).collect();
        }
        let id = Member::selected(
            resource.address,
            resource.row_keys().filter_map(Member::id_in),
            selector,
        );
        id.and_then(|id| Self::of_member(resource, id)).into_iter().collect()
    }

    /// Whether it has one, without building anything.
    pub fn exists_for(resource: Resource) -> bool {
        let logs = resource.of_type().and_then(|of_type| of_type.logs);
        logs.zip(resource.main_record()).is_some_and(|(logs, record)| logs.locate(record).is_some())
    }

    /// Every application log of a deploy, once each.
    pub fn applications<'a>(resources: impl Iterator<Item = Resource<'a>>) -> Vec<Self> {
        let is_application =
            |it: &Self| matches!(it.origin, Origin::Cloud(LogStyle::Application, _));
        Self::distinct(resources.filter_map(Self::of).filter(is_application))
    }

    /// Two resources may offer one log.
    fn identity(&self) -> (String, Site) {
        let name = match &self.origin {
            Origin::Cloud(_, name) => name.as_str(),
            Origin::Grooming => &self.resource,
        };
        (name.to_owned(), self.site.clone())
    }

    pub fn is_same_log(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    pub fn distinct(sources: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut seen = BTreeSet::new();
        sources.into_iter().filter(|source| seen.insert(source.identity())).collect()
    }
}
