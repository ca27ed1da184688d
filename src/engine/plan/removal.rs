//! Steps that delete, keep or leave recorded objects, and their order.

use std::collections::BTreeMap;

use mudeck_model::graph::drop_cyclic_edges;
use mudeck_model::{Action, CautionKind, Record, Step};

use crate::{KindInfo, Ownership, Result, Session};

pub fn step_for(
    session: &Session,
    record: &Record,
    action: Action,
    holds_address: bool,
) -> Result<Step> {
    let info = session.kind(&record.kind)?.info();
    let mut cautions = Vec::new();
    if action.deletes() && !session.consent.skip_cloud {
        let fate = match info {
            KindInfo { snapshots: true, .. } if !session.consent.skip_snapshots => {
                "go, after a final snapshot of each"
            }
            KindInfo { guards_data: true, .. } if !session.consent.delete_contents => {
                "are not deleted, and it stays if it has any"
            }
            _ => "will be lost",
        };
        cautions.extend(info.data.map(|data| CautionKind::Data.says(format!("{data} {fate}"))));
        cautions.extend(info.slow.map(|time| CautionKind::Slow.says(time)));
        if info.ownership == Ownership::Ensured {
            cautions.push(CautionKind::Note.says("the account shares it, so it is only forgotten"));
        }
    }

    Ok(Step {
        row: if holds_address && record.is_current() {
            record.address.clone()
        } else {
            record.address.superseded(&record.token)
        },
        resource: record.resource.clone(),
        kind: record.kind.clone(),
        noun: info.noun.to_owned(),
        name: record.label().to_owned(),
        action,
        token: Some(record.token.clone()),
        cautions,
        ..Step::default()
    })
}

/// For each record, the indexes of those that depend on it, and so must go first.
pub fn dependants(records: &[&Record]) -> Vec<Vec<usize>> {
    let mut by_address: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, record) in records.iter().enumerate() {
        by_address.entry(&record.address).or_default().push(index);
    }
    let mut dependants = vec![Vec::new(); records.len()];
    for (index, record) in records.iter().enumerate() {
        for needed in
            record.after.iter().filter_map(|address| by_address.get(address.as_str())).flatten()
        {
            dependants[*needed].push(index);
        }
    }
    // Records of different ages can disagree about which came first.
    drop_cyclic_edges(&vec![Vec::new(); records.len()], &mut dependants);
    dependants
}

/// Makes each step wait for those of its dependants.
pub fn order(steps: &mut [Step], dependants: &[Vec<usize>]) {
    for (index, first) in dependants.iter().enumerate() {
        let rows: Vec<_> = first.iter().map(|dependant| steps[*dependant].row.clone()).collect();
        steps[index].after.extend(rows);
    }
}
