//! Records for the objects that carry a deploy's id, and that its journal does not know.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_engine::{Ownership, indistinguishable};
use mudeck_model::{Address, Ledger, Record, Standing as RecordStanding, System, Token, tags};
use mudeck_provider::adoption::{Inventory, Object};

use super::discover::{rebuild, root};
use super::sweep::{Accounting, Standing};

#[derive(Default)]
pub struct Unrecorded {
    /// The records that the run begins by journalling.
    pub records: Vec<Record>,
    /// The objects that cannot be told from their copies, each with the reason. They are planned
    /// around, and never journalled.
    pub doubts: BTreeMap<Token, String>,
}

impl Unrecorded {
    /// Adds what an inventory shows to the ledger. `only` has the operator's selectors, of which a
    /// cloud id picks one of several objects with one token.
    pub fn gather(
        &mut self,
        inventory: &Inventory,
        ledger: &mut Ledger,
        only: &[String],
        system: &dyn System,
    ) {
        let mut picked = pick_recorded(inventory, ledger, only);
        ledger.assume(&picked);
        let accounting = Accounting::new(ledger);
        let standing = |object: &Object| accounting.standing(inventory, root(inventory, object));
        let rivals = Rivals::among(inventory, &accounting, only);
        let is_ours = |object: &&Object| {
            matches!(standing(object), Standing::Recorded | Standing::Unrecorded)
                && !rivals.has_lost(root(inventory, object))
        };
        let objects: Vec<_> = inventory.objects.iter().filter(is_ours).collect();
        let rebuilt = rebuild(inventory, &objects, system).records;
        let mut taken: BTreeSet<_> =
            ledger.present().map(|record| record.address.clone()).collect();
        let mut doubtful = Vec::new();
        for (object, mut record) in objects.into_iter().zip(rebuilt) {
            if standing(object) == Standing::Recorded {
                let known = accounting.record_of(object).filter(|_| object.parent.is_none());
                picked.extend(known.and_then(|known| with_needs(known, &record.after)));
                continue;
            }
            if !taken.insert(record.address.clone()) {
                record = record.with_standing(RecordStanding::Replaced);
            }
            match rivals.doubt(root(inventory, object)) {
                Some(doubt) => {
                    self.doubts.insert(record.token.clone(), doubt);
                    doubtful.push(record);
                }
                None => picked.push(record),
            }
        }
        ledger.assume(&picked);
        ledger.assume(&doubtful);
        self.records.extend(picked);
    }
}

/// The records that never learnt their id, and that `--only` now gives one.
fn pick_recorded(inventory: &Inventory, ledger: &Ledger, only: &[String]) -> Vec<Record> {
    let (accounting, mut picked) = (Accounting::new(ledger), Vec::new());
    for object in &inventory.objects {
        let is_picked = only.iter().any(|selector| selector == object.id());
        if let Some(record) = accounting.record_of(object).filter(|it| is_picked && !it.was_seen())
        {
            let state = record.state.with_id(object.id());
            picked.push(Record { state, unanswered_creates: 0, ..record.clone() });
        }
    }
    picked
}

/// A recorded object may have been changed since, to use one that has no record.
fn with_needs(record: &Record, seen: &[Address]) -> Option<Record> {
    let new: Vec<_> = seen.iter().filter(|need| !record.after.contains(need)).cloned().collect();
    (!new.is_empty() && !record.is_gone())
        .then(|| Record { after: [record.after.clone(), new].concat(), ..record.clone() })
}

/// The ids of the unrecorded objects that share a token, by that token.
struct Rivals<'a> {
    groups: BTreeMap<&'a str, Vec<&'a str>>,
    selectors: Vec<String>,
}

impl<'a> Rivals<'a> {
    fn among(inventory: &'a Inventory, accounting: &Accounting, only: &[String]) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for object in inventory.objects.iter().filter(|object| object.parent.is_none()) {
            let is_unrecorded = accounting.standing(inventory, object) == Standing::Unrecorded;
            if let Some(token) = object.seen.tag(tags::TOKEN).filter(|_| is_unrecorded) {
                let ids: &mut Vec<_> = groups.entry(token).or_default();
                // What joins two regions is listed in both, under one id.
                if object.kind.ownership != Ownership::Tagged || !ids.contains(&object.id()) {
                    ids.push(object.id());
                }
            }
        }
        groups.retain(|_, ids| ids.len() > 1);
        Self { groups, selectors: only.to_vec() }
    }

    /// The object's group, and the one of it that the operator has picked.
    fn of(&self, object: &Object) -> Option<(&[&'a str], Option<&'a str>)> {
        let ids = self.groups.get(object.seen.tag(tags::TOKEN)?)?;
        Some((ids, ids.iter().copied().find(|id| self.selectors.iter().any(|it| it == id))))
    }

    fn has_lost(&self, object: &Object) -> bool {
        self.of(object).and_then(|(_, picked)| picked).is_some_and(|id| id != object.id())
    }

    fn doubt(&self, object: &Object) -> Option<String> {
        let (ids, picked) = self.of(object)?;
        picked.is_none().then(|| indistinguishable(ids.iter().copied()).to_string())
    }
}
