//! What a plan may not do to an object that a `cloud_id` names.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_engine::Kinds;
use mudeck_model::secret::unmarked;
use mudeck_model::text::fit;
use mudeck_model::{
    Action, Address, CautionKind, Change, Ledger, Order, Part, Refusal, RefusalCause, Step, Subject,
};
use mudeck_provider::compile::CloudId;
use mudeck_provider::{Catalogue, Compiled};
use serde_json::Value as Json;

use super::own_records;
use crate::queries::pending::Pending;
use crate::queries::take_over::brief;

const LONGEST_LOSSES: usize = 400;

/// `ledger` is the deploy before this plan, with its renames followed.
pub fn add(
    catalogue: &Catalogue,
    compiled: &Compiled,
    pending: &Pending,
    ledger: &Ledger,
    order: &mut Order,
) {
    let families =
        compiled.cloud_ids.iter().flat_map(|it| it.written.keys().map(move |own| (own, it)));
    let families: BTreeMap<_, _> = families.collect();
    let parts: BTreeMap<_, _> = order.parts.iter().map(|part| (&part.address, part)).collect();
    let (plan, mut refusals) = (&mut order.approval.plan, Vec::new());
    let mut refuse = |cause, message| refusals.push(Refusal { cause, message });
    for step in plan.steps.iter_mut().filter(|step| step.token.is_none()) {
        let Some(part) = parts.get(&step.row) else { continue };
        let record = ledger.current(&step.row);
        // The object may still be as its maker left it.
        let is_untouched = record.is_none_or(|it| it.awaits_tags || !it.was_ready());
        let is_entry = catalogue.kind(&step.kind).is_some_and(|kind| !kind.info().is_tagged());
        let is_inside = is_entry && part.sources().iter().any(|it| pending.found.contains_key(it));
        let named = families.get(&step.resource);
        if let Some(message) = named.and_then(|it| about_object(it, step, part, pending, ledger)) {
            refuse(RefusalCause::NotAdoptable, message);
        } else if is_untouched && (named.is_some() || is_inside) {
            let losses = mark_losses(step, part, pending);
            if !losses.is_empty() && !pending.scope.prune {
                let (row, losses) = (&step.row, losses.join("; "));
                let message = format!(
                    "adopting {row} would delete what the basket does not list: {}; add that to \
                     the basket, or pass --prune",
                    fit(&losses, LONGEST_LOSSES)
                );
                refuse(RefusalCause::NeedsPruneConsent, message);
            }
        }
        let exists = record.is_none() && step.action != Action::Create;
        if named.is_none() && is_inside && exists && pending.consent.cleanup_on_failure {
            let message = format!(
                "{} exists in what is being adopted, and a rollback would delete it; leave out \
                 --cleanup-on-failure",
                step.row
            );
            refuse(RefusalCause::NotAdoptable, message);
        }
    }
    let rows: BTreeSet<&Address> = plan.steps.iter().map(|step| &step.row).collect();
    if let Some(part) = pending.found.keys().find(|it| !plan.whole && !rows.contains(it)) {
        let message = format!("{} is yet to be adopted; leave out --only", part.resource());
        refuse(RefusalCause::BadSelector, message);
    }
    // The usual advice, to lift the protection or allow the replacement, would not help.
    if refusals.iter().any(|refusal| refusal.cause == RefusalCause::NotAdoptable) {
        plan.refusals.retain(|refusal| {
            !matches!(refusal.cause, RefusalCause::Protected | RefusalCause::NeedsReplaceConsent)
        });
    }
    plan.refusals.extend(refusals);
}

