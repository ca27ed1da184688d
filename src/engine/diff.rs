//! What differs between a part and its object. Plans and runs share this, and it calls nothing.

use serde_json::Value as Json;

use super::fault::Result;
use super::kind::{Effect, Kind, Seen, Traits};
use crate::model::{Caution, Change, Part, Record, Tags, tags};
use crate::text::fingerprint;

#[derive(Debug, Default)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub cautions: Vec<Caution>,
    pub changes_settings: bool,
    pub set_tags: Tags,
    pub unset_tags: Vec<String>,
}

impl Diff {
    pub fn of(
        kind: &dyn Kind,
        part: &Part,
        want: &Json,
        record: &Record,
        seen: &Seen,
    ) -> Result<Self> {
        let traits = kind.traits();
        let mut diff = Self::default();
        let mut replaced_for = |field: &str, from: &str, to: &str| {
            if from != to {
                diff.changes.push(Change {
                    field: field.into(),
                    from: from.into(),
                    to: to.into(),
                    replaces: true,
                    removes: false,
                });
            }
        };
        replaced_for("name", &record.asked_name, &part.name.first());
        replaced_for("region", &record.site.region, &part.site.region);
        replaced_for("project", &record.site.project, &part.site.project);
        // A wanted null leaves the field to the cloud.
        for (field, to) in want.as_object().into_iter().flatten().filter(|(_, to)| !to.is_null()) {
            let is_fixed = traits.fixed.contains(&field.as_str());
            let from = match &seen.spec[field] {
                Json::Null if is_fixed => record.want[field].clone(),
                observed => conceal(traits, field, observed),
            };
            let to = conceal(traits, field, to);
            if from == to {
                continue;
            }
            let effect =
                if is_fixed { Effect::Replace } else { kind.effect(field, &seen.spec, want)? };
            let replaces = matches!(effect, Effect::Replace);
            if let Effect::Careful(cautions) = effect {
                diff.cautions.extend(cautions);
            }
            diff.changes.push(Change { field: field.clone(), from, to, replaces, removes: false });
            diff.changes_settings = true;
        }
        diff.cautions.dedup();
        if traits.is_tagged() {
            diff.compare_tags(&tags_for(part, &record.token, &record.name), record, seen);
        }
        Ok(diff)
    }

    /// Tags that others added are theirs to keep.
    fn compare_tags(&mut self, wanted: &Tags, record: &Record, seen: &Seen) {
        let dropped = record
            .tags
            .keys()
            .filter(|key| !wanted.contains_key(*key) && seen.tags.contains_key(*key));
        self.unset_tags = dropped.cloned().collect();
        let differing = wanted.iter().filter(|(key, value)| seen.tags.get(*key) != Some(value));
        self.set_tags = differing.map(|(key, value)| (key.clone(), value.clone())).collect();
        for key in self.set_tags.keys().chain(&self.unset_tags) {
            let (from, to) = (seen.tag(key).into(), wanted.get(key).map(String::as_str).into());
            self.changes.push(Change {
                field: format!("tag {key}"),
                from,
                to,
                replaces: false,
                removes: false,
            });
        }
    }

    pub fn replaces(&self) -> bool {
        self.changes.iter().any(|change| change.replaces)
    }

    pub fn changes_tags(&self) -> bool {
        !self.set_tags.is_empty() || !self.unset_tags.is_empty()
    }

    pub fn fields(&self) -> String {
        let mut fields: Vec<_> = self
            .changes
            .iter()
            .map(|change| if change.field.starts_with("tag ") { "tags" } else { &change.field })
            .collect();
        fields.dedup();
        fields.join(", ")
    }
}

/// The part's tags, and those that belong to one object.
pub fn tags_for(part: &Part, token: &str, name: &str) -> Tags {
    let mut all = part.tags.clone();
    all.insert(tags::PART.into(), tags::portable(&part.address));
    all.insert(tags::TOKEN.into(), token.into());
    if !name.is_empty() {
        all.entry(tags::NAME.into()).or_insert_with(|| tags::portable(name));
    }
    all
}

fn conceal(traits: &Traits, field: &str, value: &Json) -> Json {
    match value.as_str() {
        _ if traits.sealed.contains(&field) && !value.is_null() => "(secret)".into(),
        Some("") => value.clone(),
        _ if value.is_null() || !traits.secret.contains(&field) => value.clone(),
        _ => format!("(hidden {})", fingerprint(value.to_string())).into(),
    }
}

/// Settings as they may be shown and journalled.
pub fn concealed(traits: &Traits, spec: &Json) -> Json {
    spec.as_object()
        .into_iter()
        .flatten()
        .map(|(field, value)| (field.clone(), conceal(traits, field, value)))
        .collect()
}
