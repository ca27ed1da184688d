//! When two records, or a record and a part, stand for the same object; and who uses an object.

use mudeck_model::outputs::NAME;
use mudeck_model::secret::concealed;
use mudeck_model::{Accounts, Record, Site};
use serde_json::Value as Json;

use crate::kind::{AnyKind, KindInfo, Ownership};

/// Where an object is, whichever credentials reach it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub cloud: String,
    /// Or its project.
    pub account: String,
    /// Empty for a global kind.
    pub region: String,
}

impl Place {
    pub fn of(info: &KindInfo, site: &Site, accounts: &Accounts) -> Self {
        let region = if info.is_global { String::new() } else { site.region.clone() };
        Self { cloud: site.cloud.clone(), account: site.account(accounts).to_owned(), region }
    }
}

/// What two parts have in common if the cloud cannot give each an object of its own. A kind whose
/// ids the cloud makes up has none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    kind: &'static str,
    place: Place,
    /// An object's name, or an entry's fixed fields.
    within_place: String,
}

impl Key {
    pub fn new(
        kind: &dyn AnyKind,
        site: &Site,
        accounts: &Accounts,
        name: &str,
        settings: &Json,
    ) -> Option<Self> {
        let info = kind.info();
        let within_place = match info.ownership {
            Ownership::Tagged | Ownership::Ensured => return None,
            Ownership::Named => info.folded(name),
            Ownership::Entry => {
                let fixed = kind.fields().iter().filter(|field| field.is_fixed);
                fixed.map(|field| format!("{} ", concealed(&settings[field.name]))).collect()
            }
        };
        let place = Place::of(info, site, accounts);
        (!within_place.is_empty()).then_some(Self { kind: info.name, place, within_place })
    }

    pub fn of(kind: &dyn AnyKind, record: &Record, accounts: &Accounts) -> Option<Self> {
        Self::new(kind, &record.site, accounts, &record.name, &record.want)
    }
}

/// The words by which a basket can refer to an object from outside its deploy.
pub fn handles<'a>(info: &KindInfo, record: &'a Record) -> Vec<&'a str> {
    let declared = info.outputs.iter().filter(|output| output.is_handle);
    let outputs = declared.filter_map(|output| record.outputs.by_name(output.name));
    record.id().into_iter().chain(outputs).collect()
}

/// Whether a record was last given settings that refer to this object of the same deploy.
pub fn refers_to(user: &Record, info: &KindInfo, used: &Record) -> bool {
    let mut words = handles(info, used).into_iter().chain(used.outputs.text(NAME));
    user.after.contains(&used.address) && words.any(|word| mentions(&user.want, word))
}

/// Whether any text in the settings holds this id or name, and not as part of a longer one.
pub fn mentions(settings: &Json, word: &str) -> bool {
    let continues = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    match settings {
        Json::String(text) => text.match_indices(word).any(|(start, _)| {
            !text[..start].ends_with(continues)
                && !text[start + word.len()..].starts_with(continues)
        }),
        Json::Array(items) => items.iter().any(|item| mentions(item, word)),
        Json::Object(fields) => fields.values().any(|item| mentions(item, word)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_not_mentioned_by_that_of_its_successor() {
        assert!(mentions(&json!({"deep": ["shelf:TOP/*"]}), "TOP"));
        assert!(!mentions(&json!({"deep": ["shelf:TOP-ab12/*", "STOP"]}), "TOP"));
    }
}