/// Why the step cannot be taken, if it would copy, replace or harm an adopted object.
fn about_object(
    named: &CloudId,
    step: &Step,
    part: &Part,
    pending: &Pending,
    ledger: &Ledger,
) -> Option<String> {
    let (row, id) = (&step.row, &named.id);
    let found = pending.found.get(row);
    let records = own_records(named, ledger);
    let is_named = matches!(records[..], [only] if only.address == *row && only.was_ready());
    let replacing = step.changes.iter().filter(|change| change.replaces).map(difference);
    let reasons = Vec::from_iter(replacing).join(", and ");
    let loss = step.cautions.iter().find(|caution| caution.kind == CautionKind::Data);
    Some(match (step.action, found) {
        (Action::Replace, Some(object)) => format!(
            "the basket would replace {}, which {row} adopts: {reasons}; write what it has, or \
             list the key in `ignore_changes`",
            object.id
        ),
        (Action::Replace, None) if is_named => format!(
            "this would replace {id}, which the `cloud_id` of {row} names: {reasons}; remove \
             `cloud_id` if that is meant"
        ),
        (Action::Create, None) if is_named => format!(
            "{id}, which the `cloud_id` of {row} names, is gone or has failed; remove `cloud_id` \
             to have a new one made"
        ),
        (Action::Create, Some(object)) if !step.adopts.is_empty() => {
            format!("{} changed while {row} was being planned; plan again", object.id)
        }
        (_, Some(_)) if part.protect => format!(
            "{row} starts protected, and the basket would lose data in it: {}; leave that key out, \
             or write `protect: false`",
            loss?.text
        ),
        _ => return None,
    })
}

fn difference(change: &Change) -> String {
    let label = change.label();
    match change.subject == Subject::Setting && !change.is_unknown {
        true => format!("`{label}` is {} and not {}", brief(&change.from), brief(&change.to)),
        false => format!("`{label}` differs"),
    }
}

/// Marks the changes that take something out of the object, and names what goes.
fn mark_losses(step: &mut Step, part: &Part, pending: &Pending) -> Vec<String> {
    let (mut losses, mut notes) = (Vec::new(), Vec::new());
    for change in &mut step.changes {
        let lost = match (change.subject, pending.found.get(&step.row)) {
            (Subject::Setting, _) => dropped(&change.from, &change.to),
            // A plan shows only the versions of a secret, but the names in it are not secret.
            (Subject::Secret, Some(object)) => {
                let have = unmarked(&object.spec[&change.field]).as_object().into_iter().flatten();
                let want = &part.want[&change.field];
                have.map(|(key, _)| key.clone()).filter(|key| want[key].is_null()).collect()
            }
            _ => continue,
        };
        if !lost.is_empty() {
            let loss = format!("{} from `{}`", lost.join(", "), change.label());
            change.removes = true;
            notes.extend((change.subject == Subject::Secret).then(|| format!("it deletes {loss}")));
            losses.push(loss);
        }
    }
    notes.into_iter().for_each(|note| step.note(note));
    losses
}

/// The items of lists and the entries of maps that one value has and the other lacks.
fn dropped(have: &Json, want: &Json) -> Vec<String> {
    match have {
        Json::Array(items) => {
            let wanted = want.as_array().map_or(std::slice::from_ref(want), Vec::as_slice);
            let wanted: BTreeSet<_> = wanted.iter().map(Json::to_string).collect();
            items.iter().map(Json::to_string).filter(|item| !wanted.contains(item)).collect()
        }
        Json::Object(fields) => {
            let of_field = |(key, item): (&String, &Json)| match want.get(key) {
                None if !item.is_null() => vec![key.clone()],
                _ => dropped(item, &want[key]),
            };
            fields.iter().flat_map(of_field).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_leaves_a_list_or_a_map_is_a_loss() {
        for (have, want, lost) in [
            (json!([1, 2]), json!([2, 3]), "1"),
            (json!({"read": {"a": 1}, "write": {}}), json!({"read": {"a": 2}}), "write"),
            (json!({"items": [{"a": 1}]}), json!({"items": []}), r#"{"a":1}"#),
            (json!([1]), json!([1, 2]), ""),
            (json!("small"), json!("large"), ""),
        ] {
            assert_eq!(dropped(&have, &want).join(" "), lost);
        }
    }
}
