//! Brings one part's object to what is wanted, from whatever state it was left in.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::context::Context;
use super::diff::Diff;
use super::fault::{Fault, Result};
use super::kind::{Kind, Ownership, Phase, Seen, Target};
use super::remove::Deletion;
use super::session::Session;
use super::survey::{describe, draft, may_hide_twin, survey, survey_patiently};
use crate::clock::{self, minutes, scaled};
use crate::model::{Action, Event, Part, Record, Standing, Step, reference, tags};
use crate::store::Journal;

const MOST_CREATES: u32 = 5;
const MOST_UPDATES: u32 = 3;
/// How long an accepted change may take to show before it is sent again.
const READ_BACK: Duration = minutes(1);
/// How long after its write a part may be unknown to another service.
const SPREAD: Duration = minutes(5);

struct Convergence<'a> {
    cx: &'a Context,
    journal: &'a Journal,
    kind: &'static dyn Kind,
    part: &'a Part,
    step: &'a Step,
    want: Json,
    creates: u32,
    has_made_one: bool,
    updates: u32,
    updated: Option<Instant>,
    /// The name of an object that vanished, which its successor keeps.
    inherited_name: Option<String>,
}

pub async fn converge(session: &Arc<Session>, step: &Step, part: &Part) -> Result<()> {
    let kind = session.kind(&part.kind)?;
    let mut cx = Context::new(session, &part.site, &step.row, kind.traits().patience);
    let (want, follows_writes) = {
        let ledger = cx.journal()?.ledger();
        let written = part
            .after
            .iter()
            .chain([&part.address])
            .filter_map(|address| ledger.current(address)?.written_at)
            .max();
        if let Some(missing) = reference::sources(&part.want)
            .into_iter()
            .find(|address| ledger.current(address).is_none())
        {
            return Err(Fault::Failed(format!(
                "it needs {missing}, which no longer exists; groom the whole deploy"
            )));
        }
        let lacking = std::cell::Cell::new(None);
        let lack = |address: &str, name: &str| {
            lacking.set(Some(format!(
                "{address} has no {}, which this needs",
                name.trim_start_matches('_')
            )))
        };
        let want = reference::resolve(&part.want, &|address, name| {
            ledger.output(address, name).ok_or_else(|| lack(address, name)).ok()
        });
        if let Some(complaint) = lacking.take() {
            return Err(Fault::Failed(complaint));
        }
        (want, written.is_some_and(|at| clock::since(at) < scaled(SPREAD)))
    };
    (cx.follows_writes, cx.approved) = (follows_writes, step.changes.clone());
    let want = kind.normalise(want)?;
    let journal = cx.journal()?;
    let mut convergence = Convergence {
        cx: &cx,
        journal,
        kind,
        part,
        step,
        want,
        creates: 0,
        has_made_one: false,
        updates: 0,
        updated: None,
        inherited_name: None,
    };
    while !convergence.advance().await? {}
    Ok(())
}

