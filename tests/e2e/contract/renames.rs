//! Every resource of every type can be renamed, and renamed back, with no object made or lost.

use std::collections::BTreeSet;

use super::basket::{Basket, parts_to};
use super::inventory::Listings;
use super::{chosen_types, for_each_type, is_every_type, sample};
use crate::support::*;

/// The keys under which a contract basket names one of its resources.
const REFERRING: [&str; 6] =
    ["name", "vpc", "topic", "resource", "attachable_policies", "loadbalancers"];

fn new_name(old: &str) -> String {
    format!("new{old}")
}

fn follow(value: &mut Json, key: &str, names: &BTreeSet<String>) {
    match value {
        Json::String(name) if REFERRING.contains(&key) && names.contains(name) => {
            *name = new_name(name);
        }
        Json::String(text) if text.starts_with("{{") => *text = text.replace('/', "/new"),
        Json::Array(items) => items.iter_mut().for_each(|item| follow(item, key, names)),
        Json::Object(map) => map.iter_mut().for_each(|(key, item)| follow(item, key, names)),
        _ => {}
    }
}

/// A zone's name is its domain, so it stays.
fn resources(basket: &mut Basket) -> impl Iterator<Item = &mut Json> {
    let lists = basket.content.as_object_mut().unwrap().iter_mut();
    let lists = lists.filter(|(key, _)| !["dnszones", "admins", "parameters"].contains(&&***key));
    let listed = lists.filter_map(|(_, list)| list.as_array_mut()).flatten();
    listed.filter(|resource| resource["name"].is_string())
}

fn all_renamed(mut basket: Basket) -> Basket {
    let names = resources(&mut basket).map(|it| text(&it["name"]).to_owned()).collect();
    for resource in resources(&mut basket) {
        resource["renamed_from"] = resource["name"].clone();
    }
    follow(&mut basket.content, "", &names);
    basket
}

#[test]
fn every_type_is_renamed_and_renamed_back_with_nothing_made_or_lost() {
    let types = if is_every_type() { sample(chosen_types(), 4) } else { chosen_types() };
    for_each_type(&types, |world, plural, _| {
        let original = Basket::deploy(world, plural);
        let (renamed, before) = (all_renamed(original.clone()), world.additions());
        for basket in [&renamed, &original, &renamed] {
            let plan = basket.groom(world, "--noop --json").exits(0).json();
            for action in ["create", "replace", "delete", "leave"] {
                assert_eq!(parts_to(action, &plan), [""; 0], "{action}");
            }
            assert_eq!(items(&plan["renames"]).is_empty(), original.content == renamed.content);
            basket.groom(world, "").exits(0);
            assert_eq!(world.additions(), before);
            Listings::read().assert_show_every_record(world);
            world.assert_settled();
        }
        world.assert_cleans_up_with_snapshots();
    });
}
