//! A rename takes effect when its plan is approved, and the tags follow later or never. So the
//! rules judge an object under the address that the home folder in use has for it.

use serde_json::Value as Json;

use super::approval::items;
use super::{Oracle, resource_of, tag};
use crate::cloud::Object;

/// The old and the new address of each resource that a plan renames.
pub(super) fn renames_in(plan: &Json) -> impl Iterator<Item = (&str, &str)> {
    items(&plan["renames"]).iter().filter_map(|it| it["from"].as_str().zip(it["to"].as_str()))
}

impl Oracle {
    pub(super) fn as_known(&self, object: &Object) -> Object {
        let before_any = || {
            let first = self.first_addresses.get(&object.serial);
            first.filter(|_| self.memory.knows(object))
        };
        let mut known = object.clone();
        if let Some(address) = self.memory.addresses.get(&object.serial).or_else(before_any) {
            let part = tag(object, "MU-PART").replacen(&resource_of(object), address, 1);
            known.tags.entry("MU-PART".into()).and_modify(|tagged| *tagged = part);
        }
        known
    }

    /// Catches up with a change of home folder, and then with the renames of a plan.
    pub(super) fn follow_renames(&mut self, deploy: &str, plan: &Json) {
        for serial in Vec::from_iter(self.objects.keys().copied()) {
            let tagged = self.objects[&serial].tagged.clone();
            let address = resource_of(&self.as_known(&tagged));
            // Its tag may still have the address from before a change of case.
            let is_shown_under = |resource: &str| {
                let mut steps = items(&plan["steps"]).iter();
                steps.any(|step| step["resource"] == resource && step["name"] == tagged.id)
            };
            let renamed = renames_in(plan).find(|(old, new)| {
                *old == address
                    || old.eq_ignore_ascii_case(&address)
                        && is_shown_under(new)
                        && !is_shown_under(&address)
            });
            if let Some((_, new)) = renamed.filter(|_| tag(&tagged, "MU-ID") == deploy) {
                self.first_addresses.entry(serial).or_insert(address);
                self.memory.addresses.insert(serial, new.to_owned());
            }
            let object = self.as_known(&tagged);
            self.objects.entry(serial).and_modify(|known| known.object = object);
        }
    }
}
