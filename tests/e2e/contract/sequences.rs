//! Seeded edits of the contract baskets, with any flags and with refused or lost calls. Whatever
//! vanishes from the emulator must be in the plan, have its flag, and not be protected.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::basket::{Basket, Edits, TypeEdits, parts_to};
use super::inventory::{Listings, ready_records};
use crate::support::*;

const STEPS: usize = 6;
const SAMPLE: u64 = 6;

#[test]
fn seeded_edits_of_real_baskets_lose_only_what_was_agreed_to() {
    let edits = Edits::read();
    let types = Vec::from_iter(&edits.types);
    let count = std::env::var("MUDECK_SEEDS").map_or(SAMPLE, |count| count.parse().unwrap());
    each_of(&Vec::from_iter(1..=count), 3, |seed| {
        // Consecutive seeds take different types, so that enough of them take every type.
        let (plural, own) = types[usize::try_from(seed * 7).unwrap() % types.len()];
        let (world, mut chance) = (World::with_a_trail(), StdRng::seed_from_u64(*seed));
        let first = Basket::deploy(&world, plural);
        let mut served = Vec::new();
        for _ in 0..STEPS {
            served.extend(ready_records(&world).into_values());
            groom_and_judge(&world, &edited(&first, own, &mut chance), &served, &mut chance);
        }
        let status = world.status();
        let unprotect = items(&status["resources"]).iter().map(|resource| {
            // One that has been replaced is shown with more words after its name.
            let name = text(&resource["name"]).split(' ').next().unwrap();
            format!(" --unprotect {}/{name}", text(&resource["type"]))
        });
        world.ok(&format!("cleanup TRIAL --yes{}", String::from_iter(unprotect)));
        world.assert_cleans_up_with_snapshots();
    });
}

fn edited(first: &Basket, edits: &TypeEdits, chance: &mut StdRng) -> Basket {
    let chosen = edits.replace.iter().chain([&edits.change]).filter(|_| chance.random_bool(0.4));
    let chosen = Vec::from_iter(chosen);
    let mut basket = chosen.iter().rev().fold(first.clone(), |basket, edit| basket.with(edit));
    let lists = basket.content.as_object_mut().unwrap().values_mut();
    for resources in lists.filter_map(Json::as_array_mut) {
        resources.retain(|_| chance.random_bool(0.85));
        for resource in resources.iter_mut().filter(|_| chance.random_bool(0.15)) {
            resource["protect"] = json!(true);
        }
    }
    basket
}

/// `served` has every record that has been ready, the latest last.
fn groom_and_judge(world: &World, basket: &Basket, served: &[Json], chance: &mut StdRng) {
    let flags = ["--prune", "--allow-replace"].into_iter().filter(|_| chance.random_bool(0.6));
    let flags = Vec::from_iter(flags).join(" ");
    let planned = basket.groom(world, &format!("{flags} --noop --json"));
    let plan: Json = serde_json::from_str(&planned.out).unwrap_or_default();
    let skip = chance.random_range(0..6);
    let faults = [
        json!({"do": "drop", "action": "write", "skip": skip}),
        json!({"do": "error", "action": "write", "skip": skip, "code": "AccessDenied"}),
    ];
    let fault = faults.choose(chance).unwrap();
    println!("groom {flags} with {fault} to {}", basket.content);
    let (before, mark) = (world.additions(), world.cloud.mark());
    world.cloud.fault(fault.clone());
    let said = basket.groom(world, &flags);
    world.cloud.mend();
    if said.status == 2 || !items(&plan["refusals"]).is_empty() {
        assert_eq!(world.cloud.writes(mark), [""; 0], "a refused groom wrote");
    }

    let (after, listings) = (world.additions(), Listings::read());
    let named = [parts_to("delete", &plan), parts_to("replace", &plan)].concat();
    for line in before.iter().filter(|line| !after.contains(line)) {
        let is_its = |record: &&Json| listings.line_of(record, &before) == Some(line);
        let Some(record) = served.iter().rfind(is_its) else { continue };
        let address = text(&record["address"]);
        assert!(named.iter().any(|part| part.starts_with(address)), "{line} is not in {plan:#}");
        assert_ne!(record["protect"], true, "{line} was protected");
        let is_undone = said.out.contains("taken back") || said.errors.contains("taken back");
        assert!(!flags.is_empty() || is_undone, "{line} was deleted with no flag");
    }
}
