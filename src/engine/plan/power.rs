//! The plan for stopping, starting or rebooting servers.

use super::{removal, select};
use crate::engine::{Result, Session};
use crate::model::{Action, CautionKind, Change, Plan, Power, RunKind};
use crate::store::Ledger;

pub fn power(
    session: &Session,
    ledger: &Ledger,
    selectors: &[String],
    power: Power,
) -> Result<Plan> {
    let mut plan = Plan { kind: RunKind::Groom, ..Plan::default() };
    let servers =
        ledger.present().filter(|record| record.settled && record.outputs.contains_key("ssh_user"));
    for address in select(selectors, &servers.map(|record| &*record.address).collect(), &mut plan) {
        let Some(record) = ledger.current(address) else { continue };
        let mut step = removal::step_for(session, record, Action::Update, true)?;
        step.power = Some(power);
        step.changes.push(Change {
            field: "power".into(),
            to: serde_json::to_value(power)?,
            ..Change::default()
        });
        if power == Power::Stop {
            step.cautions.push(CautionKind::Data.says(
                "its memory, its instance-store disks and an address that is not static are lost",
            ));
            step.cautions.push(CautionKind::Note.says("the next groom starts it again"));
        }
        plan.steps.push(step);
    }
    Ok(plan)
}
