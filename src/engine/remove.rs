//! Deletes one record's object, or marks it as kept. Deleted means that a fresh look finds nothing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::context::Context;
use super::converge::converge;
use super::fault::{Fault, Result};
use super::kind::{Kind, Ownership, Phase, Seen, Target};
use super::session::Session;
use super::survey::{survey, survey_patiently};
use crate::clock::{minutes, scaled};
use crate::model::{Action, CautionKind, Event, Part, Record, RowState, Standing, Step, tags};

/// How long a deleted object may still be listed before the delete is sent again.
const LINGER: Duration = minutes(1);

pub async fn remove(session: &Arc<Session>, step: &Step, record: &Record) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.traits().patience);
    let is_forgotten = session.consent.skip_cloud
        || kind.traits().ownership == Ownership::Ensured
        || has_lost_parent(&cx, record).await?;
    if is_forgotten {
        cx.journal()?
            .append(Event::Standing { token: record.token.clone(), standing: Standing::Gone });
        return Ok(());
    }
    Deletion::new(&cx, kind, record).of_all().await
}

/// Deletes, in mid-run, what a resource has besides the step that asks.
pub async fn retire(cx: &Context, resource: &str) -> Result<()> {
    let is_doomed = |record: &&Record| record.resource == resource && record.address != cx.row;
    let doomed: Vec<_> = cx.journal()?.ledger().present().filter(is_doomed).cloned().collect();
    for record in doomed.iter().rev() {
        let mut deletion = Deletion::new(cx, cx.session.kind(&record.kind)?, record);
        deletion.takes_snapshots = false;
        deletion.of_all().await?;
        cx.journal()?.append(Event::Row {
            row: record.address.clone(),
            state: RowState::Deleted,
            message: String::new(),
            until: None,
        });
    }
    Ok(())
}

/// What stands under a bare name that is no longer ours is not ours either.
async fn has_lost_parent(cx: &Context, record: &Record) -> Result<bool> {
    let parent =
        record.parent.as_ref().and_then(|token| cx.journal().ok()?.ledger().record(token).cloned());
    let Some(parent) = parent.filter(|parent| parent.bare_name) else { return Ok(false) };
    Ok(survey(cx, cx.session.kind(&parent.kind)?, &parent, None).await?.object.is_none())
}

pub async fn keep(session: &Arc<Session>, step: &Step, record: &Record) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.traits().patience);
    let mut kept = Record { retained: true, ..record.clone() };
    if kind.traits().is_tagged() && !session.consent.skip_cloud {
        cx.focus(&record.token);
        let mark = [(tags::RETAIN.to_owned(), "true".to_owned())].into();
        match survey_patiently(&cx, kind, record, None).await?.object {
            Some(seen) if seen.tag(tags::RETAIN).is_none() && seen.phase != Phase::Remains => {
                kind.retag(&cx, &seen, &mark, &[]).await?
            }
            Some(_) => {}
            None => kept.standing = Standing::Gone,
        }
        kept.tags.extend(mark);
    }
    cx.journal()?.append(Event::Record(Box::new(kept)));
    Ok(())
}

pub struct Deletion<'a> {
    cx: &'a Context,
    kind: &'static dyn Kind,
    record: Record,
    /// When each delete was sent, by id and by whether it was for the remains.
    sent: HashMap<(String, bool), Instant>,
    blocked_since: Option<Instant>,
    takes_snapshots: bool,
}

impl<'a> Deletion<'a> {
    pub fn new(cx: &'a Context, kind: &'static dyn Kind, record: &Record) -> Self {
        cx.focus(&record.token);
        let takes_snapshots = !cx.session.consent.skip_snapshots;
        Self {
            cx,
            kind,
            record: record.clone(),
            sent: HashMap::new(),
            blocked_since: None,
            takes_snapshots,
        }
    }

