//! Stops, starts or reboots one record's object.

use std::sync::Arc;
use std::time::Duration;

use mudeck_model::clock::{scaled, seconds};
use mudeck_model::{Event, Power, Record, Step};

use super::context::Context;
use super::fault::{Fault, Result};
use super::gate::Gate;
use super::kind::{AnyKind, Observed, Phase};
use super::session::Session;
use crate::lookup::find;
use crate::rollout;

/// A reboot is only queued, and no state shows it. A target that is put back at once could pass its
/// health check before it has gone down.
const TIME_TO_GO_DOWN: Duration = seconds(30);

/// Waits until the object is ready, and as `is_awaited` wants it.
async fn at_rest(
    cx: &Context,
    kind: &dyn AnyKind,
    record: &Record,
    is_awaited: impl Fn(&Observed) -> bool,
) -> Result<Observed> {
    loop {
        let found = find(cx, kind, record, Some(&record.want))
            .await?
            .object
            .filter(|object| object.phase != Phase::Remains);
        let object = found
            .ok_or_else(|| Fault::Failed("it is gone; `mudeck groom` makes it again".into()))?;
        match &object.phase {
            Phase::Ready if is_awaited(&object) => return Ok(object),
            Phase::Pending(reason) | Phase::Deleting(reason) => cx.wait(reason).await?,
            _ => cx.wait("waiting for the change to show").await?,
        }
    }
}

pub async fn switch(
    session: &Arc<Session>,
    step: &Step,
    record: &Record,
    power: Power,
) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.info().timeout);
    let runs = |object: &Observed| kind.is_running(object);
    cx.focus(&record.token);
    let object = at_rest(&cx, kind, record, |_| true).await?;
    match (power, runs(&object)) {
        (Power::Reboot, false) => {
            return Err(Fault::Failed("it is stopped; start it instead".into()));
        }
        (Power::Stop, false) | (Power::Start, true) => {}
        _ => {
            rollout::drain(&cx, step).await?;
            kind.power(&cx.with(Gate::to_carry_out(step)), &object, power).await?
        }
    }
    if power == Power::Reboot && step.turn.is_some() {
        let until = cx.working_time() + scaled(TIME_TO_GO_DOWN);
        while cx.working_time() < until {
            cx.wait("giving it time to go down").await?;
        }
    }
    // Its addresses may have changed.
    let outputs =
        at_rest(&cx, kind, record, |object| runs(object) == (power != Power::Stop)).await?.outputs;
    cx.journal()?.append(Event::record(Record { outputs, ..record.clone() }));
    rollout::rejoin(session, step).await
}
