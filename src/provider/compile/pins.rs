//! Keeps an adopted resource as it was found, wherever its basket would make it otherwise, until the
//! basket says something new about that.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::world::World;
use crate::model::{Part, reference, tags};
use crate::text::fingerprint;

/// How one part differs from what the basket would make. It is stored among the choices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pins {
    pub name: Option<String>,
    pub name_tag: Option<String>,
    /// It was not there, and is not made while its settings have this digest.
    pub absent_as: Option<String>,
    /// By field: the digest of what the basket asked for, and what the object had.
    pub fields: BTreeMap<String, (String, Json)>,
}

impl Pins {
    pub fn key(address: &str) -> String {
        format!(
            "{} adopted {address}",
            address.splitn(3, '/').take(2).collect::<Vec<_>>().join("/")
        )
    }

    pub fn digest(want: &Json) -> String {
        fingerprint(want.to_string())
    }
}

/// What a part needs that its pins do not replace.
fn unpinned_sources<'a>(part: &'a Part, pins: Option<&Pins>) -> Vec<&'a str> {
    let fields = part
        .want
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| !pins.is_some_and(|pins| pins.fields.contains_key(*field)));
    fields.flat_map(|(_, value)| reference::sources(value)).collect()
}

pub fn apply(world: &mut World) {
    let choices = &world.setting.choices;
    if !choices.keys().any(|key| key.contains(" adopted ")) {
        return;
    }
    let parts = || world.drafts.values().map(|draft| &draft.part);
    let stored = parts().filter_map(|part| {
        Some((
            part.address.clone(),
            Pins::deserialize(choices.get(&Pins::key(&part.address))?).ok()?,
        ))
    });
    let mut all: HashMap<_, _> = stored.collect();
    let mut revived = HashSet::<String>::new();
    // A part that is wanted after all brings back what it needs, and ends the pins that stood in for it.
    let mut known = None;
    while known.replace(revived.len()) != Some(revived.len()) {
        for part in parts() {
            if let Some(pins) = all.get_mut(&part.address) {
                let is_revived = |address: &str| revived.contains(address);
                pins.fields.retain(|field, (asked, _)| {
                    Pins::digest(&part.want[field]) == *asked
                        && !reference::sources(&part.want[field]).into_iter().any(is_revived)
                });
                let is_wanted =
                    is_revived(&part.address) || part.parent.as_deref().is_some_and(is_revived);
                if pins
                    .absent_as
                    .take_if(|asked| is_wanted || Pins::digest(&part.want) != *asked)
                    .is_some()
                {
                    revived.insert(part.address.clone());
                    known = None;
                }
            }
            let is_absent =
                |address: &str| all.get(address).is_some_and(|pins| pins.absent_as.is_some());
            if !is_absent(&part.address) {
                revived.extend(
                    unpinned_sources(part, all.get(&part.address))
                        .into_iter()
                        .filter(|source| is_absent(source))
                        .map(str::to_owned),
                );
            }
        }
    }
    world.drafts.retain(|address, _| all.get(address).is_none_or(|pins| pins.absent_as.is_none()));
    for (address, pins) in all {
        if let Some(part) = world.drafts.get_mut(&address).map(|draft| &mut draft.part) {
            pins.fields.iter().for_each(|(field, (_, found))| part.want[field] = found.clone());
            if let Some(name) = &pins.name {
                part.name.stem = name.strip_suffix(&part.name.suffix).unwrap_or(name).to_owned();
            }
            part.tags.extend(pins.name_tag.clone().map(|name| (tags::NAME.to_owned(), name)));
        }
        world.choices.insert(Pins::key(&address), json!(pins));
    }
}