    pub async fn of_all(mut self) -> Result<()> {
        let journal = self.cx.journal()?;
        let mut found = survey_patiently(self.cx, self.kind, &self.record, None).await?;
        if let Some(seen) =
            found.object.as_ref().filter(|_| !self.record.settled || self.record.is_gone())
        {
            // Once it has been seen, its absence needs no waiting for.
            self.record.id = Some(seen.id.clone());
            let standing =
                if self.record.is_gone() { Standing::Replaced } else { self.record.standing };
            journal.append(Event::Record(Box::new(Record { standing, ..self.record.clone() })));
        }
        while let Some(object) = found.object.filter(|seen| !self.will_lapse(seen)) {
            if self.record.settled && self.takes_snapshots && self.sent.is_empty() {
                self.take_snapshots(&object).await?;
            }
            found.twins.push(object);
            self.push(&found.twins).await?;
            found = survey(self.cx, self.kind, &self.record, None).await?;
        }
        journal
            .append(Event::Standing { token: self.record.token.clone(), standing: Standing::Gone });
        Ok(())
    }

    pub async fn of_twins(mut self) -> Result<()> {
        loop {
            let twins = survey(self.cx, self.kind, &self.record, None).await?.twins;
            if twins.is_empty() {
                return Ok(());
            }
            self.push(&twins).await?;
        }
    }

    /// Whether the cloud will go on listing it for a time, whatever we do.
    fn will_lapse(&self, seen: &Seen) -> bool {
        seen.phase == Phase::Unconfirmed
            || matches!(seen.phase, Phase::Broken(_))
                && self.sent.contains_key(&(seen.id.clone(), false))
    }

    /// Sends what deletes are due, and otherwise waits.
    async fn push(&mut self, objects: &[Seen]) -> Result<()> {
        let mut waits_for = None;
        for seen in objects {
            let key = (seen.id.clone(), seen.phase == Phase::Remains);
            match &seen.phase {
                Phase::Deleting(reason) => waits_for = Some(reason.clone()),
                _ if self.sent.get(&key).is_some_and(|at| at.elapsed() < scaled(LINGER)) => {
                    waits_for = Some("waiting for it to disappear".to_owned());
                }
                _ => {
                    if self.blocked_since.is_none() {
                        self.cx.report(format!("deleting {}", seen.id));
                    }
                    match self.kind.delete(self.cx, &Target::of(&self.record), seen).await {
                        Ok(()) => drop(self.sent.insert(key, Instant::now())),
                        Err(Fault::Blocked { by, patience }) => {
                            waits_for = Some(self.endure(by, patience)?)
                        }
                        Err(fault) => return Err(fault),
                    }
                }
            }
        }
        match waits_for {
            Some(reason) => self.cx.wait(reason).await,
            None => Ok(()),
        }
    }

    fn endure(&mut self, by: String, patience: Duration) -> Result<String> {
        if self.blocked_since.get_or_insert_with(Instant::now).elapsed() > scaled(patience) {
            return Err(Fault::Failed(format!(
                "blocked by {by}; remove that, then run `mudeck retry`"
            )));
        }
        Ok(format!("blocked by {by}"))
    }

    async fn take_snapshots(&self, seen: &Seen) -> Result<()> {
        let keepsakes = self.kind.keepsakes(&self.record, seen);
        if !keepsakes.is_empty() {
            self.cx.report("waiting for its final snapshots");
        }
        let taken =
            futures::future::join_all(keepsakes.iter().map(|part| self.take_snapshot(part))).await;
        self.cx.renew_patience();
        taken.into_iter().collect::<Result<()>>().map_err(|fault| match fault {
            Fault::Stopped => fault,
            _ => Fault::Failed(format!(
                "not deleted, since its final snapshot failed: {fault}; retry, or clean up with --skipsnapshots"
            )),
        })
    }

    async fn take_snapshot(&self, part: &Part) -> Result<()> {
        let (session, journal) = (&self.cx.session, self.cx.journal()?);
        let noun = session.kind(&part.kind)?.traits().noun.to_owned();
        let step = Step {
            row: part.address.clone(),
            resource: part.resource.clone(),
            kind: part.kind.clone(),
            noun,
            action: Action::Create,
            cautions: vec![
                CautionKind::Note
                    .says(format!("billed until `cleanup --only {}` deletes it", part.resource)),
            ],
            ..Step::default()
        };
        journal.append(Event::RowAdded(Box::new(step.clone())));
        let result = Box::pin(converge(session, &step, part)).await;
        let (state, message) = match &result {
            Ok(()) => (RowState::Kept, String::new()),
            Err(Fault::Stopped) => (RowState::Waiting, String::new()),
            Err(fault) => (RowState::Failed, fault.to_string()),
        };
        journal.append(Event::Row { row: step.row, state, message, until: None });
        result
    }
}
