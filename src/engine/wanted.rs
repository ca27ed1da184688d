//! A part's settings, with their references looked up as far as they can be.

use std::collections::BTreeMap;
use std::sync::Arc;

use mudeck_model::expr::{self, Lookup, Missing, Resolved};
use mudeck_model::{Accounts, Part, Record, Site};
use serde_json::{Map, Value as Json};

use crate::fault::Result;
use crate::identity::{Key, Place};
use crate::kind::AnyKind;

/// One wanted setting.
pub enum Setting<'a> {
    Known(&'a Json),
    /// It waits for another part. The value is only for display, and for the pure functions of a
    /// kind, which need its shape.
    Unknown(&'a Json),
}

pub struct Wanted<'a> {
    pub kind: &'static dyn AnyKind,
    pub part: &'a Part,
    accounts: Arc<Accounts>,
    /// Normalised, with secrets marked.
    settings: Json,
    /// The fields that are not known yet, each with the first output that it lacks.
    unknown: BTreeMap<String, Missing>,
}

/// A part's fields, each resolved by itself.
pub struct Fields(Vec<(String, Resolved)>);

impl Fields {
    pub fn resolve(part: &Part, lookup: &Lookup) -> Self {
        let fields = part.want.as_object().into_iter().flatten();
        Self(fields.map(|(name, value)| (name.clone(), expr::resolve(value, lookup))).collect())
    }
}

impl<'a> Wanted<'a> {
    pub fn new(
        kind: &'static dyn AnyKind,
        part: &'a Part,
        fields: Fields,
        accounts: Arc<Accounts>,
    ) -> Result<Self> {
        let (mut settings, mut unknown) = (Map::new(), BTreeMap::new());
        for (name, resolved) in fields.0 {
            let value = match resolved {
                Resolved::Known(value) => value,
                Resolved::Unknown { shown, missing } => {
                    unknown.extend(missing.into_iter().next().map(|first| (name.clone(), first)));
                    shown
                }
            };
            settings.insert(name, value);
        }
        Ok(Self { kind, part, accounts, settings: kind.normalise(&settings.into())?, unknown })
    }

    /// Where an object of this kind is, if it was made at this site.
    pub fn place(&self, site: &Site) -> Place {
        Place::of(self.kind.info(), site, &self.accounts)
    }

    /// The key of the object that it asks for, as far as that is known.
    pub fn key(&self) -> Option<Key> {
        if !self.kind.info().is_tagged() && self.has_unknown_fixed_field() {
            return None;
        }
        let Part { site, name, .. } = self.part;
        Key::new(self.kind, site, &self.accounts, &name.first(), &self.settings)
    }

    /// An output that it needs and that is not known, if there is one.
    pub fn missing(&self) -> Option<&Missing> {
        self.unknown.values().next()
    }

    pub fn settings(&self) -> impl Iterator<Item = (&str, Setting<'_>)> {
        self.settings.as_object().into_iter().flatten().map(|(name, value)| {
            let is_known = !self.unknown.contains_key(name);
            (name.as_str(), if is_known { Setting::Known(value) } else { Setting::Unknown(value) })
        })
    }

    /// All the settings, with words in place of what is not known. A run has none of those.
    pub fn shown(&self) -> &Json {
        &self.settings
    }

    /// Whether a field that only a new object can change is not known yet.
    pub fn has_unknown_fixed_field(&self) -> bool {
        let mut fields = self.kind.fields().iter();
        fields.any(|field| field.is_fixed && self.unknown.contains_key(field.name))
    }

    /// Settings that a kind can be given: what is not known has its recorded or default value.
    pub fn known_or_recorded(&self, record: Option<&Record>) -> Result<Json> {
        if self.unknown.is_empty() {
            return Ok(self.settings.clone());
        }
        let mut settings = self.settings.as_object().cloned().unwrap_or_default();
        for name in self.unknown.keys() {
            match record.and_then(|record| record.want.get(name)) {
                Some(recorded) => settings.insert(name.clone(), recorded.clone()),
                None => settings.remove(name),
            };
        }
        self.kind.normalise(&settings.into())
    }

    /// Whether an output only repeats the recorded value of a field that is not known yet, and so
    /// is not known either.
    pub fn is_stale_output(&self, record: &Record, value: &str) -> bool {
        self.unknown.keys().any(|name| record.want[name] == value)
    }
}
