//! The final snapshots of an object: taken once it has stopped and before it is deleted, or else by
//! the cloud as it deletes it.

use futures::future::join_all;
use mudeck_model::{Action, Event, Part, Record, RowState, Step, Token};

use crate::context::Context;
use crate::converge::converge;
use crate::fault::{Fault, Result};
use crate::kind::{AnyKind, Observed, Target};

impl Context {
    /// Whether the object of this record may go only with a final snapshot. What the plan does not
    /// name was made by this run, and holds nothing yet.
    pub fn owes_snapshot(&self, token: &Token) -> bool {
        !self.session.consent.skip_snapshots && self.session.gate.deletion(token).is_some()
    }
}

/// Records the snapshots that the cloud took as it deleted an object. It comes before the record is
/// marked as gone, so that a run which is killed in between leaves it to the next.
pub async fn claim_final_snapshots(
    cx: &Context,
    kind: &dyn AnyKind,
    record: &Record,
) -> Result<()> {
    let object = Observed::new(record.label(), record.want.clone());
    for part in kind.final_snapshots(record, &object)? {
        let (name, spec) = (part.name.first(), part.want.clone());
        let last_want = spec.clone();
        let target = Target { name, spec, last_want, existence_only: true, ..Target::default() };
        if !cx.session.kind(&part.kind)?.observe(cx, &target).await?.is_empty() {
            take(cx, &part).await?;
        }
    }
    Ok(())
}

/// `has_run_since` says that the object was found running, so that any earlier snapshot is stale.
pub async fn take_final_snapshots(
    cx: &Context,
    kind: &dyn AnyKind,
    record: &Record,
    object: &Observed,
    has_run_since: bool,
) -> Result<()> {
    let parts = kind.final_snapshots(record, object)?;
    if !parts.is_empty() {
        cx.report("waiting for its final snapshots");
    }
    let taken = join_all(parts.iter().map(|part| take_fresh(cx, part, has_run_since))).await;
    cx.restart_timeout();
    taken.into_iter().collect::<Result<()>>().map_err(|fault| match fault {
        Fault::Stopped => fault,
        _ => Fault::Failed(format!(
            "not deleted, since its final snapshot failed: {fault}; retry, or clean up with \
             --skipsnapshots"
        )),
    })
}

/// An earlier plan's snapshot may lack what was written since, so the new one goes beside it. With
/// a home folder that is out of date, such a snapshot shows only once it is looked for.
async fn take_fresh(cx: &Context, first: &Part, has_run_since: bool) -> Result<()> {
    let (journal, mut part) = (cx.journal()?, first.clone());
    let is_by_order = |part: &Part| {
        let ledger = journal.ledger();
        ledger.current(&part.address).map(|record| ledger.is_made_by_order(&record.token))
    };
    for number in 2.. {
        if is_by_order(&part).is_none_or(|is_by_order| is_by_order && !has_run_since) {
            take(cx, &part).await?;
            if is_by_order(&part) != Some(false) {
                break;
            }
        }
        part.address = first.address.child(&number.to_string());
    }
    Ok(())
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
