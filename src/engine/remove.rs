//! Deletes one record's object, or marks it as kept. Deleted means that a fresh look finds nothing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mudeck_model::clock::{minutes, scaled};
use mudeck_model::{
    Action, Address, CautionKind, Event, Part, Record, RowState, Standing, Step, tags,
};
use tokio::time::Instant;

use super::context::Context;
use super::converge::converge;
use super::fault::{Fault, Result};
use super::kind::{AnyKind, Observed, Ownership, Phase, Target};
use super::session::Session;
use crate::lookup::{find, find_despite_lag};

/// How long a deleted object may still be listed before the delete is sent again.
const LINGER: Duration = minutes(1);

pub async fn remove(session: &Arc<Session>, step: &Step, record: &Record) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.info().timeout);
    let is_forgotten = session.consent.skip_cloud
        || kind.info().ownership == Ownership::Ensured
        || has_lost_parent(&cx, record).await?;
    if is_forgotten {
        cx.journal()?
            .append(Event::Standing { token: record.token.clone(), standing: Standing::Gone });
        return Ok(());
    }
    Deletion::new(&cx, kind, record).of_all().await
}

/// Deletes, in mid-run, what a resource has besides the step that asks.
pub async fn delete_rest_of(cx: &Context, resource: &Address) -> Result<()> {
    let is_deleted = |record: &&Record| record.resource == *resource && record.address != cx.row;
    let to_delete: Vec<_> = cx.journal()?.ledger().present().filter(is_deleted).cloned().collect();
    for record in to_delete.iter().rev() {
        let mut deletion = Deletion::new(cx, cx.session.kind(&record.kind)?, record);
        deletion.takes_snapshots = false;
        deletion.of_all().await?;
        cx.journal()?.append(Event::row(&record.address, RowState::Deleted, ""));
    }
    Ok(())
}

/// A parent with a bare name may have been deleted and made again by a stranger. Then what is
/// inside it is not ours either.
async fn has_lost_parent(cx: &Context, record: &Record) -> Result<bool> {
    let parent =
        record.parent.as_ref().and_then(|token| cx.journal().ok()?.ledger().record(token).cloned());
    let Some(parent) = parent.filter(|parent| parent.bare_name) else { return Ok(false) };
    Ok(find(cx, cx.session.kind(&parent.kind)?, &parent, None).await?.object.is_none())
}

pub async fn keep(session: &Arc<Session>, step: &Step, record: &Record) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.info().timeout);
    let mut kept = Record { retained: true, ..record.clone() };
    if kind.info().is_tagged() && !session.consent.skip_cloud {
        cx.focus(&record.token);
        let mark = [(tags::RETAIN.to_owned(), "true".to_owned())].into();
        match find_despite_lag(&cx, kind, record, None).await?.object {
            Some(object)
                if object.tag(tags::RETAIN).is_none() && object.phase != Phase::Remains =>
            {
                kind.retag(&cx, &object, &mark, &[]).await?
            }
            Some(_) => {}
            None => kept.state = kept.state.with_standing(Standing::Gone),
        }
        kept.tags.extend(mark);
    }
    cx.journal()?.append(Event::record(kept));
    Ok(())
}

pub struct Deletion<'a> {
    cx: &'a Context,
    kind: &'static dyn AnyKind,
    record: Record,
    /// When each delete was sent, by id and by whether it was for the remains.
    sent: BTreeMap<(String, bool), Instant>,
    blocked_since: Option<Instant>,
    takes_snapshots: bool,
}

impl<'a> Deletion<'a> {
    pub fn new(cx: &'a Context, kind: &'static dyn AnyKind, record: &Record) -> Self {
        cx.focus(&record.token);
        let takes_snapshots = !cx.session.consent.skip_snapshots;
        Self {
            cx,
            kind,
            record: record.clone(),
            sent: BTreeMap::new(),
            blocked_since: None,
            takes_snapshots,
        }
    }

