//! The JSON of `status` and of a plan. Fields may be added, and never removed.

use mudeck_model::clock::Time;
use mudeck_model::{Change, Order};
use serde_json::{Value as Json, json};

use super::changes::has_key;
use super::{cost, health};
use crate::cost::CostChange;
use crate::status::{Listing, Resource, Status};

pub fn status(status: &Status, now: Time) -> Json {
    let resource = |resource: Resource| {
        let (singular, name) = (resource.address.type_name(), resource.address.name());
        let part = |row: &crate::status::Row| {
            let id = status.ledger.current(&row.step.row).and_then(|record| record.id());
            json!({
                "part": row.step.row,
                "state": status.state_of(row),
                "cloud_id": id,
                "message": status.reason(row, now),
            })
        };
        let mut fields = json!({
            "type": singular,
            "name": name,
            "state": resource.state(),
            "cloud_id": resource.main_record().and_then(|record| record.id()),
            "outputs": resource.outputs(),
            "message": resource.reason(now),
            "parts": resource.rows().map(part).collect::<Json>(),
        });
        if status.is_surveyed {
            fields["health"] = health::health_json(resource, now);
            fields["drift"] = health::drift_json(resource, now);
        }
        fields
    };
    let mut whole = json!(Listing::of(status));
    if status.is_surveyed {
        whole["health"] = health::overall_json(status.overall().as_ref(), now);
    }
    whole["resources"] = status.resources().map(resource).collect();
    whole["outputs"] = json!(status.ledger.deploy_outputs());
    whole["message"] = status.held.as_ref().unwrap_or(&status.closing).as_str().into();
    whole
}

fn change(change: &Change) -> Json {
    let mut fields = json!(Change { wording: None, ..change.clone() });
    fields["key"] = has_key(change).then(|| change.label()).into();
    if !change.diff.is_empty() {
        fields["diff"] = json!(change.diff);
    }
    fields
}

pub fn plan(order: &Order, change_in_cost: &CostChange) -> Json {
    let plan = &order.approval.plan;
    let step = |step: &mudeck_model::Step| {
        let mut fields = json!({
            "resource": step.resource,
            "part": step.row,
            "action": step.action.word(),
            "name": step.name,
            "changes": step.changes.iter().map(change).collect::<Json>(),
            "cautions": step.cautions,
        });
        if !step.adopts.is_empty() {
            fields["adopts"] = step.adopts.as_str().into();
        }
        fields
    };
    let renames = plan.renames.0.iter().map(|(from, to)| json!({"from": from, "to": to}));
    json!({
        "deploy_id": order.deploy.id,
        "action": plan.kind,
        "account": order.approval.account(),
        "regions": order.approval.regions,
        "has_changes": plan.has_changes(),
        "steps": plan.steps.iter().map(step).collect::<Json>(),
        "renames": renames.collect::<Json>(),
        "outputs": plan.outputs.iter().map(change).collect::<Json>(),
        "cost": cost::change_json(change_in_cost),
        "notices": plan.notes().collect::<Vec<_>>(),
        "refusals": plan.refusals.iter().map(|refusal| refusal.message.as_str()).collect::<Json>(),
    })
}
