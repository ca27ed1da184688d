//! When each of a groom's deletions happens: after all that used the object has moved, unless a new
//! object needs its place.

use std::collections::BTreeMap;

use mudeck_model::Record;
use mudeck_model::{Action, Address, KindName, Plan, RefusalCause, Step};

use super::forecast::Forecast;
use super::groom::Groom;
use super::leftovers::{Cause, Leftover};
use super::removal;
use crate::identity::{Key, Place};
use crate::{Ownership, Result};

/// How an old object stands to a new one of its kind.
#[derive(Clone, Copy, PartialEq)]
enum Clash {
    /// The two cannot exist at once.
    InTheWay,
    /// They are the same entry, which the new part takes over.
    Same,
}

impl Groom<'_> {
    /// The steps for the leftovers. The steps of the wanted parts are told what to wait for.
    pub fn schedule(&mut self, leftovers: &[Leftover], plan: &mut Plan) -> Result<Vec<Step>> {
        let (going, staying): (Vec<_>, Vec<_>) =
            leftovers.iter().partition(|each| each.stays.is_none());
        let records: Vec<_> = going.iter().map(|each| each.record).collect();
        let mut deletes = going.iter().map(|each| each.step(self)).collect::<Result<Vec<_>>>()?;
        let dependants = removal::dependants(&records);
        removal::drop_repeated_cautions(&mut deletes, &records);
        removal::order(&mut deletes, &dependants);

        let (new_by_kind, mut in_the_way) = (self.new_by_kind(), Vec::new());
        for (index, old) in going.iter().enumerate() {
            for (new, clash) in self.clashes(old, &new_by_kind)? {
                let new = &mut self.forecasts[new].step;
                if clash == Clash::Same {
                    deletes[index].after.push(new.row.clone());
                } else {
                    new.after.push(deletes[index].row.clone());
                    in_the_way.push(index);
                }
            }
            in_the_way.extend((old.cause == Cause::Broken).then_some(index));
        }
        for old in &staying {
            self.refuse_if_in_the_way(old, &new_by_kind, plan)?;
        }
        let mut goes_first = vec![false; going.len()];
        while let Some(index) = in_the_way.pop() {
            if !std::mem::replace(&mut goes_first[index], true) {
                in_the_way.extend(&dependants[index]);
            }
        }
        let users = self.users();
        for ((old, step), goes_first) in going.iter().zip(&mut deletes).zip(goes_first) {
            if goes_first {
                self.put_first(old, step, plan);
                self.refuse_if_held(old, &records, plan);
            } else if old.cause == Cause::Retired {
                let enders = self.forecasts.iter().map(|forecast| &forecast.step);
                let enders = enders.filter(|end| end.resource == step.resource);
                step.after.extend(enders.map(|end| end.row.clone()));
            } else {
                step.after.extend(users.get(&old.record.address).into_iter().flatten().cloned());
            }
        }
        let left = staying.iter().map(|each| each.step(self));
        deletes.into_iter().map(Ok).chain(left).collect()
    }

    fn new_by_kind(&self) -> BTreeMap<KindName, Vec<usize>> {
        let mut new = BTreeMap::<_, Vec<_>>::new();
        for (index, Forecast { step, .. }) in self.forecasts.iter().enumerate() {
            // An entry with no record may be there already, and then has nothing to create.
            if step.action >= Action::Create || self.ledger.current(&step.row).is_none() {
                new.entry(step.kind.clone()).or_default().push(index);
            }
        }
        new
    }

    /// By address: the rows that must be done before an object that has had it may go.
    fn users(&self) -> BTreeMap<Address, Vec<Address>> {
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for Forecast { step, .. } in &self.forecasts {
            let recorded = self.ledger.current(&step.row).into_iter().flat_map(|it| &it.after);
            for used in recorded.chain([&step.row]) {
                users.entry(used.clone()).or_default().push(step.row.clone());
            }
        }
        users
    }

    /// The indexes of the forecasts whose new objects clash with an old one.
    fn clashes(
        &self,
        old: &Leftover,
        new_by_kind: &BTreeMap<KindName, Vec<usize>>,
    ) -> Result<Vec<(usize, Clash)>> {
        let (record, accounts) = (old.record, self.session.accounts());
        let kind = self.session.kind(&record.kind)?;
        let (key, place) =
            (Key::of(kind, record, &accounts), Place::of(old.info, &record.site, &accounts));
        let clash = |new: &Forecast| {
            let part = self.parts.get(&new.step.row)?;
            if key.is_some() && key == new.key {
                // At its own address, a new object takes a name beside the old one if it may.
                let takes_the_name = part.name.bare || part.address != record.address;
                return match old.info.ownership {
                    Ownership::Named => takes_the_name.then_some(Clash::InTheWay),
                    _ if part.address == record.address => Some(Clash::InTheWay),
                    _ => Some(Clash::Same),
                };
            }
            let is_beside = place == Place::of(old.info, &part.site, &accounts);
            (is_beside && kind.collides(&record.want, &new.want)).then_some(Clash::InTheWay)
        };
        let candidates = new_by_kind.get(&record.kind).into_iter().flatten();
        let found = candidates.filter_map(|new| Some((*new, clash(&self.forecasts[*new])?)));
        Ok(found.filter(|_| old.cause != Cause::Retired).collect())
    }

    fn refuse_if_in_the_way(
        &self,
        old: &Leftover,
        new_by_kind: &BTreeMap<KindName, Vec<usize>>,
        plan: &mut Plan,
    ) -> Result<()> {
        let Some(stay) = &old.stays else { return Ok(()) };
        // Whether anything else collides is the cloud's to say.
        let is_certain = old.info.ownership == Ownership::Named
            || old.cause == Cause::Replacing && old.info.is_tagged();
        for (new, _) in self.clashes(old, new_by_kind)?.into_iter().filter(|_| is_certain) {
            let (row, label) = (&self.forecasts[new].step.row, old.record.label());
            let message = format!("{row} cannot be made while {label} stays, and {}", stay.reason);
            plan.refuse(RefusalCause::StillNeeded, message);
        }
        Ok(())
    }

    /// What stays cannot move off an object until the successor exists, which has to wait for it.
    fn refuse_if_held(&self, old: &Leftover, going: &[&Record], plan: &mut Plan) {
        let Some(id) = old.record.id().filter(|_| old.info.is_held_by_users) else { return };
        let holds = |record: &&Record| {
            record.after.contains(&old.record.address)
                && going.iter().all(|each| each.token != record.token)
                && record.want.to_string().contains(id)
        };
        for holder in self.ledger.present().filter(holds) {
            let (address, noun, holder) = (&old.record.address, old.info.noun, &holder.resource);
            let message = format!(
                "{address} has to go before the {noun} that overlaps it is made, and {holder} \
                 stays in it; give the new {noun} a place of its own, or first groom with \
                 {holder} taken out"
            );
            plan.refuse(RefusalCause::StillNeeded, message);
        }
    }

    fn put_first(&mut self, old: &Leftover, step: &mut Step, plan: &mut Plan) {
        if old.cause == Cause::Reverted {
            let message = format!(
                "{} cannot be taken back while something else is replaced; change one at a time",
                old.record.address
            );
            plan.refuse(RefusalCause::StillNeeded, message);
        }
        step.action = Action::Delete;
        step.note("deleted first, since it cannot stand beside what replaces it");
        let successor = self.indexes.get(&old.record.address);
        if let Some(new) = successor.map(|index| &mut self.forecasts[*index].step)
            && !new.after.contains(&step.row)
        {
            new.after.push(step.row.clone());
        }
    }
}
