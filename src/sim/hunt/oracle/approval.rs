//! What an operator agreed to: a command line, and the plan that it showed.

use serde_json::Value as Json;
use tokio::time::Instant;

use crate::cloud::{Object, Place};
use crate::hunt::basket::{Basket, Resource};
use crate::hunt::operator::Line;

pub struct Approval {
    /// It counts all the approvals of a sequence.
    pub number: usize,
    pub line: Line,
    pub plan: Json,
    pub planned_at: Instant,
    /// The basket being applied, which for a cleanup is the stored one.
    pub basket: Basket,
    /// The one that was stored before.
    pub stored: Basket,
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn warns(step: &Json, kind: &str, words: &str) -> bool {
    let says = |caution: &Json| caution["text"].as_str().is_some_and(|text| text.contains(words));
    items(&step["cautions"]).iter().any(|caution| caution["kind"] == kind && says(caution))
}

/// Where a resource's object belongs.
pub fn place_of(resource: &Resource) -> Place {
    let region = resource.get("region").as_str().unwrap_or(Place::HOME_REGION);
    Place::new(resource.get("credentials").as_str(), region).for_kind(resource.of_type)
}

/// The resource that an object's tag names. Only a name that the cloud keeps may differ in case.
pub fn resource_in<'a>(basket: &'a Basket, object: &Object) -> Option<&'a Resource> {
    let (part, is_bare) = (super::tag(object, "MU-PART"), !object.id.starts_with("TRIAL-"));
    let is_it = |resource: &&Resource| {
        let keeps_name =
            is_bare == resource.has("scrub_mu_isms") && (!is_bare || object.kind == "role");
        let keeps_kind = resource.has("classic") == (object.kind == "classic");
        // After `renamed_from`, its name in the cloud is an older one.
        let is_moved = object.id == object.name
            && object.id.to_lowercase().ends_with(&resource.name.to_lowercase())
            && keeps_name
            && keeps_kind
            && object.place == place_of(resource);
        is_moved && resource.address().eq_ignore_ascii_case(part)
    };
    basket
        .resources
        .iter()
        .find(|resource| resource.address() == part)
        .or(basket.resources.iter().find(is_it))
}

impl Approval {
    pub fn is_cleanup(&self) -> bool {
        self.line.verb() == "cleanup"
    }

    pub fn steps(&self) -> &[Json] {
        items(&self.plan["steps"])
    }

    /// The steps that delete an object of this id or name.
    pub fn deletions_of<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a Json> {
        let is_duplicate = move |change: &Json| items(&change["from"]).contains(&word.into());
        self.steps().iter().filter(move |step| {
            step["action"] == "delete" && step["name"] == word
                || items(&step["changes"]).iter().any(is_duplicate)
        })
    }

    /// An object that is deleted, with the address that the plan gives it. After a change of case
    /// its tag may have another.
    pub fn as_addressed(&self, object: &Object) -> Object {
        let (tagged, mut addressed) = (super::tag(object, "MU-PART"), object.clone());
        let planned: Vec<_> =
            self.deletions_of(&object.id).filter_map(|step| step["resource"].as_str()).collect();
        let respelt = planned.iter().find(|resource| resource.eq_ignore_ascii_case(tagged));
        if let Some(resource) = respelt.filter(|_| !planned.contains(&tagged)) {
            addressed.tags.insert("MU-PART".into(), (*resource).to_owned());
        }
        addressed
    }

    /// The step that changes an object in place.
    pub fn change_of(&self, object: &Object) -> Option<&Json> {
        let part = super::tag(object, "MU-PART");
        let is_it =
            |step: &&Json| step["part"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(part));
        let steps = self.steps().iter();
        let steps = steps.filter(|step| step["action"] != "delete" && step["action"] != "leave");
        steps.filter(is_it).min_by_key(|step| step["part"] != part)
    }

    /// Whether a flag names the object's resource, or the object itself.
    pub fn names(&self, flag: &str, object: &Object) -> bool {
        let resource = super::resource_of(object);
        // Its tag may still have the address from before a change of case.
        let may_have_moved = flag != "--keep";
        let is_it = |word: &String| {
            *word == resource
                || *word == object.id
                || resource.ends_with(&format!("/{word}"))
                || may_have_moved && word.eq_ignore_ascii_case(&resource)
        };
        self.line.values(flag).iter().any(is_it)
    }

    /// Rule 4: the union of both baskets and the tag.
    pub fn protects(&self, object: &Object) -> bool {
        let by_basket = |basket| resource_in(basket, object).is_some_and(|it| it.has("protect"));
        let is_protected = by_basket(&self.basket)
            || by_basket(&self.stored)
            || object.tags.contains_key("MU-PROTECT");
        is_protected && !self.names("--unprotect", object)
    }
}
