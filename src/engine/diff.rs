//! What differs between a part and its object. It calls nothing.

use mudeck_model::secret::{concealed, holds_secret};
use mudeck_model::{Caution, CautionKind, Change, Record, Subject, Tags, tags};
use serde_json::{Value as Json, json};

use crate::fault::Result;
use crate::kind::{Effect, Observed};
use crate::records::tags_for;
use crate::wanted::{Setting, Wanted, tag_field};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub cautions: Vec<Caution>,
    pub changes_settings: bool,
    pub set_tags: Tags,
    pub unset_tags: Vec<String>,
}

pub fn is_blank(value: &Json) -> bool {
    value.is_null() || *value == "" || *value == json!([]) || *value == json!({})
}

impl Diff {
    pub fn of(record: &Record, observed: &Observed, wanted: &Wanted) -> Result<Self> {
        let (mut diff, part) = (Self::default(), wanted.part);
        if record.kind != part.kind {
            diff.compare_identity("kind", &record.kind, &part.kind);
            return Ok(diff);
        }
        let (info, name) = (wanted.kind.info(), part.name.first());
        if info.folded(&record.asked_name) != info.folded(&name) {
            diff.compare_identity("name", &record.asked_name, &name);
        }
        let (old, new) = (wanted.place(&record.site), wanted.place(&part.site));
        let account = if part.site.project.is_empty() { "account" } else { "project" };
        diff.compare_identity("region", &old.region, &new.region);
        diff.compare_identity(account, &old.account, &new.account);
        diff.compare_settings(record, observed, &wanted.of_object(record, observed))?;
        if wanted.kind.info().is_tagged() {
            diff.compare_tags(record, observed, wanted);
        }
        Ok(diff)
    }

    fn compare_identity(&mut self, field: &str, from: &str, to: &str) {
        if from != to {
            let (field, from, to) = (field.into(), from.into(), to.into());
            self.changes.push(Change { field, from, to, replaces: true, ..Change::default() });
        }
    }

    fn compare_settings(
        &mut self,
        record: &Record,
        observed: &Observed,
        wanted: &Wanted,
    ) -> Result<()> {
        let fields = wanted.kind.fields();
        for (field, setting) in wanted.settings() {
            let (value, is_unknown) = match setting {
                Setting::Known(value) => (value, false),
                Setting::Unknown(shown) => (shown, true),
            };
            if is_unknown && fields.iter().any(|each| each.name == field && each.is_unobserved) {
                continue;
            }
            let is_fixed = fields.iter().any(|each| each.name == field && each.is_fixed);
            let from = match concealed(&observed.spec[field]) {
                Json::Null if is_fixed => record.want[field].clone(),
                seen => seen,
            };
            // A wanted null leaves the field to the cloud.
            let to = concealed(value);
            if to.is_null() || from == to && !is_unknown {
                continue;
            }
            let effect = wanted.kind.effect(field, &observed.spec, wanted.shown())?;
            self.changes.push(Change {
                field: field.into(),
                from,
                to,
                replaces: effect == Effect::Replace,
                removes: false,
                subject: if holds_secret(value) { Subject::Secret } else { Subject::Setting },
                is_unknown,
                ..Change::default()
            });
            if let Effect::Careful(cautions) = effect {
                self.cautions.extend(cautions);
            }
            self.changes_settings = true;
        }
        self.cautions.dedup();
        Ok(())
    }

    /// Tags that others added are theirs to keep.
    fn compare_tags(&mut self, record: &Record, observed: &Observed, of_part: &Wanted) {
        let wanted = tags_for(of_part, &record.token, &record.name);
        let ignores_tags = of_part.part.ignores_tags && record.was_ready();
        let is_held = |key: &&String| !ignores_tags || key.starts_with(tags::RESERVED_PREFIX);
        let is_dropped = |key: &&String| !wanted.contains_key(*key) && observed.tag(key).is_some();
        self.unset_tags = record.tags.keys().filter(is_held).filter(is_dropped).cloned().collect();
        let differs =
            |(key, value): &(&String, &String)| is_held(key) && observed.tag(key) != Some(value);
        let differing = wanted.iter().filter(differs);
        self.set_tags = differing.map(|(key, value)| (key.clone(), value.clone())).collect();
        for key in self.set_tags.keys().chain(&self.unset_tags) {
            self.changes.push(Change {
                field: tag_field(key),
                is_unknown: of_part.is_unknown(&tag_field(key)),
                from: observed.tag(key).into(),
                to: wanted.get(key).map(String::as_str).into(),
                subject: Subject::Tag,
                ..Change::default()
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn replaces(&self) -> bool {
        self.changes.iter().any(|change| change.replaces)
    }

    pub fn warns_of(&self, kind: CautionKind) -> bool {
        self.cautions.iter().any(|caution| caution.kind == kind)
    }

    pub fn changes_tags(&self) -> bool {
        !self.set_tags.is_empty() || !self.unset_tags.is_empty()
    }

    /// What differs, for a message.
    pub fn fields(&self) -> String {
        let names = self.changes.iter().map(|change| match change.subject {
            Subject::Tag => "tags",
            Subject::Setting | Subject::Secret => &change.field,
        });
        let mut names: Vec<_> = names.collect();
        names.dedup();
        names.join(", ")
    }
}
