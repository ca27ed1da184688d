//! Records for objects that exist already, and that a run is to take under management.

use std::collections::BTreeMap;

use mudeck_model::{Address, Ledger, Part, Record, Stage, State, Token, tags};

use crate::records::{draft, refreshed};
use crate::wanted::{Fields, Wanted};
use crate::{Observed, Result, Session};

/// `found` has the object for each part's address. A part that has its object needs no new record.
pub fn claim(
    session: &Session,
    ledger: &Ledger,
    parts: &[Part],
    found: &BTreeMap<Address, Observed>,
) -> Result<Vec<Record>> {
    let output = |address: &Address, name: &str| {
        found.get(address)?.outputs.by_name(name).map(str::to_owned)
    };
    let mut records = Vec::new();
    for part in parts {
        let Some(object) = found.get(&part.address) else { continue };
        match ledger.current(&part.address) {
            Some(record) if record.id() == Some(&object.id) => continue,
            Some(record) => records.push(Record { state: State::Released, ..record.clone() }),
            None => {}
        }
        let wanted = Wanted::new(session.kind(&part.kind)?, part, Fields::resolve(part, &output))?;
        let drafted = draft(&wanted, &*session.access.system)?;
        let record = Record {
            token: object.tag(tags::TOKEN).map_or(drafted.token.clone(), Token::from_stored),
            state: State::Current(Stage::Ready(object.id.clone())),
            outputs: object.outputs.clone(),
            ..drafted
        };
        records.push(refreshed(&wanted, record)?);
    }
    Ok(records)
}
