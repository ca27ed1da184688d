//! Notices about what the operator may have meant.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_basket::SavedFiles;
use mudeck_model::{Action, Address, DeployId, Ledger, Plan, Record, Step};
use mudeck_provider::Compiled;

/// More than this are not a slip of the pen, and comparing them all would take long.
const MOST_COMPARED: usize = 50;

pub(super) fn files_that_differ(id: &DeployId, stored: &SavedFiles) -> Option<String> {
    let paths: Vec<_> =
        stored.changed_on_disk().iter().map(|it| it.display().to_string()).collect();
    let verb = if paths.len() == 1 { "differs" } else { "differ" };
    (!paths.is_empty()).then(|| {
        format!(
            "this uses the stored basket, and {} on disk {verb} from it; `mudeck groom {id} \
             --basket {}` uses what is on disk",
            paths.join(", "),
            stored.main
        )
    })
}

pub(super) fn parameters_left_out(
    earlier: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Option<String> {
    let names = earlier.keys().filter(|name| !now.contains_key(*name));
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    (!names.is_empty()).then(|| {
        format!(
            "the last run was given {}, and this one is not, so any default applies",
            names.join(", ")
        )
    })
}

/// Pairs each new resource with the dropped one of its type that is most like it.
pub(super) fn likely_renames(plan: &Plan, ledger: &Ledger, compiled: &Compiled) -> Vec<String> {
    let wanted: BTreeSet<&Address> = compiled.parts.iter().map(|part| &part.resource).collect();
    let records = plan.steps.iter().filter_map(|step| ledger.record(step.token.as_ref()?));
    let mut dropped: Vec<_> = records
        .filter(|it| it.is_main() && it.is_current() && !wanted.contains(&it.resource))
        .take(MOST_COMPARED)
        .collect();
    let is_new = |step: &&Step| {
        step.action == Action::Create
            && compiled.declared.contains_key(&step.row)
            && ledger.current(&step.row).is_none()
    };
    let mut notices = Vec::new();
    for new in plan.steps.iter().filter(is_new).take(MOST_COMPARED) {
        let likeness =
            |old: &Record| new.changes.iter().filter(|it| old.want[&it.field] == it.to).count();
        let of_kind = dropped.iter().enumerate().rev().filter(|(_, old)| old.kind == new.kind);
        let Some((index, _)) = of_kind.max_by_key(|(_, old)| likeness(old)) else { continue };
        let old = &dropped.remove(index).resource;
        notices.push(format!(
            "if {} is {old} under a new name, give it `renamed_from: {}`, and nothing is made or \
             deleted",
            new.resource,
            old.name()
        ));
    }
    notices
}
