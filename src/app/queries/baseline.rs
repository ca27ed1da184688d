//! What an adoption found, stored so that a later one can tell what has changed.

use std::collections::BTreeMap;

use mudeck_model::text::fingerprint;
use mudeck_model::{Action, Address, Change, Step};
use mudeck_provider::adoption::Written;
use serde_json::{Value as Json, json};

/// The resources as they may be stored and shown, for telling later what has changed.
pub fn baseline(written: &Written, files: &BTreeMap<String, Vec<u8>>) -> BTreeMap<Address, Json> {
    fn conceal(key: &str, value: &Json, files: &BTreeMap<String, Vec<u8>>) -> Json {
        match value {
            _ if ["environment_variable", "parameters", "populate"].contains(&key)
                && *value != json!([])
                && !value.is_null() =>
            {
                mudeck_model::secret::version_of(value).into()
            }
            Json::String(path) => files.get(path).map_or(value.clone(), |content| {
                format!("{path} ({})", fingerprint(content)).into()
            }),
            Json::Object(map) => {
                map.iter().map(|(key, item)| (key.clone(), conceal(key, item, files))).collect()
            }
            other => other.clone(),
        }
    }
    written
        .resources
        .iter()
        .map(|(address, keys)| (address.clone(), conceal("", keys, files)))
        .collect()
}

/// What has been added, removed and changed, as the steps of a plan.
pub fn compare(before: &BTreeMap<Address, Json>, now: &BTreeMap<Address, Json>) -> Vec<Step> {
    let step = |address: &Address| {
        let (old, new) = (before.get(address), now.get(address));
        let keys: std::collections::BTreeSet<_> = old
            .zip(new)
            .into_iter()
            .flat_map(|(old, new)| [old, new])
            .filter_map(Json::as_object)
            .flat_map(|map| map.keys())
            .collect();
        let change = |key: &String| {
            Some(Change {
                field: key.clone(),
                from: old?[key].clone(),
                to: new?[key].clone(),
                ..Change::default()
            })
            .filter(|change| change.from != change.to)
        };
        let changes: Vec<_> = keys.into_iter().filter_map(change).collect();
        let action = match (old, new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ if changes.is_empty() => return None,
            _ => Action::Update,
        };
        Some(Step {
            row: address.clone(),
            resource: address.clone(),
            action,
            changes,
            ..Step::default()
        })
    };
    before
        .keys()
        .chain(now.keys())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .filter_map(step)
        .collect()
}
