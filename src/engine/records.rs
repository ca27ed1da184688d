//! The record that a part's object has, or would have.

use mudeck_model::secret::concealed;
use mudeck_model::{Ledger, Record, Stage, Standing, State, System, Tags, Token, tags};

use crate::fault::Result;
use crate::wanted::Wanted;

/// The part's tags, and those that belong to one object.
pub fn tags_for(wanted: &Wanted, token: &Token, name: &str) -> Tags {
    let mut all = wanted.tags.clone();
    all.insert(tags::PART.into(), tags::portable(&wanted.part.address));
    all.insert(tags::TOKEN.into(), token.to_string());
    if !name.is_empty() {
        all.entry(tags::NAME.into()).or_insert_with(|| tags::portable(name));
    }
    all
}

/// The record for a part's next object, with a new token.
pub fn draft(wanted: &Wanted, system: &dyn System) -> Result<Record> {
    let name = wanted.part.name.first();
    let record = Record {
        token: Token::generate(system),
        site: wanted.part.site.clone(),
        asked_name: name.clone(),
        name,
        ..Record::default()
    };
    refreshed(wanted, record)
}

/// The same, for an object that may have to stand beside others of its address.
pub fn draft_beside(wanted: &Wanted, ledger: &Ledger, system: &dyn System) -> Result<Record> {
    let (part, info) = (wanted.part, wanted.kind.info());
    let (mut record, current) = (draft(wanted, system)?, ledger.current(&part.address));
    let mut others = ledger.spares(&part.address).into_iter().chain(current);
    if others.any(|other| info.folded(&other.name) == info.folded(&record.name)) {
        record.name = part.name.beside(&record.token);
    }
    if current.is_some() {
        record.state = State::new(Standing::Successor, Stage::Intended);
    }
    refreshed(wanted, record)
}

/// A record brought up to date with its part.
pub fn refreshed(wanted: &Wanted, record: Record) -> Result<Record> {
    let (part, info) = (wanted.part, wanted.kind.info());
    let mut want = concealed(&wanted.known_or_recorded(None)?);
    // The object was never given what the basket now says of these.
    for pointer in wanted.ignored(&record) {
        if let Some((new, old)) = want.pointer_mut(pointer).zip(record.want.pointer(pointer)) {
            *new = old.clone();
        }
    }
    Ok(Record {
        address: part.address.clone(),
        resource: part.resource.clone(),
        kind: part.kind.clone(),
        bare_name: part.name.bare,
        want,
        after: if info.outlives_dependencies { Vec::new() } else { part.after.clone() },
        tags: match info.is_tagged() {
            true => tags_for(wanted, &record.token, &record.name),
            false => Tags::new(),
        },
        protect: part.protect,
        retained: part.tags.contains_key(tags::RETAIN),
        ..record
    })
}
