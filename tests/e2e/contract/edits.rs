//! The second day of every kind: a change, a replacement that fails, the way back, and one that
//! works.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::basket::{Basket, Edit, Edits, parts_to};
use super::inventory::{Listings, is_entry, ready_records};
use super::{chosen_types, for_each_type, is_every_type, registry};
use crate::support::*;

const CONSENT: &str = "--allow-replace --prune";

/// Actions, each with a kind that it was done to.
type Tried<'a> = BTreeSet<(&'a str, String)>;

#[test]
fn every_kind_is_changed_and_replaced_and_comes_back_from_a_failed_replacement() {
    let edits = Edits::read();
    let tried = Mutex::new(Tried::new());
    for_each_type(&chosen_types(), |world, plural, _| {
        let own = edits.types.get(plural).unwrap_or_else(|| panic!("edits.yaml lacks {plural}"));
        let mut basket = Basket::deploy(world, plural);
        let mut steps = change(world, &basket, &own.change);
        basket = basket.with(&own.change);
        for edit in &own.replace {
            steps.extend(replace(world, &basket, edit));
            basket = basket.with(edit);
        }
        world.assert_cleans_up_with_snapshots();
        tried.lock().extend(steps);
    });
    if is_every_type() {
        let tried = tried.into_inner();
        let lacking = (
            neither_tried_nor_excused(&tried, "update", &edits.never_changed),
            neither_tried_nor_excused(&tried, "replace", &edits.never_replaced),
        );
        assert_eq!(lacking, Default::default(), "edits.yaml does not change, and replace, these");
    }
}

fn neither_tried_nor_excused(
    tried: &Tried,
    action: &str,
    excuses: &BTreeMap<String, String>,
) -> BTreeSet<String> {
    let kinds = registry().into_values().flatten();
    // An excuse for what was tried is out of date, and is named too.
    kinds
        .filter(|kind| tried.contains(&(action, kind.clone())) == excuses.contains_key(kind))
        .collect()
}

fn tried_by(plan: &Json, records: &BTreeMap<String, Json>) -> Tried<'static> {
    let of_action = |action: &'static str| {
        let records = parts_to(action, plan).into_iter().filter_map(|part| records.get(part));
        records.map(move |record| (action, text(&record["kind"]).to_owned()))
    };
    ["update", "replace"].into_iter().flat_map(of_action).collect()
}

fn change(world: &World, basket: &Basket, edit: &Edit) -> Tried<'static> {
    let (edited, before, mark) = (basket.with(edit), ready_records(world), world.cloud.mark());
    let plan = edited.groom(world, "--noop --json").exits(0).json();
    edited.groom(world, "").exits(0);
    world.assert_settled();

    let calls = world.cloud.calls(mark).into_iter();
    let accepted = calls.filter(|call| call["write"] == true && call["result"] == "ok");
    let sent: String = accepted.map(|call| call["params"].to_string()).collect();
    let (listings, inventory) = (Listings::read(), world.additions());
    for record in before.values().filter(|record| !is_entry(record)) {
        assert!(listings.line_of(record, &inventory).is_some(), "{} has gone", record["address"]);
    }
    for value in edit.values().filter(|value| value.is_string() || value.is_number()) {
        let value = value.as_str().map_or(value.to_string(), str::to_owned);
        // Of `HTTP:80/path` or `s3:Action`, a call may have only the end.
        let end = value.rsplit([':', '/']).find(|piece| piece.len() > 1).unwrap_or(&value);
        assert!(sent.contains(end), "{value} was not sent: {sent}");
    }
    tried_by(&plan, &before)
}

fn replace(world: &World, basket: &Basket, edit: &Edit) -> Tried<'static> {
    let edited = basket.with(edit);
    let plan = edited.groom(world, &format!("{CONSENT} --noop --json")).exits(0).json();
    let (parts, records) = (parts_to("replace", &plan), ready_records(world));
    assert!(!parts.is_empty(), "{edit:?} replaces nothing");
    if parts.iter().any(|part| records.get(*part).is_some_and(|record| !is_entry(record))) {
        let mark = world.cloud.mark();
        edited.groom(world, "--prune").exits(2).says("--allow-replace");
        assert_eq!(world.cloud.writes(mark), [""; 0]);
    }

    for part in parts_to_fail(&parts, &records) {
        fail_and_go_back(world, basket, &edited, part);
    }

    let (before, listings) = (ready_records(world), Listings::read());
    edited.groom(world, CONSENT).exits(0);
    world.assert_settled();
    listings.assert_show_every_record(world);
    let (after, inventory) = (ready_records(world), world.additions());
    for (old, new) in parts.iter().filter_map(|part| before.get(*part).zip(after.get(*part))) {
        assert_ne!(old["token"], new["token"], "{} was not replaced", old["address"]);
        let line = listings.line_of(old, &inventory);
        let is_gone = line.is_none() || line == listings.line_of(new, &inventory);
        // The final snapshot of the old database needs it.
        let is_held = old["kind"] == "aws.database_options";
        assert!(is_gone != is_held, "the old {} is still there", old["address"]);
    }
    tried_by(&plan, &records)
}

/// One part of each kind, or a seeded choice of one of those.
fn parts_to_fail<'a>(parts: &[&'a str], records: &BTreeMap<String, Json>) -> Vec<&'a str> {
    let objects = parts.iter().filter_map(|part| Some((records.get(*part)?, *part)));
    let objects = objects.filter(|(record, _)| !is_entry(record) || is_exhaustive());
    let by_kind: BTreeMap<_, _> = objects.map(|(it, part)| (text(&it["kind"]), part)).collect();
    let all = Vec::from_iter(by_kind.into_values());
    if is_exhaustive() {
        return all;
    }
    all.choose(&mut StdRng::seed_from_u64(1)).into_iter().copied().collect()
}

fn fail_and_go_back(world: &World, basket: &Basket, edited: &Basket, part: &str) {
    let (old, listings) = (ready_records(world)[part].clone(), Listings::read());
    let writes = world.journalled("writing");
    let Some(create) = writes.iter().find(|write| write["row"] == part) else { return };
    let call = text(&create["call"]);
    println!("{part} is refused its {call}");
    world.cloud.fault(refusal_of(call));
    let said = edited.groom(world, CONSENT).exits(1);
    world.cloud.mend();
    let goes_first = format!("{}{}", said.out, said.errors).contains("deleted first");
    let must_stay = !goes_first && !is_entry(&old);
    let is_there = || listings.line_of(&old, &world.additions()).is_some();
    assert!(!must_stay || is_there(), "{part} was deleted, and has no successor");

    // Other parts may have been replaced for good, and going back replaces those again.
    basket.groom(world, CONSENT).exits(0);
    world.assert_settled();
    listings.assert_show_every_record(world);
    if must_stay {
        assert!(is_there(), "going back deleted {part}");
        assert_eq!(ready_records(world)[part]["token"], old["token"], "{part} was not taken back");
    }
}

/// A journal names an AWS call as IAM does, and one of Google's by its method and its path.
fn refusal_of(call: &str) -> Json {
    let last_word = call.rsplit([':', '/', ' ']).next().unwrap();
    let (action, holding) = match call.contains(' ') {
        true => ("write".to_owned(), format!("'path': '[^']*{last_word}'")),
        false => (format!(".*:{last_word}"), String::new()),
    };
    json!({
        "do": "error",
        "action": action,
        "holding": holding,
        "code": "AccessDenied",
        "status": 403,
        "times": -1,
    })
}
