//! Takes the final snapshots of an object that has stopped and is about to be deleted.

use futures::future::join_all;
use mudeck_model::{Action, Event, Ledger, Part, Record, RowState, Step};

use crate::context::Context;
use crate::converge::converge;
use crate::fault::{Fault, Result};
use crate::kind::{AnyKind, Observed};

/// `has_run_since` says that the object was found running, so that any earlier snapshot is stale.
pub async fn take_final_snapshots(
    cx: &Context,
    kind: &dyn AnyKind,
    record: &Record,
    object: &Observed,
    has_run_since: bool,
) -> Result<()> {
    let mut parts = kind.final_snapshots(record, object)?;
    if !parts.is_empty() {
        cx.report("waiting for its final snapshots");
    }
    for part in &mut parts {
        move_past_stale(part, &cx.journal()?.ledger(), has_run_since);
    }
    let taken = join_all(parts.iter().map(|part| take(cx, part))).await;
    cx.restart_timeout();
    taken.into_iter().collect::<Result<()>>().map_err(|fault| match fault {
        Fault::Stopped => fault,
        _ => Fault::Failed(format!(
            "not deleted, since its final snapshot failed: {fault}; retry, or clean up with \
             --skipsnapshots"
        )),
    })
}

/// An earlier plan's snapshot may lack what was written since, so the new one goes beside it.
fn move_past_stale(part: &mut Part, ledger: &Ledger, has_run_since: bool) {
    let first = part.address.clone();
    for number in 2.. {
        let is_stale = |earlier: &Record| has_run_since || !ledger.is_new_in_order(&earlier.token);
        if !ledger.current(&part.address).is_some_and(is_stale) {
            return;
        }
        part.address = first.child(&number.to_string());
    }
}

async fn take(cx: &Context, part: &Part) -> Result<()> {
    let (session, journal) = (&cx.session, cx.journal()?);
    let mut step = Step {
        row: part.address.clone(),
        resource: part.resource.clone(),
        kind: part.kind.clone(),
        noun: session.kind(&part.kind)?.info().noun.to_owned(),
        action: Action::Create,
        ..Step::default()
    };
    step.note(format!("billed until `cleanup --only {}` deletes it", part.resource));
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
