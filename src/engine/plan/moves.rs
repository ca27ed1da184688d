//! Gives each wanted part the record of the object that it resolves to, before anything is planned.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::{Address, Ledger, Part, Record, Standing, Token};

use crate::identity::Key;
use crate::wanted::{Fields, Wanted};
use crate::{Ownership, Result, Session};

/// Changes the ledger, and returns the changed records, which the run begins by journalling.
///
/// A part can have a new address and the same object: a name that differs only in what the cloud
/// ignores, or an entry that is now written under another resource. Its record follows it, so that
/// the object is not deleted as dropped.
pub fn follow_moves(session: &Session, ledger: &mut Ledger, parts: &[Part]) -> Result<Vec<Record>> {
    let mut changed = Vec::new();
    // An entry's key holds its parent's id, so the parents move first.
    for ownership in [Ownership::Named, Ownership::Entry] {
        let moves = find_moves(session, ledger, parts, ownership)?;
        let moved = ledger.present().filter_map(|record| readdressed(record, &moves, ledger));
        let moved: Vec<_> = moved.collect();
        ledger.assume(&moved);
        let restored: Vec<_> =
            parts.iter().flat_map(|part| restored(ledger, &part.address)).collect();
        ledger.assume(&restored);
        changed.extend(moved.into_iter().chain(restored));
    }
    Ok(changed)
}

/// The part that each dropped address has become.
fn find_moves<'a>(
    session: &Session,
    ledger: &Ledger,
    parts: &'a [Part],
    ownership: Ownership,
) -> Result<BTreeMap<Address, &'a Part>> {
    let (accounts, mut moves) = (session.accounts(), BTreeMap::new());
    let wanted: BTreeSet<_> = parts.iter().map(|part| &part.address).collect();
    let asked_key = |record: &Record| -> Result<_> {
        let kind = session.kind(&record.kind)?;
        Ok(Key::new(kind, &record.site, &accounts, &record.asked_name, &record.want))
    };
    let mut dropped = BTreeMap::<Key, &Token>::new();
    for record in ledger.present().filter(|record| !wanted.contains(&record.address)) {
        if session.kind(&record.kind)?.info().ownership == ownership {
            dropped.extend(asked_key(record)?.zip(Some(&record.token)));
        }
    }
    let may_move =
        |part: &&Part| ownership == Ownership::Named || ledger.current(&part.address).is_none();
    for part in parts.iter().filter(may_move) {
        if dropped.is_empty() {
            break;
        }
        let fields = Fields::resolve(part, &|address, name| ledger.output_named(address, name));
        let key = Wanted::new(session.kind(&part.kind)?, part, fields, accounts.clone())?.key();
        let current = ledger.current(&part.address).map(asked_key).transpose()?.flatten();
        let key = key.filter(|key| current.as_ref() != Some(key));
        let record = key.and_then(|key| ledger.record(dropped.remove(&key)?));
        moves.extend(record.map(|record| (record.address.clone(), part)));
    }
    Ok(moves)
}

/// None if no move concerns the record.
fn readdressed(
    record: &Record,
    moves: &BTreeMap<Address, &Part>,
    ledger: &Ledger,
) -> Option<Record> {
    let mut addresses = record.after.iter().chain([&record.address]);
    addresses.find(|address| moves.contains_key(*address))?;
    let new = |address: &Address| moves.get(address).map_or(address, |part| &part.address).clone();
    // An entry goes with its parent, even if the basket has dropped it.
    let is_parent = |it: &&Address| record.parent.is_some() && it.resource() == record.resource;
    let mut leaders = [&record.address].into_iter().chain(record.after.iter().filter(is_parent));
    let leader = leaders.find_map(|address| moves.get(address));
    // Where the part has another object now, this is one that it can take back.
    let address = new(&record.address);
    let is_spare =
        address != record.address && record.is_current() && ledger.current(&address).is_some();
    let record = &if is_spare { record.with_standing(Standing::Replaced) } else { record.clone() };
    Some(Record {
        address,
        resource: leader.map_or(&record.resource, |part| &part.resource).clone(),
        after: record.after.iter().map(new).collect(),
        ..record.clone()
    })
}

/// Makes a replaced object current again if what replaced it was never ready. A journal of format 1
/// gives up the old object as soon as a replacement begins.
fn restored(ledger: &Ledger, address: &Address) -> Vec<Record> {
    let current = ledger.current(address);
    let old = ledger.spares(address).into_iter().find(|spare| spare.was_ready());
    let Some(old) = old.filter(|_| !current.is_some_and(Record::was_ready)) else {
        return Vec::new();
    };
    let successor = current.map(|current| current.with_standing(Standing::Successor));
    successor.into_iter().chain([old.with_standing(Standing::Current)]).collect()
}
