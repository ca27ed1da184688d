//! Prints what each kind declares, for the tests that hold it against the clouds' own schemas.

use mudeck_engine::{AnyKind, States, Vocabulary};
use serde_json::{Value as Json, json};

use super::output;
use super::registry::CATALOGUE;

fn declarations(kind: &dyn AnyKind) -> Json {
    let is_fixed: Json = kind.fields().iter().map(|field| (field.name, field.is_fixed)).collect();
    let keys = kind.fields().iter().flat_map(|field| field.basket_keys());
    let published = |states: &States| {
        let Vocabulary::Schema(schema) = states.vocabulary else { return None };
        let names = states.meanings.iter().flat_map(|(names, _)| names.split_whitespace());
        Some((schema, names.collect::<Json>()))
    };
    json!({
        "is_fixed": is_fixed,
        "basket_keys": keys.map(|(key, _)| key).collect::<Json>(),
        "permissions": kind.info().permissions.split_whitespace().collect::<Json>(),
        "has_states": !kind.states().is_empty(),
        "states": kind.states().iter().filter_map(published).collect::<Json>(),
    })
}

pub fn print() {
    let kinds = CATALOGUE.types().flat_map(|each| each.kinds);
    output::json(&kinds.map(|kind| (kind.info().name, declarations(*kind))).collect::<Json>());
}
