//! Carries out a step's turn in a release: its targets are drained, put back and waited for, and
//! one that does not become healthy leaves its balancer.

use std::sync::Arc;

use futures::future::join_all;
use mudeck_model::clock::scaled;
use mudeck_model::text::brief;
use mudeck_model::{Event, Record, Standing, Step, Turn};

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gate::Gate;
use crate::kind::{AnyKind, Phase, Target, Traffic};
use crate::lookup::find;
use crate::remove::Deletion;
use crate::session::Session;

/// One target, in the turn of one step.
struct Handling<'a> {
    /// It reports on the step's row, and has a deadline of its own.
    cx: Context,
    kind: &'static dyn AnyKind,
    step: &'a Step,
    turn: &'a Turn,
    record: Record,
}

/// Takes the step's targets out of their balancers, before it interrupts their service.
pub async fn drain(cx: &Context, step: &Step) -> Result<()> {
    let targets = targets_of(&cx.session, step)?;
    let drained = targets.iter().filter(|it| !it.turn.is_lenient).map(|target| async {
        target.await_company().await?;
        target.withdraw().await
    });
    let outcomes = join_all(drained.collect::<Vec<_>>()).await;
    cx.restart_timeout();
    outcomes.into_iter().collect()
}

/// Puts the step's targets back, and waits until they are healthy.
pub async fn rejoin(session: &Arc<Session>, step: &Step) -> Result<()> {
    let targets = targets_of(session, step)?;
    let rejoined = targets.iter().map(|target| async {
        target.register().await?;
        target.await_health().await
    });
    join_all(rejoined.collect::<Vec<_>>()).await.into_iter().collect()
}

/// For a step that has made a target, before that takes the place of another.
pub async fn await_newcomer(session: &Arc<Session>, step: &Step, record: &Record) -> Result<()> {
    match step.turn.as_ref().filter(|turn| turn.targets.is_empty()) {
        Some(turn) => Handling::new(session, step, turn, record.clone())?.await_health().await,
        None => Ok(()),
    }
}

fn targets_of<'a>(session: &Arc<Session>, step: &'a Step) -> Result<Vec<Handling<'a>>> {
    let Some((turn, journal)) = step.turn.as_ref().zip(session.journal.as_ref()) else {
        return Ok(Vec::new());
    };
    let present = |token| journal.ledger().record(token).filter(|it| !it.is_gone()).cloned();
    let records: Vec<_> = turn.targets.iter().filter_map(present).collect();
    records.into_iter().map(|record| Handling::new(session, step, turn, record)).collect()
}

impl<'a> Handling<'a> {
    fn new(session: &Arc<Session>, step: &'a Step, turn: &'a Turn, record: Record) -> Result<Self> {
        let kind = session.kind(&record.kind)?;
        let timeout = kind.info().timeout + turn.patience();
        let cx = Context::new(session, &record.site, &step.row, timeout);
        cx.focus(&record.token);
        Ok(Self { cx, kind, step, turn, record })
    }

    /// Reads the traffic until there is nothing to wait for. Once the turn's time is up, it returns
    /// what was still being waited for.
    async fn watch(&self, awaited: impl Fn(Traffic) -> Option<String>) -> Result<Option<String>> {
        let (session, patience) = (&self.cx.session, scaled(self.turn.patience()));
        let deadline = session.working_time() + patience;
        self.cx.restart_timeout();
        loop {
            match awaited(self.kind.traffic(&self.cx, &self.record.want).await?) {
                Some(reason) if session.working_time() < deadline => {
                    self.cx.wait(format!("waiting for health: {reason}")).await?
                }
                outcome => return Ok(outcome),
            }
        }
    }

    /// Another target may have failed since the plan was made.
    async fn await_company(&self) -> Result<()> {
        let is_last = |traffic: Traffic| {
            let is_last = traffic.own > 0 && traffic.own == traffic.healthy;
            (is_last && !self.turn.may_be_last).then(|| "no other target is healthy".to_owned())
        };
        match self.watch(is_last).await? {
            Some(reason) => Err(Fault::Failed(format!(
                "it was left serving, since {reason} now; mend the others, or groom again to see \
                 what that would interrupt"
            ))),
            None => Ok(()),
        }
    }

    async fn withdraw(&self) -> Result<()> {
        let permit = Gate::to_withdraw(self.step, &self.record)?;
        self.cx.restart_timeout();
        Deletion::new(&self.cx, &self.record)?.of_entry_alone(permit).await?;
        if !self.record.was_ready() {
            let token = self.record.token.clone();
            self.cx.journal()?.append(Event::Standing { token, standing: Standing::Gone });
        }
        Ok(())
    }

    async fn register(&self) -> Result<()> {
        // A run that was killed may have left it draining.
        loop {
            match find(&self.cx, self.kind, &self.record, None).await?.object.map(|it| it.phase) {
                Some(Phase::Deleting(reason)) => self.cx.wait(reason).await?,
                Some(_) => return Ok(()),
                None => break,
            }
        }
        self.cx.report("putting it back behind its balancer");
        self.kind.create(&self.cx, &Target::of(&self.record)).await.map(drop)
    }

    async fn await_health(&self) -> Result<()> {
        let complaint = self.watch(|traffic| traffic.complaint).await?;
        let Some(complaint) = complaint.filter(|_| !self.turn.is_lenient) else { return Ok(()) };
        self.withdraw().await?;
        Err(Fault::Failed(format!(
            "not healthy after {}: {complaint}; it has left the balancer, and the release has \
             stopped; groom with a fix, or with the earlier basket",
            brief(self.turn.patience())
        )))
    }
}
