//! Whether the approved step covers a decision about a wanted part.

use mudeck_model::{Action, CautionKind, Change, Record, Step, tags};
use serde_json::Value as Json;

use super::{Permit, not_approved};
use crate::decide::{Absence, Verdict};
use crate::diff::{Diff, is_blank};
use crate::fault::Result;
use crate::kind::Observed;
use crate::wanted::Wanted;

/// A decision that a run is about to act on.
pub struct Intent<'a> {
    pub approved: &'a Step,
    pub verdict: &'a Verdict,
    pub wanted: &'a Wanted<'a>,
    pub record: &'a Record,
    pub object: &'a Observed,
    /// The same order made the object, so nothing in it predates the plan.
    pub is_own_making: bool,
    /// The same order recorded it, whether it made the object or came upon it.
    pub is_newly_recorded: bool,
}

impl Intent<'_> {
    pub fn permit(&self) -> Result<Permit> {
        let (info, action) = (self.wanted.kind.info(), self.approved.action);
        let makes_one = matches!(action, Action::Create | Action::Replace);
        match self.verdict {
            Verdict::Unchanged => Ok(Permit::default()),
            Verdict::Create(_) | Verdict::NameTaken(_) if makes_one => {
                Ok(Permit { change: true, stop: info.interrupts.is_some(), ..Permit::default() })
            }
            Verdict::Create(Absence::Broken(_)) => Err(not_approved("it has failed")),
            Verdict::Create(_) | Verdict::NameTaken(_) => Err(not_approved("it is gone")),
            // An entry goes the same way whether it was planned as new or as moved.
            Verdict::Replace(_) if action == Action::Replace || makes_one && !info.is_tagged() => {
                Ok(Permit::default())
            }
            Verdict::Replace(diff) => {
                Err(not_approved(&format!("{} would replace it", diff.fields())))
            }
            Verdict::Update(diff) | Verdict::Finish(diff) => {
                // A new object may come with entries of the cloud's own.
                let is_new = self.is_own_making || !self.record.was_ready() || !info.is_tagged();
                // A create may come upon its object, which the journal did not know.
                let is_harmless = makes_one && self.is_newly_recorded && diff.cautions.is_empty();
                if !(makes_one && is_new || is_harmless) || self.has_unseen_writer() {
                    self.require_covered(diff)?;
                }
                let stop = diff.warns_of(CautionKind::Interrupts);
                Ok(Permit { change: true, stop, ..Permit::default() })
            }
        }
    }

    /// Whether another import of the deploy has changed the object, and the plan did not know.
    fn has_unseen_writer(&self) -> bool {
        let own = self.wanted.part.tags.get(tags::WRITER).map(String::as_str);
        self.object.tag(tags::WRITER).is_some_and(|writer| Some(writer) != own)
            && !self.approved.changes.iter().any(|change| change.field.ends_with(tags::WRITER))
    }

    fn require_covered(&self, diff: &Diff) -> Result<()> {
        if let Some(change) = diff.changes.iter().find(|change| !self.covers(change)) {
            return Err(not_approved(&format!("{} changed", change.field)));
        }
        let is_announced = |kind| self.approved.cautions.iter().any(|each| each.kind == kind);
        if diff.warns_of(CautionKind::Data) && !is_announced(CautionKind::Data) {
            return Err(not_approved(&format!("the new {} would lose data", diff.fields())));
        }
        if diff.warns_of(CautionKind::Data) && self.object.tag(tags::PROTECT).is_some() {
            return Err(not_approved("it is protected now"));
        }
        Ok(())
    }

    /// Whether the operator saw this change, from this value.
    fn covers(&self, change: &Change) -> bool {
        let planned = |name: &str| self.approved.changes.iter().find(|each| each.field == name);
        let fields = self.wanted.kind.fields().iter();
        let mut causes = fields.filter(|cause| cause.disturbs.contains(&change.field.as_str()));
        if causes.any(|cause| planned(cause.name).is_some()) {
            return true;
        }
        let Some(seen) = planned(&change.field) else { return false };
        // An update of several calls that was cut short can leave an item half changed.
        let is_half_done = !self.record.pending_want.is_null() && holds_list(&change.from);
        // What it refers to has been replaced meanwhile, which may have changed it too.
        seen.is_unknown || is_half_done || is_between(&change.from, &seen.from, &change.to)
    }
}

fn holds_list(value: &Json) -> bool {
    value.is_array() || value.as_object().is_some_and(|fields| fields.values().any(holds_list))
}

/// Whether a value holds nothing but what the plan saw and what is wanted.
fn is_between(now: &Json, seen: &Json, wanted: &Json) -> bool {
    let holds = |list: &Json, item| list.as_array().is_some_and(|items| items.contains(item));
    match now {
        Json::Array(items) => items.iter().all(|item| holds(seen, item) || holds(wanted, item)),
        Json::Object(fields) => {
            fields.iter().all(|(key, item)| is_between(item, &seen[key], &wanted[key]))
        }
        _ => now == seen || now == wanted || is_blank(now),
    }
}
