//! New addresses for objects that stay as they are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Address, Approval, Choices, Ledger, Record};

/// The choice that lists the names that a resource has had. Its cloud names come from the first.
const NAMES: &str = " names";

/// The new address of each old one. A resource takes its parts with it, unless they are listed too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Renames(pub BTreeMap<Address, Address>);

impl Renames {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(old, new)| (new.clone(), old.clone())).collect())
    }

    pub fn address(&self, old: &Address) -> Address {
        match (self.0.get(old), self.0.get(&old.resource()).zip(old.label())) {
            (Some(new), _) => new.clone(),
            (None, Some((resource, label))) => resource.child(label),
            (None, None) => old.clone(),
        }
    }

    fn text(&self, text: &str) -> String {
        self.address(&Address::from_stored(text)).to_string()
    }

    /// The same value, with each text that is an old address replaced.
    pub fn json(&self, value: &Json) -> Json {
        match value {
            Json::String(text) => self.text(text).into(),
            Json::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Json::Object(fields) => {
                fields.iter().map(|(key, item)| (key.clone(), self.json(item))).collect()
            }
            other => other.clone(),
        }
    }

    pub fn record(&self, record: &Record) -> Record {
        Record {
            address: self.address(&record.address),
            resource: self.address(&record.resource),
            after: record.after.iter().map(|address| self.address(address)).collect(),
            ..record.clone()
        }
    }

    /// The same choices under their new keys. Each renamed resource remembers its old name.
    pub fn choices(&self, choices: &Choices) -> Choices {
        let key = |old: &str| Vec::from_iter(old.split(' ').map(|word| self.text(word))).join(" ");
        let mut renamed: Choices =
            choices.iter().map(|(old, choice)| (key(old), self.json(choice))).collect();
        for (old, new) in self.0.iter().filter(|(old, _)| old.label().is_none()) {
            let mut names = former_names(choices, old);
            if !names.iter().any(|name| name == old.name()) {
                names.push(old.name().to_owned());
            }
            renamed.insert(names_key(new), names.into());
        }
        renamed
    }

    /// Changes what an approval hands on to the next.
    pub fn carry(&self, approval: &mut Approval) {
        approval.choices = self.choices(&approval.choices);
        if !approval.earlier_choices.is_empty() {
            approval.earlier_choices = self.choices(&approval.earlier_choices);
        }
        let reliances = approval.relies_on.iter_mut().chain(&mut approval.relied_on);
        for resource in reliances.map(|each| &mut each.resource).chain(&mut approval.protected) {
            *resource = self.address(resource);
        }
    }
}

pub fn names_key(resource: &Address) -> String {
    format!("{resource}{NAMES}")
}

/// Empty if it has never been renamed.
pub fn former_names(choices: &Choices, resource: &Address) -> Vec<String> {
    let stored = choices.get(&names_key(resource));
    stored.and_then(|names| Vec::deserialize(names).ok()).unwrap_or_default()
}

/// Each address that a resource has had, with the one that it has now.
pub fn former_addresses(choices: &Choices) -> Renames {
    let renamed = choices.keys().filter_map(|key| key.strip_suffix(NAMES));
    let mut former = Renames::default();
    for resource in renamed.filter(|key| !key.contains(' ')).map(Address::from_stored) {
        for name in former_names(choices, &resource) {
            former.0.insert(Address::new(resource.type_name(), &name), resource.clone());
        }
    }
    former
}

impl Ledger {
    /// The address now of the resource that another deploy knows by this one.
    pub fn present_address(&self, resource: &Address) -> Address {
        if self.current(resource).is_some() {
            return resource.clone();
        }
        former_addresses(&self.run.approval.choices).address(resource)
    }
}
