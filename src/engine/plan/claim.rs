//! Records for objects that exist already, and that a run is to take under management.

use std::collections::BTreeMap;

use crate::engine::survey::{describe, draft};
use crate::engine::{Result, Seen, Session};
use crate::model::{Part, Record, Standing, reference, tags};
use crate::store::Ledger;

/// `found` has the object for each part's address. A part that has its object already needs no record.
pub fn claim(
    session: &Session,
    ledger: &Ledger,
    parts: &[Part],
    found: &BTreeMap<String, Seen>,
) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for (part, seen) in parts.iter().filter_map(|part| Some((part, found.get(&part.address)?))) {
        match ledger.current(&part.address) {
            Some(record) if record.id.as_ref() == Some(&seen.id) => continue,
            // The one that it had is let go, never deleted.
            Some(record) => records.push(Record {
                standing: Standing::Gone,
                id: None,
                token: record.token.clone(),
                ..record.clone()
            }),
            None => {}
        }
        let kind = session.kind(&part.kind)?;
        let want = kind.normalise(reference::resolve(&part.want, &|address, name| {
            found.get(address)?.outputs.get(name).cloned()
        }))?;
        let mut record = Record {
            id: Some(seen.id.clone()),
            outputs: seen.outputs.clone(),
            settled: true,
            ..draft(kind.traits(), part, &want, None)
        };
        if let Some(token) = seen.tag(tags::TOKEN) {
            token.clone_into(&mut record.token);
        }
        records.push(describe(kind.traits(), part, &want, record));
    }
    Ok(records)
}
