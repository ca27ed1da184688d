//! Stops, starts or reboots one record's object.

use std::sync::Arc;

use super::context::Context;
use super::fault::{Fault, Result};
use super::kind::{Kind, Phase, Seen};
use super::session::Session;
use super::survey::survey;
use crate::model::{Event, Power, Record, Step};

async fn at_rest(
    cx: &Context,
    kind: &dyn Kind,
    record: &Record,
    is_awaited: impl Fn(&Seen) -> bool,
) -> Result<Seen> {
    loop {
        let found = survey(cx, kind, record, Some(&record.want))
            .await?
            .object
            .filter(|seen| seen.phase != Phase::Remains);
        let seen = found
            .ok_or_else(|| Fault::Failed("it is gone; `mudeck groom` makes it again".into()))?;
        match &seen.phase {
            Phase::Ready if is_awaited(&seen) => return Ok(seen),
            Phase::Pending(reason) | Phase::Deleting(reason) => cx.wait(reason).await?,
            _ => cx.wait("waiting for the change to show").await?,
        }
    }
}

pub async fn operate(
    session: &Arc<Session>,
    step: &Step,
    record: &Record,
    power: Power,
) -> Result<()> {
    let kind = session.kind(&record.kind)?;
    let cx = Context::new(session, &record.site, &step.row, kind.traits().patience);
    let runs = |seen: &Seen| seen.spec["running"] == true;
    cx.focus(&record.token);
    let seen = at_rest(&cx, kind, record, |_| true).await?;
    match (power, runs(&seen)) {
        (Power::Reboot, false) => {
            return Err(Fault::Failed("it is stopped; start it instead".into()));
        }
        (Power::Stop, false) | (Power::Start, true) => {}
        _ => kind.power(&cx, &seen, power).await?,
    }
    // Its addresses may have changed.
    let outputs =
        at_rest(&cx, kind, record, |seen| runs(seen) == (power != Power::Stop)).await?.outputs;
    cx.journal()?.append(Event::Record(Box::new(Record { outputs, ..record.clone() })));
    Ok(())
}
