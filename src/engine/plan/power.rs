//! The plan for stopping, starting or rebooting objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use mudeck_model::{
    Action, CautionKind, Change, Ledger, Plan, Power, Record, RefusalCause, RunKind,
};

use super::{release, removal, select};
use crate::{Result, Session};

pub async fn power(
    session: &Arc<Session>,
    ledger: &Ledger,
    selectors: &[String],
    power: Power,
) -> Result<Plan> {
    let mut plan = Plan { kind: RunKind::Groom, ..Plan::default() };
    let lost_on_stop = |record: &Record| session.kind(&record.kind).ok()?.info().lost_on_stop;
    let switchable =
        ledger.present().filter(|record| record.was_ready() && lost_on_stop(record).is_some());
    let switchable: BTreeSet<_> = switchable.map(|record| &record.address).collect();
    let (others, selectors): (Vec<_>, Vec<_>) = selectors.iter().cloned().partition(|word| {
        ledger.present().any(|record| record.resource.matches(word))
            && !switchable.iter().any(|address| address.matches(word))
    });
    for word in others {
        let message = format!("`{word}` has no power switch; name a server that is deployed");
        plan.refuse(RefusalCause::BadSelector, message);
    }
    for address in select(&selectors, &switchable, &mut plan) {
        let Some(record) = ledger.current(address) else { continue };
        let mut step = removal::step_for(session, record, Action::Update, true)?;
        step.power = Some(power);
        let to = serde_json::to_value(power)?;
        step.changes.push(Change { field: "power".into(), to, ..Change::default() });
        if power == Power::Stop {
            step.cautions.extend(lost_on_stop(record).map(|loss| CautionKind::Data.says(loss)));
            step.cautions.push(CautionKind::Note.says("the next groom starts it again"));
        }
        plan.steps.push(step);
    }
    release::arrange(session, ledger, &Default::default(), &Default::default(), &mut plan).await?;
    Ok(plan)
}
