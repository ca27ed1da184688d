//! What one home folder has been told. It is backed up, restored and exported with that folder.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::approval::Approval;
use super::renames::renames_in;
use crate::cloud::{Object, Place};
use crate::hunt::basket::Basket;
use crate::hunt::operator::Line;

#[derive(Clone, Default)]
pub struct Memory {
    /// The baskets of each deploy, in order.
    revisions: BTreeMap<String, Vec<Basket>>,
    approvals: BTreeMap<String, Rc<Approval>>,
    /// The serials of the objects that were made or adopted from here.
    made: BTreeSet<u32>,
    served: BTreeSet<u32>,
    /// By deploy, where anything has been made.
    places: BTreeSet<(String, Place)>,
    /// By deploy, the owner's id that its objects were made with.
    owners: BTreeMap<String, String>,
    /// By serial, the address of each object that has been renamed from here.
    pub(super) addresses: BTreeMap<u32, String>,
    /// The cloud has been changed since, from a home folder that this one knows nothing of.
    pub is_out_of_date: bool,
    /// The numbers of the imports that led to this folder, in order.
    pub imports: Vec<u32>,
    /// The deploys whose objects `--skipcloud` has forgotten.
    forgetful: BTreeSet<String>,
}

impl Memory {
    pub fn out_of_date(self) -> Self {
        Self { is_out_of_date: true, ..self }
    }

    pub fn imported(self, number: u32, is_stale: bool) -> Self {
        let imports = [&self.imports[..], &[number]].concat();
        Self { imports, is_out_of_date: self.is_out_of_date || is_stale, ..self }
    }

    /// What an export of one deploy carries.
    pub fn only_of(&self, deploy: &str) -> Self {
        let mut memory = self.clone();
        memory.revisions.retain(|other, _| other == deploy);
        memory.approvals.retain(|other, _| other == deploy);
        memory.owners.retain(|other, _| other == deploy);
        memory
    }

    pub(super) fn approve(
        &mut self,
        number: usize,
        line: &Line,
        edited: &Basket,
        plan: Json,
        planned_at: Instant,
    ) {
        let revisions = self.revisions.entry(line.deploy().to_owned()).or_default();
        let mut stored = revisions.last().cloned().unwrap_or_default();
        let earlier = line.values("--revision").first().and_then(|it| it.parse::<usize>().ok());
        let basket = match earlier.and_then(|number| revisions.get(number - 1)) {
            Some(earlier) => earlier.clone(),
            None if line.verb() == "deploy" || line.has("--basket") => edited.clone(),
            None => stored.clone(),
        };
        for resource in &mut stored.resources {
            let renamed = renames_in(&plan).find(|(old, _)| *old == resource.address());
            if let Some((_, name)) = renamed.and_then(|(_, new)| new.split_once('/')) {
                name.clone_into(&mut resource.name);
            }
        }
        if ["deploy", "groom"].contains(&line.verb()) {
            revisions.push(basket.clone());
        }
        if line.has("--skipcloud") {
            self.forgetful.insert(line.deploy().to_owned());
        }
        let approval = Approval { number, line: line.clone(), plan, planned_at, basket, stored };
        self.approvals.insert(line.deploy().to_owned(), Rc::new(approval));
    }

    pub(super) fn last_approval(&self, deploy: &str) -> Option<Rc<Approval>> {
        self.approvals.get(deploy).cloned()
    }

    pub(super) fn note_made(&mut self, object: &Object) {
        self.made.insert(object.serial);
        let [deploy, owner] =
            ["MU-ID", "MU-MASTER-ID"].map(|key| super::tag(object, key).to_owned());
        self.owners.insert(deploy, owner);
        self.places.insert((super::tag(object, "MU-ID").to_owned(), object.place.clone()));
    }

    pub(super) fn note_served(&mut self, object: &Object) {
        self.served.insert(object.serial);
    }

    pub(super) fn knows(&self, object: &Object) -> bool {
        self.made.contains(&object.serial)
    }

    /// Two owners may each have a deploy of one id.
    pub(super) fn is_another_owners(&self, object: &Object) -> bool {
        let owner = self.owners.get(super::tag(object, "MU-ID"));
        owner.is_some_and(|owner| owner != super::tag(object, "MU-MASTER-ID"))
    }

    pub(super) fn has_seen_serve(&self, serial: u32) -> bool {
        self.served.contains(&serial)
    }

    /// Whether the deploy's records still tell what its objects are and use.
    pub fn is_true_of(&self, deploy: &str) -> bool {
        !self.is_out_of_date
            && !self.forgetful.contains(deploy)
            && self.approvals.contains_key(deploy)
    }

    /// Whether a sweep from here covers the place. With no basket, it covers the caller's account.
    pub(super) fn sweeps(&self, deploy: &str, place: &Place) -> bool {
        let has_basket = self.revisions.get(deploy).is_some_and(|all| !all.is_empty());
        self.places.contains(&(deploy.to_owned(), place.clone()))
            || !has_basket && place.account == "1"
    }
}
