//! Gives each of the clouds' errors that may pass: once, and for ever.

use std::collections::BTreeMap;

use super::{DEPLOY, basket_of, sample};
use crate::support::*;

/// A fault for the strict layer, with the type whose basket meets it.
fn passing_errors() -> Vec<(String, Json)> {
    let places: BTreeMap<String, (String, String)> =
        serde_yaml::from_str(&read("tests/contract/errors.yaml")).unwrap();
    let mut errors = Vec::new();
    for (service, (plural, action)) in places {
        let rows: Vec<Json> =
            serde_yaml::from_str(&read(&format!("tests/clouds/errors/{service}.yaml"))).unwrap();
        // One that only says that an id is not known yet is given by the layer's own lag.
        let passes = |row: &&Json| {
            ["throttled", "busy", "not_yet_visible"].contains(&text(&row["means"]))
                && !text(&row["code"]).ends_with("NotFound")
        };
        errors.extend(rows.iter().filter(passes).map(|row| {
            let fault = json!({
                "do": "error",
                "action": action,
                "status": row["status"],
                "code": row["code"],
                "message": row["message"].as_str().unwrap_or("in the cloud's own words"),
            });
            (plural.clone(), fault)
        }));
    }
    errors
}

pub fn inject_each_passing_one(world: &World, plural: &str) -> Vec<Json> {
    let own = passing_errors().into_iter().filter(|(each, _)| each == plural);
    own.map(|(_, fault)| fault).inspect(|fault| world.cloud.fault(fault.clone())).collect()
}

pub fn assert_met(world: &World, injected: &[Json]) {
    let calls = world.cloud.calls(0);
    for fault in injected {
        let is_it =
            |call: &Json| call["action"] == fault["action"] && call["result"] == fault["code"];
        assert!(calls.iter().any(is_it), "no call met {fault}");
    }
}

#[test]
fn an_error_that_never_passes_ends_the_run_in_the_clouds_own_words() {
    each_of(&sample(passing_errors(), 2), 2, |(plural, fault)| {
        let (world, mut fault) = (World::with_a_trail(), fault.clone());
        fault["times"] = json!(-1);
        world.cloud.fault(fault.clone());
        let words = text(&fault["message"]).trim_end_matches('.');
        world.run(&format!("deploy {} {DEPLOY}", basket_of(plural))).exits(1).says(words);
        world.cloud.mend();
        world.assert_cleans_up_with_snapshots();
    });
}
