//! Steps that delete, keep or leave recorded objects, and their order.

use std::collections::HashMap;

use crate::engine::Traits;
use crate::engine::{Ownership, Result, Session};
use crate::graph::drop_cyclic_edges;
use crate::model::{Action, CautionKind, Record, Standing, Step};

pub fn step_for(
    session: &Session,
    record: &Record,
    action: Action,
    holds_address: bool,
) -> Result<Step> {
    let traits = session.kind(&record.kind)?.traits();
    let mut cautions = Vec::new();
    if action.deletes() && !session.consent.skip_cloud {
        let fate = match traits {
            Traits { snapshots: true, .. } if !session.consent.skip_snapshots => {
                "go, after a final snapshot of each"
            }
            Traits { guards_data: true, .. } if !session.consent.empty_buckets => {
                "are not deleted, and it stays if it has any"
            }
            _ => "will be lost",
        };
        cautions.extend(traits.data.map(|data| CautionKind::Data.says(format!("{data} {fate}"))));
        cautions.extend(traits.slow.map(|time| CautionKind::Slow.says(time)));
        if traits.ownership == Ownership::Ensured {
            cautions.push(CautionKind::Note.says("the account shares it, so it is only forgotten"));
        }
    }
    let mark: String = record.token.chars().take(4).collect();
    Ok(Step {
        row: if holds_address && record.standing == Standing::Current {
            record.address.clone()
        } else {
            format!("{} (old {mark})", record.address)
        },
        resource: record.resource.clone(),
        kind: record.kind.clone(),
        noun: traits.noun.to_owned(),
        name: record.label().to_owned(),
        action,
        token: Some(record.token.clone()),
        cautions,
        ..Step::default()
    })
}

/// For each record, the places of those that depend on it, and so must go first.
pub fn dependants(records: &[&Record]) -> Vec<Vec<usize>> {
    let mut by_address: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, record) in records.iter().enumerate() {
        by_address.entry(&record.address).or_default().push(place);
    }
    let mut dependants = vec![Vec::new(); records.len()];
    for (place, record) in records.iter().enumerate() {
        for needed in
            record.after.iter().filter_map(|address| by_address.get(address.as_str())).flatten()
        {
            dependants[*needed].push(place);
        }
    }
    // Records of different ages can disagree about which came first.
    drop_cyclic_edges(&vec![Vec::new(); records.len()], &mut dependants);
    dependants
}

/// Makes each step wait for those of its dependants.
pub fn order(steps: &mut [Step], dependants: &[Vec<usize>]) {
    for (place, first) in dependants.iter().enumerate() {
        let rows: Vec<_> = first.iter().map(|dependant| steps[*dependant].row.clone()).collect();
        steps[place].after.extend(rows);
    }
}
