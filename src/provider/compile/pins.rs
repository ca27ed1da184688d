//! Keeps an adopted resource as it was found, wherever its basket would make it otherwise, until
//! the basket says something new about that.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_engine::{Field, Kinds};
use mudeck_model::text::fingerprint;
use mudeck_model::{Address, Choices, Part, Renames, expr, tags};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::adopting::WrittenKeys;
use super::pass::Pass;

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
    /// Its digests were made by `Pins::digest`. Those of format 1 were not.
    pub has_stable_digests: bool,
    /// They keep only what the basket does not write, so each ends once it writes a key for that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub yields_to_keys: bool,
    /// JSON pointers to the settings that are left as they are, with no value stored.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ignored: BTreeSet<String>,
}

impl Pins {
    pub fn key(address: &Address) -> String {
        format!("{}{KEY_INFIX}{address}", address.resource())
    }

    /// It ignores blank fields, so that it stays the same when a release adds a field to a kind.
    pub fn digest(want: &Json) -> String {
        fingerprint(without_blanks(want).to_string())
    }

    /// Whether these choices hold pins of format 1. The next compile takes those to be true of its
    /// basket, so it should be given the basket that they were stored with.
    pub fn need_migration(choices: &Choices) -> bool {
        let stored = choices.iter().filter(|(key, _)| key.contains(KEY_INFIX));
        let mut all = stored.filter_map(|(_, pins)| Self::deserialize(pins).ok());
        all.any(|pins| !pins.has_stable_digests)
    }

    /// A rename changes the addresses that a setting refers to, and nothing that it asks for.
    fn renamed(mut self, want: &Json, back: &Renames) -> Self {
        let follow = |asked: &mut String, value: &Json| {
            if *asked == Self::digest(&back.json(value)) {
                *asked = Self::digest(value);
            }
        };
        if !back.is_empty() {
            self.absent_as.iter_mut().for_each(|asked| follow(asked, want));
            self.fields.iter_mut().for_each(|(field, (asked, _))| follow(asked, &want[field]));
        }
        self
    }

    /// Without those that the basket now has a key for, even if it only writes the default.
    fn yielded(mut self, pass: &Pass, part: &Part) -> Self {
        if !self.yields_to_keys {
            return self;
        }
        if !self.fields.is_empty() || !self.ignored.is_empty() {
            let written = WrittenKeys::of(pass, &part.resource);
            let is_written = |name: &str, inside: Option<&str>| {
                let mut keys = field_of(pass, part, name).into_iter().flat_map(Field::basket_keys);
                keys.any(|(key, own)| {
                    own.zip(inside).is_none_or(|(a, b)| a == b) && written.has(key)
                })
            };
            self.fields.retain(|name, _| !is_written(name, None));
            self.ignored.retain(|pointer| {
                let mut names = pointer.split('/').skip(1);
                !is_written(names.next().unwrap_or_default(), names.next())
            });
        }
        let resource = pass.resources.get(&part.address);
        let mut own_tags = resource.into_iter().flat_map(|it| it.spec.list("tags"));
        self.name_tag.take_if(|_| own_tags.any(|tag| tag.text("key") == tags::NAME));
        self
    }

    fn migrated(mut self, want: &Json) -> Self {
        if !std::mem::replace(&mut self.has_stable_digests, true) {
            self.absent_as = self.absent_as.map(|_| Self::digest(want));
            for (field, (asked, _)) in &mut self.fields {
                *asked = Self::digest(&want[field]);
            }
        }
        self
    }
}

const KEY_INFIX: &str = " adopted ";

fn field_of(pass: &Pass, part: &Part, name: &str) -> Option<&'static Field> {
    pass.catalogue.kind(&part.kind)?.fields().iter().find(|field| field.name == name)
}

fn without_blanks(value: &Json) -> Json {
    let is_blank = |value: &Json| {
        [Json::Null, json!(""), json!(false), json!(0), json!([]), json!({})].contains(value)
    };
    match value {
        Json::Object(fields) => fields
            .iter()
            .map(|(key, item)| (key.clone(), without_blanks(item)))
            .filter(|(_, item)| !is_blank(item))
            .collect(),
        Json::Array(items) => items.iter().map(without_blanks).collect(),
        other => other.clone(),
    }
}

/// What a part needs that its pins do not replace.
fn unpinned_sources(part: &Part, pins: Option<&Pins>) -> Vec<Address> {
    let fields = part
        .want
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| !pins.is_some_and(|pins| pins.fields.contains_key(*field)));
    fields.flat_map(|(_, value)| expr::sources(value)).collect()
}

pub fn apply(pass: &mut Pass) {
    let choices = &pass.input.choices;
    if !choices.keys().any(|key| key.contains(KEY_INFIX)) {
        return;
    }
    let back = pass.input.renames.reversed();
    let parts = || pass.drafts.values().map(|draft| &draft.part);
    let stored = parts().filter_map(|part| {
        let key = Pins::key(&part.address);
        // A change that was never seen through may have ended some, and going back needs them.
        let pins = pass.input.earlier_choices.get(&key).or(choices.get(&key))?;
        let pins = Pins::deserialize(pins).ok()?.migrated(&part.want).renamed(&part.want, &back);
        Some((part.address.clone(), pins.yielded(pass, part)))
    });
    let mut all: BTreeMap<_, _> = stored.collect();
    let mut revived = BTreeSet::<Address>::new();
    // A part that is wanted after all brings back what it needs, and ends the pins that stood in
    // for it.
    let mut known = None;
    while known.replace(revived.len()) != Some(revived.len()) {
        for part in parts() {
            if let Some(pins) = all.get_mut(&part.address) {
                let is_revived = |address: &Address| revived.contains(address);
                // That another resource needs a part is no reason to replace this one.
                let is_firm = |name: &str| {
                    pins.yields_to_keys && field_of(pass, part, name).is_some_and(|it| it.is_fixed)
                };
                pins.fields.retain(|field, (asked, _)| {
                    is_firm(field)
                        || Pins::digest(&part.want[field]) == *asked
                            && !expr::sources(&part.want[field]).iter().any(is_revived)
                });
                let is_wanted =
                    is_revived(&part.address) || part.parent.as_ref().is_some_and(is_revived);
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
                |address: &Address| all.get(address).is_some_and(|pins| pins.absent_as.is_some());
            if !is_absent(&part.address) {
                revived.extend(
                    unpinned_sources(part, all.get(&part.address)).into_iter().filter(is_absent),
                );
            }
        }
    }
    pass.drafts.retain(|address, _| all.get(address).is_none_or(|pins| pins.absent_as.is_none()));
    for (address, pins) in all {
        if let Some(part) = pass.drafts.get_mut(&address).map(|draft| &mut draft.part) {
            pins.fields.iter().for_each(|(field, (_, found))| part.want[field] = found.clone());
            part.ignored.extend(pins.ignored.iter().cloned());
            if let Some(name) = &pins.name {
                part.name.stem = name.strip_suffix(&part.name.suffix).unwrap_or(name).to_owned();
            }
            part.tags.extend(pins.name_tag.clone().map(|name| (tags::NAME.to_owned(), name)));
        }
        pass.choices.insert(Pins::key(&address), json!(pins));
    }
}
