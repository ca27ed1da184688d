//! What becomes of the recorded objects that no part of a groom will use: each is deleted if the
//! operator has agreed to that and nothing needs it, and is otherwise left.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::{Action, Address, Plan, Record, RefusalCause, Standing, Step, Token};

use super::forecast::Forecast;
use super::groom::Groom;
use super::removal::{self, Inspection};
use crate::contents::flag_to_lose;
use crate::identity::{handles, refers_to};
use crate::{KindInfo, Result};

/// Why an object is no longer needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The basket no longer has its part.
    Dropped,
    /// This plan replaces it.
    Replacing,
    /// An earlier run replaced it, and did not delete it.
    Replaced,
    /// It replaced the object that this plan takes back.
    Reverted,
    /// It was made to replace another, and was never ready.
    Abandoned,
    /// It has failed, and is made again.
    Broken,
    /// A step of this plan ends its resource.
    Retired,
}

pub struct Leftover<'a> {
    pub record: &'a Record,
    pub info: &'static KindInfo,
    pub cause: Cause,
    /// Why it is not deleted.
    pub stays: Option<Stay>,
    must_be_empty: bool,
    pub seen: Inspection,
}

#[derive(Clone)]
pub struct Stay {
    pub reason: String,
    /// The flags with which a groom would delete it.
    flags: String,
}

fn stay(reason: impl Into<String>, flags: &str) -> Option<Stay> {
    Some(Stay { reason: reason.into(), flags: flags.to_owned() })
}

impl Leftover<'_> {
    /// The consent that deleting it takes.
    fn flag(&self) -> &'static str {
        if self.cause == Cause::Dropped { "--prune" } else { "--allow-replace" }
    }

    /// Whether protection bars its deletion, as it does not bar that of a mere rule.
    fn is_worth_protecting(&self) -> bool {
        match self.cause {
            Cause::Abandoned => false,
            Cause::Broken => self.record.was_ready() && self.info.data.is_some(),
            _ => self.info.is_tagged() || self.info.data.is_some(),
        }
    }

    pub fn step(&self, groom: &Groom) -> Result<Step> {
        let action = match self.cause {
            _ if self.stays.is_some() => Action::Leave,
            Cause::Replacing | Cause::Reverted => Action::DeleteReplaced,
            _ => Action::Delete,
        };
        let holds_address = !groom.parts.contains_key(&self.record.address);
        let mut step = removal::step_for(groom.session, self.record, action, holds_address)?;
        if let Some(Stay { reason, flags }) = &self.stays {
            step.note(reason);
            step.removed_by = format!("groom {flags}");
            return Ok(step);
        }
        step.must_be_empty = self.must_be_empty;
        removal::describe_loss(groom.session, &mut step, self.record, &self.seen)?;
        if self.cause == Cause::Abandoned {
            step.note("it was to replace another, and was never ready");
        }
        Ok(step)
    }
}

