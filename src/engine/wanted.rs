//! A part's settings, with their references looked up as far as they can be.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use mudeck_model::expr::{self, Lookup, Missing, Resolved};
use mudeck_model::{Accounts, Part, Record, Site, Tags};
use serde_json::{Map, Value as Json};

use crate::fault::Result;
use crate::identity::{Key, Place};
use crate::kind::{AnyKind, Observed};

/// One wanted setting.
pub enum Setting<'a> {
    Known(&'a Json),
    /// It waits for another part. The value is only for display, and for the pure functions of a
    /// kind, which need its shape.
    Unknown(&'a Json),
}

#[derive(Clone)]
pub struct Wanted<'a> {
    pub kind: &'static dyn AnyKind,
    pub part: &'a Part,
    accounts: Arc<Accounts>,
    /// Normalised, with secrets marked.
    settings: Json,
    /// The part's tags, with those that refer to outputs.
    pub tags: Tags,
    /// The fields that are not known yet, each with the first output that it lacks.
    unknown: BTreeMap<String, Missing>,
}

/// What a change to a tag is called, in place of a field's name.
pub fn tag_field(key: &str) -> String {
    format!("tag {key}")
}

/// A part's fields, and its tags that refer to outputs, each resolved by itself.
pub struct Fields {
    settings: Vec<(String, Resolved)>,
    tags: Vec<(String, Resolved)>,
}

impl Fields {
    pub fn resolve(part: &Part, lookup: &Lookup) -> Self {
        let resolved = |name: &String, value: &Json| (name.clone(), expr::resolve(value, lookup));
        let (fields, tags) =
            (part.want.as_object().into_iter().flatten(), part.referring_tags.iter());
        Self {
            settings: fields.map(|(name, value)| resolved(name, value)).collect(),
            tags: tags.map(|(key, value)| resolved(key, &value.clone().into())).collect(),
        }
    }
}

impl<'a> Wanted<'a> {
    pub fn new(
        kind: &'static dyn AnyKind,
        part: &'a Part,
        fields: Fields,
        accounts: Arc<Accounts>,
    ) -> Result<Self> {
        let (mut settings, mut tags, mut unknown) =
            (Map::new(), part.tags.clone(), BTreeMap::new());
        let mut value_of = |name: String, resolved| match resolved {
            Resolved::Known(value) => value,
            Resolved::Unknown { shown, missing } => {
                unknown.extend(missing.into_iter().next().map(|first| (name, first)));
                shown
            }
        };
        for (name, resolved) in fields.settings {
            settings.insert(name.clone(), value_of(name, resolved));
        }
        for (key, resolved) in fields.tags {
            let value = value_of(tag_field(&key), resolved);
            tags.insert(key, value.as_str().unwrap_or_default().to_owned());
        }
        let settings = kind.normalise(&settings.into())?;
        Ok(Self { kind, part, accounts, settings, tags, unknown })
    }

    /// The settings that the basket leaves to others, if the record's object is past its creation.
    pub fn ignored(&self, record: &Record) -> &'a [String] {
        if record.was_ready() && record.kind == self.part.kind { &self.part.ignored } else { &[] }
    }

    /// What is wanted of one object: each ignored setting as it is, so that no update changes it.
    pub fn of_object(&self, record: &Record, object: &Observed) -> Cow<'_, Self> {
        let mut wanted = Cow::Borrowed(self);
        for pointer in self.ignored(record) {
            let field = pointer.split('/').nth(1).unwrap_or_default();
            let seen = object.spec.pointer(pointer).cloned().unwrap_or_default();
            let is_fixed = self.kind.fields().iter().any(|it| it.name == field && it.is_fixed);
            let recorded = record.want.pointer(pointer).filter(|_| is_fixed && seen.is_null());
            let Self { settings, unknown, .. } = wanted.to_mut();
            if let Some(setting) = settings.pointer_mut(pointer) {
                *setting = recorded.cloned().unwrap_or(seen);
            }
            unknown.remove(&pointer[1..]);
        }
        wanted
    }

    pub fn is_unknown(&self, field: &str) -> bool {
        self.unknown.contains_key(field)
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