impl Convergence<'_> {
    /// Looks, and takes the next step. True once there is nothing left to do.
    async fn advance(&mut self) -> Result<bool> {
        let current = self.journal.ledger().current(&self.part.address).cloned();
        let Some(mut record) = current else { return self.begin().await.map(|()| false) };
        self.cx.focus(&record.token);
        let is_too_soon = may_hide_twin(&record);
        let found = survey_patiently(self.cx, self.kind, &record, Some(&self.want)).await?;
        let Some(seen) = found.object else {
            return self.after_absence(record, &found.others).await.map(|()| false);
        };
        if record.id.as_ref() != Some(&seen.id) {
            record.id = Some(seen.id.clone());
            self.journal
                .append(Event::Identified { token: record.token.clone(), id: seen.id.clone() });
        }
        // Without doubts, a second object with our token is a copy that somebody made.
        if record.doubts > 0 && !found.twins.is_empty() {
            return Deletion::new(self.cx, self.kind, &record).of_twins().await.map(|()| false);
        }
        match &seen.phase {
            Phase::Pending(reason) | Phase::Deleting(reason) => self.cx.wait(reason).await?,
            Phase::Broken(reason) if self.creates > 0 => return Err(Fault::Failed(reason.clone())),
            Phase::Broken(_) => {
                self.require(Action::Create, "it has failed")?;
                Deletion::new(self.cx, self.kind, &record).of_all().await?;
            }
            Phase::Remains => {
                self.require(Action::Create, "it is gone")?;
                self.set_standing(&record, Standing::Remains);
            }
            Phase::Ready if is_too_soon => {
                self.cx.wait("looking for a twin from an unanswered create").await?
            }
            Phase::Ready | Phase::Unconfirmed => return self.mend(record, &seen).await,
        }
        Ok(false)
    }

    /// With no record: looks first, since a create may overwrite what a stranger has.
    async fn begin(&mut self) -> Result<()> {
        let traits = self.kind.traits();
        let mut record = draft(traits, self.part, &self.want, self.inherited_name.clone());
        {
            let ledger = self.journal.ledger();
            let is_taken = self.step.action == Action::Replace
                && ledger
                    .present()
                    .any(|old| old.address == record.address && old.name == record.name);
            if is_taken {
                record.name = self.part.name.beside(&record.token);
                record = describe(traits, self.part, &self.want, record);
            }
            record.parent = self
                .part
                .parent
                .as_ref()
                .and_then(|parent| Some(ledger.current(parent)?.token.clone()));
        }
        let found = survey(self.cx, self.kind, &record, Some(&self.want)).await?;
        let is_claimed = |seen: &Seen| {
            self.journal
                .ledger()
                .present()
                .any(|old| old.id.as_ref() == Some(&seen.id) && old.kind == record.kind)
        };
        let ours = found.object.as_ref().or(found.unclaimed(
            self.cx,
            traits,
            &record.address,
            is_claimed,
        )?);
        match ours {
            Some(Seen { phase: Phase::Deleting(reason), .. }) => self.cx.wait(reason).await,
            Some(seen) => {
                record.id = Some(seen.id.clone());
                if let Some(token) = seen.tag(tags::TOKEN) {
                    token.clone_into(&mut record.token);
                }
                self.journal.append(Event::Record(Box::new(describe(
                    traits, self.part, &self.want, record,
                ))));
                Ok(())
            }
            None => self.create(record).await,
        }
    }

    async fn after_absence(&mut self, mut record: Record, others: &[Seen]) -> Result<()> {
        self.require(Action::Create, "it is gone")?;
        if self.has_made_one {
            return Err(Fault::Failed(
                "it was made, but the cloud does not show it; `mudeck retry` looks again".into(),
            ));
        }
        let is_same_request = describe(self.kind.traits(), self.part, &self.want, record.clone())
            == record
            && record.site == self.part.site;
        let name_is_free = others.is_empty() || self.kind.traits().ownership != Ownership::Named;
        if record.id.is_none() && is_same_request && name_is_free {
            // The same token again, so that the cloud can tell a repeat and we can tell a twin.
            record.doubts += u32::from(record.written_at.is_some());
            return self.create(record).await;
        }
        self.set_standing(&record, Standing::Gone);
        self.inherited_name = (record.asked_name == self.part.name.first()).then_some(record.name);
        Ok(())
    }

    async fn create(&mut self, record: Record) -> Result<()> {
        self.require(Action::Create, "it is gone")?;
        self.creates += 1;
        self.cx.focus(&record.token);
        self.cx.report("creating");
        // The write's own line in the journal carries this one to the disk.
        self.journal.append(Event::Record(Box::new(record.clone())));
        let target = Target { spec: self.want.clone(), ..Target::of(&record) };
        match self.kind.create(self.cx, &target).await {
            Ok(id) => {
                self.journal.append(Event::Identified { token: record.token, id: id.clone() });
                self.has_made_one = true;
                self.cx.note_created();
                return self.kind.furnish(self.cx, &target, &id).await;
            }
            Err(Fault::Uncertain(cause)) => {
                // Listings lag from when the call took effect, which may have been just now.
                self.cx.announce_write("(no answer)").await?;
                if self.creates == MOST_CREATES {
                    return Err(Fault::Failed(format!(
                        "{cause} (gave up after {MOST_CREATES} attempts)"
                    )));
                }
                self.cx.report(format!("attempt {} failed: {cause}", self.creates));
            }
            Err(fault @ (Fault::Refused { .. } | Fault::Early { .. })) if record.doubts == 0 => {
                self.set_standing(&record, Standing::Gone);
                return Err(fault);
            }
            // An earlier attempt may have landed after all, and be what stands in the way.
            Err(Fault::Refused { .. }) if self.creates < MOST_CREATES => {}
            Err(fault) => return Err(fault),
        }
        self.cx.note_created();
        Ok(())
    }

    async fn mend(&mut self, record: Record, seen: &Seen) -> Result<bool> {
        let traits = self.kind.traits();
        let diff = Diff::of(self.kind, self.part, &self.want, &record, seen)?;
        if diff.changes.is_empty() {
            let settled = Record {
                outputs: seen.outputs.clone(),
                settled: true,
                site: self.part.site.clone(),
                ..describe(traits, self.part, &self.want, record.clone())
            };
            if settled != record {
                self.journal.append(Event::Record(Box::new(settled)));
            }
            return Ok(true);
        }
        let fields = diff.fields();
        if diff.replaces() {
            if self.creates > 0 {
                return Err(Fault::Failed(format!(
                    "it was made, but the cloud shows another {fields} than was asked for"
                )));
            }
            // An entry holds nothing, and goes the same way whether it was planned as new or as moved.
            self.require(
                if traits.is_tagged() { Action::Replace } else { Action::Create },
                &format!("{fields} would replace it"),
            )?;
            self.set_standing(&record, Standing::Replaced);
            return Ok(false);
        }
        if self.updated.is_some_and(|at| at.elapsed() < scaled(READ_BACK)) {
            return self
                .cx
                .wait(format!("waiting for the new {fields} to show"))
                .await
                .map(|()| false);
        }
        if self.updates == MOST_UPDATES {
            return Err(Fault::Failed(format!(
                "the cloud accepted the new {fields}, but does not show it; something else may be changing it"
            )));
        }
        let planned = |field: &str| self.step.changes.iter().any(|change| change.field == field);
        let approved = |field: &str| {
            planned(field)
                || traits
                    .disturbs
                    .iter()
                    .any(|(cause, disturbed)| *disturbed == field && planned(cause))
        };
        if !diff.changes.iter().all(|change| approved(&change.field)) {
            self.require(Action::Create, &format!("{fields} changed"))?;
        }
        self.cx.report(format!("setting {fields}"));
        if diff.changes_tags() {
            self.kind.retag(self.cx, seen, &diff.set_tags, &diff.unset_tags).await?;
        }
        if diff.changes_settings {
            self.kind
                .update(self.cx, &Target { spec: self.want.clone(), ..Target::of(&record) }, seen)
                .await?;
        }
        (self.updates, self.updated) = (self.updates + 1, Some(Instant::now()));
        Ok(false)
    }

    /// Stops at anything that the operator did not approve.
    fn require(&self, needed: Action, finding: &str) -> Result<()> {
        if self.step.action == Action::Replace || self.step.action == needed {
            return Ok(());
        }
        Err(Fault::Failed(format!(
            "{finding}, which was not in the approved plan; run `mudeck groom` to plan again"
        )))
    }

    fn set_standing(&self, record: &Record, standing: Standing) {
        self.journal.append(Event::Standing { token: record.token.clone(), standing });
    }
}