    pub async fn of_all(mut self) -> Result<()> {
        let journal = self.cx.journal()?;
        let mut found = find_despite_lag(self.cx, self.kind, &self.record, None).await?;
        if let Some(object) =
            found.object.as_ref().filter(|_| !self.record.was_ready() || self.record.is_gone())
        {
            // Once it has been seen, its absence needs no waiting for.
            self.record.state = self.record.state.with_id(&object.id);
            let mut state = self.record.state.clone();
            if self.record.is_gone() {
                // It was given up, and has turned up since. Its address may be another's by now.
                state = state.with_standing(Standing::Replaced);
            }
            journal.append(Event::record(Record { state, ..self.record.clone() }));
        }
        while let Some(object) = found.object.filter(|object| !self.will_lapse(object)) {
            if self.record.was_ready() && self.takes_snapshots && self.sent.is_empty() {
                self.take_snapshots(&object).await?;
            }
            found.twins.push(object);
            self.send_deletes(&found.twins).await?;
            found = find(self.cx, self.kind, &self.record, None).await?;
        }
        journal
            .append(Event::Standing { token: self.record.token.clone(), standing: Standing::Gone });
        Ok(())
    }

    pub async fn of_twins(mut self) -> Result<()> {
        loop {
            let twins = find(self.cx, self.kind, &self.record, None).await?.twins;
            if twins.is_empty() {
                return Ok(());
            }
            self.send_deletes(&twins).await?;
        }
    }

    /// Whether the cloud will go on listing it for a time, whatever we do.
    fn will_lapse(&self, object: &Observed) -> bool {
        object.phase == Phase::Unconfirmed
            || matches!(object.phase, Phase::Broken(_))
                && self.sent.contains_key(&(object.id.clone(), false))
    }

    /// Sends what deletes are due, and otherwise waits.
    async fn send_deletes(&mut self, objects: &[Observed]) -> Result<()> {
        let mut waits_for = None;
        for object in objects {
            let key = (object.id.clone(), object.phase == Phase::Remains);
            match &object.phase {
                Phase::Deleting(reason) => waits_for = Some(reason.clone()),
                _ if self.sent.get(&key).is_some_and(|at| at.elapsed() < scaled(LINGER)) => {
                    waits_for = Some("waiting for it to disappear".to_owned());
                }
                _ => {
                    if self.blocked_since.is_none() {
                        self.cx.report(format!("deleting {}", object.id));
                    }
                    match self.kind.delete(self.cx, &Target::of(&self.record), object).await {
                        Ok(()) => drop(self.sent.insert(key, Instant::now())),
                        Err(Fault::Blocked { by, timeout }) => {
                            waits_for = Some(self.wait_on_blocker(by, timeout)?)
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

    fn wait_on_blocker(&mut self, by: String, timeout: Duration) -> Result<String> {
        if self.blocked_since.get_or_insert_with(Instant::now).elapsed() > scaled(timeout) {
            return Err(Fault::Failed(format!(
                "blocked by {by}; remove that, then run `mudeck retry`"
            )));
        }
        Ok(format!("blocked by {by}"))
    }

    async fn take_snapshots(&self, object: &Observed) -> Result<()> {
        let final_snapshots = self.kind.final_snapshots(&self.record, object)?;
        if !final_snapshots.is_empty() {
            self.cx.report("waiting for its final snapshots");
        }
        let taken =
            futures::future::join_all(final_snapshots.iter().map(|part| self.take_snapshot(part)))
                .await;
        self.cx.restart_timeout();
        taken.into_iter().collect::<Result<()>>().map_err(|fault| match fault {
            Fault::Stopped => fault,
            _ => Fault::Failed(format!(
                "not deleted, since its final snapshot failed: {fault}; retry, or clean up with \
                 --skipsnapshots"
            )),
        })
    }

    async fn take_snapshot(&self, part: &Part) -> Result<()> {
        let (session, journal) = (&self.cx.session, self.cx.journal()?);
        let noun = session.kind(&part.kind)?.info().noun.to_owned();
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
        journal.append(Event::row(&step.row, state, message));
        result
    }
}
