//! What every kind of cloud object in the registry must do. `tests/contract` has a basket for each
//! type, and `drift.yaml` there says how to spoil each kind and how to see that it is spoilt.

mod basket;
mod edits;
mod errors;
mod inventory;
mod renames;
mod sequences;
mod states;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::support::*;

const DEPLOY: &str = "--id TRIAL --yes";

fn is_real() -> bool {
    std::env::var_os("MUDECK_CONTRACT_ACCOUNT").is_some()
}

/// Each type's key, and its kinds. Google's are as `google/buckets`, and are tried only on the
/// fake.
fn registry() -> BTreeMap<String, Vec<String>> {
    let schema = Operator::new().ok("schema").json();
    let types = schema["properties"].as_object().unwrap().iter();
    let clouds = &[("", "x-mudeck-kinds"), ("google/", "x-mudeck-google-kinds")]
        [..if is_real() { 1 } else { 2 }];
    let each_cloud = types.flat_map(|each| clouds.iter().map(move |cloud| (each, cloud)));
    each_cloud
        .filter_map(|((plural, each), (folder, field))| {
            Some((
                format!("{folder}{plural}"),
                serde_json::from_value(each.get(field)?.clone()).unwrap(),
            ))
        })
        .collect()
}

fn is_every_type() -> bool {
    std::env::var_os("MUDECK_CONTRACT_TYPE").is_none() && !is_real()
}

/// A type's basket, written for the shell.
fn basket_of(plural: &str) -> String {
    format!("\"$PROJECT/tests/contract/{plural}.yaml\"")
}

/// A type's key, and its kinds.
type Type = (String, Vec<String>);

/// The types that `MUDECK_CONTRACT_TYPE` names, or else all of them.
fn chosen_types() -> Vec<Type> {
    registry().into_iter().filter(|(plural, _)| is_chosen(plural)).collect()
}

/// The test is given a world, the type's key and its kinds.
fn for_each_type(types: &[Type], test: impl Fn(&World, &str, &[String]) + Sync) {
    each_of(types, if is_real() { 1 } else { 3 }, |(plural, kinds)| {
        let world = if is_real() { World::at_scale(1, 1.0) } else { World::with_a_trail() };
        if read(&format!("tests/contract/{plural}.yaml")).contains("us-west-2") {
            world.cloud.prepare("us-west-2");
        }
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| test(&world, plural, kinds))) {
            if is_real() {
                // What is left would be billed.
                world.cloud.set(json!({"first_writes": ""}));
                println!("{}", world.run("cleanup TRIAL --yes --skipsnapshots").out);
            }
            resume_unwind(panic);
        }
    });
}

fn drift_and_repair(world: &World, kind: &str, drift: &Json) {
    let own: Vec<_> = world
        .journalled("record")
        .into_iter()
        .filter(|record| {
            record["kind"] == kind
                && (record["site"]["region"] == "us-east-1" || kind.starts_with("google."))
        })
        .collect();
    let first = own.iter().map(|record| text(&record["address"])).min();
    let Some(record) = own.iter().rfind(|record| record["address"].as_str() == first).cloned()
    else {
        return;
    };
    let drift = filled(drift, &record);
    let look = || {
        world
            .cloud
            .try_ask(text(&drift["look"][0]), drift["look"][1].clone())
            .to_string()
            .contains(text(&drift["for"]))
    };
    let sound = look();
    world.cloud.ask(text(&drift["spoil"][0]), drift["spoil"][1].clone());
    assert!(eventually(|| look() != sound), "{kind} was not spoilt");
    let earlier = world.journalled("writing").len();
    assert!(
        eventually(|| world.run("groom TRIAL --noop --exit-code").status != 0),
        "the drift of {kind} was not seen"
    );
    let has_drifted = || world.ok("status TRIAL --live --json").json()["health"]["drifted"] != 0;
    assert!(eventually(has_drifted), "`status --live` did not see the drift of {kind}");
    world.ok("groom TRIAL --yes");
    assert_eq!(look(), sound, "{kind} was not repaired");
    let rows: BTreeSet<_> = world.journalled("writing")[earlier..]
        .iter()
        .map(|write| text(&write["row"]).to_owned())
        .collect();
    assert_eq!(rows, [text(&record["address"]).to_owned()].into(), "only the drift is repaired");
}

#[test]
fn every_kind_is_created_left_alone_repaired_deleted_and_deleted_again() {
    let drifts: Json = serde_yaml::from_str(&read("tests/contract/drift.yaml")).unwrap();
    for_each_type(&chosen_types(), |world, plural, kinds| {
        let basket = &basket_of(plural);
        let injected =
            if is_real() { Vec::new() } else { errors::inject_each_passing_one(world, plural) };
        world.ok(&format!("deploy {basket} {DEPLOY}"));
        errors::assert_met(world, &injected);
        inventory::Listings::read().assert_show_every_record(world);
        world.assert_settled();
        world.assert_has_no_drift();
        if !is_real() {
            inventory::assert_found_by_id_alone(world, plural);
        }
        for kind in kinds {
            let drift = drifts.get(kind).unwrap_or_else(|| panic!("drift.yaml lacks {kind}"));
            if !drift.is_string() {
                drift_and_repair(world, kind, drift);
            }
        }
        world.assert_cleans_up_with_snapshots();
        let mark = world.cloud.mark();
        world.ok("cleanup TRIAL --yes");
        assert_eq!(world.cloud.writes(mark), [""; 0]);

        let records = world.journalled("record");
        assert_eq!(
            kinds.iter().find(|kind| !records.iter().any(|record| record["kind"] == **kind)),
            None,
            "its basket makes none"
        );
        world.assert_policy_allows_every_call(basket);
    });
}

fn survives_first_writes_being(fault: &str, types: &[Type], is_unusual: bool) {
    for_each_type(types, |world, plural, _| {
        if is_unusual && !is_real() {
            world.cloud.set(json!({"is_unusual": true}));
        }
        let basket = basket_of(plural);
        world.cloud.set(json!({"first_writes": fault}));
        world.ok(&format!("deploy {basket} {DEPLOY}"));
        world.assert_settled();
        let census = world.census();
        world.assert_cleans_up_with_snapshots();
        world.cloud.set(json!({"first_writes": ""}));
        world.ok(&format!("deploy {basket} {DEPLOY}"));
        assert_eq!(census, world.census(), "there was a duplicate");
        world.assert_cleans_up_with_snapshots();
    });
}

#[test]
fn every_kind_survives_the_loss_of_each_reply_in_an_unusual_account() {
    let types = if is_every_type() { sample(chosen_types(), 5) } else { chosen_types() };
    survives_first_writes_being("drop", &types, true);
}

#[test]
fn every_kind_survives_each_create_and_delete_arriving_twice() {
    let types = if is_every_type() { sample(chosen_types(), 3) } else { chosen_types() };
    survives_first_writes_being("late", &types, false);
}
