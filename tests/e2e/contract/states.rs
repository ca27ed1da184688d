//! A change and a cleanup, begun while an object is in a state that passes.

use super::basket::{Basket, Edits};
use super::sample;
use crate::support::*;

#[test]
fn a_change_and_a_cleanup_get_through_from_each_passing_state() {
    let rows: Vec<Json> = serde_yaml::from_str(&read("tests/contract/states.yaml")).unwrap();
    let cases = rows.iter().flat_map(|row| {
        let hold = |state| json!({"read": row["read"], "path": row["path"], "state": state});
        items(&row["states"]).iter().map(move |state| (text(&row["type"]), hold(state)))
    });
    let only = std::env::var("MUDECK_CONTRACT_TYPE").ok();
    let cases = cases.filter(|(plural, _)| only.as_ref().is_none_or(|only| only == plural));
    each_of(&sample(cases.collect(), 2), 2, |(plural, hold)| {
        let world = World::with_a_trail();
        let changed = Basket::deploy(&world, plural).with(&Edits::read().types[*plural].change);
        world.cloud.hold(hold);
        changed.groom(&world, "--prune").exits(0);
        // A plan may use up the reads before its run begins, and may not need them all.
        while world.cloud.is_holding() {
            world.ok("groom TRIAL --yes");
        }
        world.assert_settled();
        world.cloud.hold(hold);
        world.assert_cleans_up_with_snapshots();
    });
}
