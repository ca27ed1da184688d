//! What an approval keeps from the one before it, for the sake of objects that are still there.

use std::collections::BTreeSet;

use mudeck_model::{Address, Approval, Choices, Ledger, Outcome, Record};
use mudeck_provider::Compiled;

use super::neighbours::is_still_mentioned;

/// Whether the last change may not have reached every object.
fn is_unsettled(ledger: &Ledger) -> bool {
    ledger.outcome != Some(Outcome::Done)
        || !ledger.run.approval.plan.whole
        || ledger.present().any(Record::is_spare)
}

/// The choices that the objects from before an unfinished change were made with.
pub fn choices_to_go_back_to(ledger: &Ledger) -> Choices {
    if is_unsettled(ledger) { ledger.run.approval.earlier_choices.clone() } else { Choices::new() }
}

/// `approval` comes as the last one, and takes in what the basket now says.
pub fn carry_over(approval: &mut Approval, ledger: &Ledger, compiled: &Compiled) {
    let wanted: BTreeSet<_> = compiled.parts.iter().map(|part| &part.resource).collect();
    let recorded: BTreeSet<_> = ledger.present().map(|record| &record.resource).collect();
    // What is dropped from the basket keeps its choices, its uses and its protection while it
    // stays.
    let is_left = |resource: &Address| recorded.contains(resource) && !wanted.contains(resource);
    let resource_of = |key: &str| Address::from_stored(key.split(' ').next().unwrap_or_default());

    let mut earlier = std::mem::replace(&mut approval.choices, compiled.choices.clone());
    let left = earlier.iter().filter(|(key, _)| is_left(&resource_of(key)));
    for (key, choice) in left {
        approval.choices.entry(key.clone()).or_insert_with(|| choice.clone());
    }
    earlier.extend(choices_to_go_back_to(ledger));
    earlier.retain(|key, choice| {
        recorded.contains(&resource_of(key)) && approval.choices.get(key) != Some(choice)
    });
    approval.earlier_choices = earlier;

    let former = std::mem::take(&mut approval.relies_on).into_iter();
    let former = former.filter(|reliance| !compiled.relies_on.contains(reliance));
    let (of_left, superseded): (Vec<_>, Vec<_>) = former.partition(|each| is_left(&each.resource));
    approval.relies_on = of_left.into_iter().chain(compiled.relies_on.iter().cloned()).collect();
    approval.relied_on.extend(superseded);
    approval.relied_on.retain(|reliance| {
        !compiled.relies_on.contains(reliance) && is_still_mentioned(ledger, reliance)
    });

    approval.outputs = compiled.outputs.clone();
    approval.made_for.retain(|resource, _| is_left(resource));
    approval.made_for.extend(compiled.made_for.clone());

    let protected = compiled.parts.iter().filter(|part| part.protect).map(|part| &part.resource);
    let still = approval.protected.iter().filter(|resource| is_left(resource));
    let protected: BTreeSet<_> = protected.chain(still).cloned().collect();
    approval.protected = protected.into_iter().collect();
}
