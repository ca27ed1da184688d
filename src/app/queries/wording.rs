//! Gives a plan's changes the words that the basket has for them.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_basket::Node;
use mudeck_engine::{Field, Kinds};
use mudeck_model::{Change, Expr, Plan, Renames, Subject, Wording, tags};
use mudeck_provider::{Catalogue, Compiled};
use serde::Deserialize;

pub(super) fn use_basket_words(catalogue: &Catalogue, compiled: &Compiled, plan: &mut Plan) {
    for step in &mut plan.steps {
        let keys = compiled.declared.get(&step.resource);
        reword(catalogue, &step.kind, keys, &mut step.changes);
    }
}

/// `keys` are the resource's, as its basket declares them.
pub(super) fn reword(
    catalogue: &Catalogue,
    kind: &str,
    keys: Option<&Node>,
    changes: &mut [Change],
) {
    let fields = catalogue.kind(kind).map_or(&[][..], |kind| kind.fields());
    for change in changes {
        let wording = match fields.iter().find(|field| field.name == change.field) {
            Some(field) => of_field(field, keys),
            None => of_identity(change),
        };
        change.wording = wording.map(Box::new);
    }
}

/// Of several keys that set a field, the one that the resource has is meant.
fn of_field(field: &Field, resource: Option<&Node>) -> Option<Wording> {
    if field.keys == field.name && field.about.is_empty() && field.spellings.is_empty() {
        return None;
    }
    let whole = || field.basket_keys().filter(|(_, inner)| inner.is_none()).map(|(key, _)| key);
    let is_given =
        |key: &&str| resource.and_then(|keys| keys.find(key)).is_some_and(Node::is_given);
    let inner = field.basket_keys().filter_map(|(key, inner)| Some((inner?.into(), key.into())));
    let spellings = field.spellings.split_whitespace().filter_map(|pair| pair.split_once('='));
    Some(Wording {
        key: whole().find(is_given).or(whole().next()).unwrap_or_default().to_owned(),
        about: field.about.to_owned(),
        inner_keys: inner.collect(),
        spellings: spellings.map(|(inner, key)| (inner.into(), key.into())).collect(),
        is_internal: field.is_internal,
    })
}

fn of_identity(change: &Change) -> Option<Wording> {
    let (about, is_internal) = match change.field.as_str() {
        "kind" => ("the kind of object", true),
        tag if change.subject == Subject::Tag && tag.ends_with(tags::PART) => {
            ("its address", false)
        }
        _ => return None,
    };
    Some(Wording { about: about.into(), is_internal, ..Wording::default() })
}

pub(super) fn output_changes(
    old: &BTreeMap<String, Expr>,
    new: &BTreeMap<String, Expr>,
    renames: &Renames,
) -> Vec<Change> {
    let renamed = |output: &Expr| Expr::deserialize(renames.json(&output.clone().into())).ok();
    let change = |name: &String| Change {
        field: name.clone(),
        from: old.get(name).and_then(renamed).as_ref().map(Expr::as_written).into(),
        to: new.get(name).map(Expr::as_written).into(),
        ..Change::default()
    };
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    names.into_iter().map(change).filter(|change| change.from != change.to).collect()
}