impl<'a> Groom<'a> {
    pub async fn leftovers(&self, plan: &mut Plan) -> Result<Vec<Leftover<'a>>> {
        let mut all = Vec::new();
        for record in self.ledger.present().filter(|record| self.covers(record)) {
            let Some(cause) = self.cause_for(record) else { continue };
            let info = self.session.kind(&record.kind)?.info();
            let (stays, seen) = Default::default();
            let must_be_empty = removal::must_be_empty(self.session, info);
            let mut leftover = Leftover { record, info, cause, stays, must_be_empty, seen };
            self.require_consent(&mut leftover, plan);
            all.push(leftover);
        }
        self.spare_what_holds_data(&mut all, plan).await;
        let going: Vec<_> =
            all.iter().filter(|it| it.stays.is_none()).map(|it| it.record).collect();
        for leftover in all.iter_mut().filter(|each| each.stays.is_none()) {
            if removal::is_held_by_snapshot(self.session, self.ledger, leftover.record, &going) {
                leftover.stays = stay(removal::HELD_BY_SNAPSHOT, leftover.flag());
            }
        }
        while self.spare_what_is_needed(&mut all, plan) {}
        for leftover in all.iter().filter(|each| each.is_worth_protecting()) {
            let Leftover { record, seen, cause, .. } = leftover;
            let is_given_up = leftover.stays.is_none() || *cause == Cause::Replacing;
            let parent = record.parent.as_ref().and_then(|token| self.ledger.record(token));
            let is_in_protected = parent.is_some_and(|parent| self.is_protected(parent));
            let parent = parent.and_then(|parent| self.forecast_of(&parent.address));
            let is_tagged =
                seen.is_tagged_protected || parent.is_some_and(Forecast::is_tagged_protected);
            if is_given_up && (self.is_protected(record) || is_in_protected || is_tagged) {
                self.refuse_protected(&record.resource, "delete it", plan);
            }
        }
        Ok(all)
    }

    /// None if a wanted part will use it.
    fn cause_for(&self, record: &Record) -> Option<Cause> {
        let forecast = self.forecast_of(&record.address);
        let is_ender = forecast.is_some_and(|forecast| self.ends_resource(&forecast.step));
        if self.retired.contains(&record.resource) && !is_ender {
            return Some(Cause::Retired);
        }
        let is_wanted = self.parts.contains_key(&record.address);
        match (record.state.standing(), forecast) {
            // Its part could not be read, and the plan is refused.
            (_, None) if is_wanted => None,
            (_, Some(forecast)) if forecast.step.spare.as_ref() == Some(&record.token) => None,
            (Standing::Successor, _) => Some(Cause::Abandoned),
            (Standing::Replaced, Some(_)) => Some(Cause::Replaced),
            (Standing::Current, Some(forecast)) if forecast.broken.is_some() => Some(Cause::Broken),
            (Standing::Current, Some(forecast)) if forecast.takes_back() => Some(Cause::Reverted),
            (Standing::Current, Some(forecast)) => {
                (forecast.step.action == Action::Replace).then_some(Cause::Replacing)
            }
            _ => Some(Cause::Dropped),
        }
    }

    fn require_consent(&self, leftover: &mut Leftover, plan: &mut Plan) {
        let Leftover { record, info, cause, .. } = *leftover;
        let lacks_consent = info.is_tagged() && !self.scope.allow_replace;
        let holds_data = info.data.is_some() && record.was_ready();
        // Taking an entry out of a resource that stays is a change to that resource.
        let is_mere_change = !info.is_tagged() && self.resources.contains(&record.resource);
        let is_saved = info.snapshots && !self.session.consent.skip_snapshots;
        match cause {
            Cause::Replacing | Cause::Broken
                if lacks_consent && (cause == Cause::Replacing || holds_data) =>
            {
                let message = format!(
                    "{} can only be changed by replacing it; {} to do that",
                    record.address,
                    self.how_to_pass("--allow-replace")
                );
                plan.refuse(RefusalCause::NeedsReplaceConsent, message);
            }
            Cause::Dropped | Cause::Replaced | Cause::Reverted
                if self.ledger.is_retained(record) =>
            {
                leftover.stays = stay("kept by a cleanup", "");
            }
            Cause::Dropped if !self.scope.prune && !is_mere_change => {
                leftover.stays = stay("no longer in the basket; --prune deletes it", "--prune");
            }
            Cause::Replaced if lacks_consent => {
                leftover.stays =
                    stay("it has been replaced; --allow-replace deletes it", leftover.flag());
            }
            // It may have been written to while it served.
            Cause::Reverted if lacks_consent && holds_data && !is_saved => {
                leftover.must_be_empty = true
            }
            _ => {}
        }
    }

    async fn spare_what_holds_data(&self, all: &mut [Leftover<'a>], plan: &mut Plan) {
        let going: Vec<_> = all.iter_mut().filter(|each| each.stays.is_none()).collect();
        let records: Vec<_> = going.iter().map(|each| each.record).collect();
        let inspections = removal::inspect(self.session, self.ledger, &records).await;
        for (leftover, seen) in going.into_iter().zip(inspections) {
            let info = leftover.info;
            // A home folder that is out of date may not know that a successor went on to serve.
            leftover.must_be_empty |= leftover.cause == Cause::Abandoned
                && seen.contents.is_some_and(|held| !held.is_empty())
                && !self.scope.allow_replace;
            // A kind that has a flag for its contents refuses by itself to go with any.
            let is_uncounted =
                leftover.must_be_empty && seen.contents.is_none() && info.emptied_by.is_none();
            let reason = seen.obstacle(info, leftover.must_be_empty).or_else(|| {
                is_uncounted.then(|| "it may hold data; --allow-replace deletes it".to_owned())
            });
            if seen.is_tagged_kept && matches!(leftover.cause, Cause::Dropped | Cause::Replaced) {
                leftover.stays = stay("kept by a cleanup", "");
                continue;
            }
            leftover.seen = seen;
            let Some(reason) = reason else { continue };
            if leftover.cause != Cause::Reverted {
                plan.is_incomplete = true;
                plan.notices.push(format!("{} will stay: {reason}", leftover.record.label()));
            }
            let flags = BTreeSet::from([leftover.flag(), flag_to_lose(info)]);
            leftover.stays = stay(reason, &Vec::from_iter(flags).join(" "));
        }
    }

    /// Spares the entries of what stays, and whatever it uses. True if that spared anything more.
    fn spare_what_is_needed(&self, all: &mut [Leftover<'a>], plan: &mut Plan) -> bool {
        let stays_of = all.iter().map(|each| (&each.record.token, each.stays.clone()));
        let fates: BTreeMap<&Token, Option<Stay>> = stays_of.collect();
        let users = self.users_that_stay_as_they_are(&fates);
        let mut has_spared = false;
        for leftover in all.iter_mut().filter(|each| each.stays.is_none()) {
            let with_parent = self.stay_with_parent(leftover, &fates);
            leftover.stays = match leftover.cause {
                Cause::Broken => None,
                Cause::Abandoned => with_parent,
                _ => with_parent.or_else(|| self.stay_for_user(leftover, &users, &fates, plan)),
            };
            has_spared |= leftover.stays.is_some();
        }
        has_spared
    }

    /// By the addresses that they come after: the records that are left, or that this plan does not
    /// look at.
    fn users_that_stay_as_they_are(
        &self,
        fates: &BTreeMap<&Token, Option<Stay>>,
    ) -> BTreeMap<&'a Address, Vec<&'a Record>> {
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for record in self.ledger.present() {
            if fates.get(&record.token).map_or(!self.covers(record), Option::is_some) {
                record.after.iter().for_each(|used| users.entry(used).or_default().push(record));
            }
        }
        users
    }

    /// An entry stays as long as the object that it is in, so that what is left still works.
    fn stay_with_parent(
        &self,
        entry: &Leftover,
        fates: &BTreeMap<&Token, Option<Stay>>,
    ) -> Option<Stay> {
        let parent = self.ledger.record(entry.record.parent.as_ref()?)?;
        if parent.is_gone() || self.scope.prune && parent.resource != entry.record.resource {
            return None;
        }
        let is_dropped = !self.parts.contains_key(&parent.address);
        match fates.get(&parent.token) {
            Some(stays) => stays.clone(),
            None if is_dropped => stay("no longer in the basket; --prune deletes it", "--prune"),
            None => None,
        }
    }

    fn stay_for_user(
        &self,
        used: &Leftover,
        users: &BTreeMap<&Address, Vec<&Record>>,
        fates: &BTreeMap<&Token, Option<Stay>>,
        plan: &mut Plan,
    ) -> Option<Stay> {
        let Leftover { record, info, .. } = *used;
        if !info.is_tagged() {
            return None;
        }
        let mut candidates = users.get(&record.address).into_iter().flatten();
        let user = candidates.find(|user| refers_to(user, info, record));
        if let Some((user, Some(Some(theirs)))) = user.map(|user| (user, fates.get(&user.token))) {
            let flags = format!("{} {}", used.flag(), theirs.flags);
            let flags: BTreeSet<_> = flags.split_whitespace().collect();
            return stay(
                format!("{} still uses it", user.resource),
                &Vec::from_iter(flags).join(" "),
            );
        }
        let handles = handles(info, record);
        let reliance = self.relies_on.iter().find(|each| handles.contains(&each.id.as_str()));
        let (user, remedy) = match (reliance, user) {
            (Some(reliance), _) => (&reliance.resource, "leave it in the basket".to_owned()),
            (None, Some(user)) => (&user.resource, format!("add `--only {}`", user.resource)),
            (None, None) => return None,
        };
        if matches!(used.cause, Cause::Dropped | Cause::Retired) {
            let message = format!("{user} still uses {}; {remedy}", record.resource);
            plan.refuse(RefusalCause::StillNeeded, message);
        }
        stay(format!("{user} still uses it"), used.flag())
    }
}
