//! Records for objects that exist already, and that a run is to take under management.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::{
    Action, Address, Change, Ledger, Part, Plan, Record, Stage, State, Step, Subject, Token, tags,
};

use super::removal;
use crate::records::{draft, refreshed};
use crate::wanted::{Fields, Wanted, tag_field};
use crate::{Observed, Result, Session};

#[derive(Default)]
pub struct Claims {
    /// The records that the run begins by journalling.
    pub records: Vec<Record>,
    /// The steps that take our tags off what has been let go.
    steps: Vec<Step>,
}

impl Claims {
    /// Marks each step that adopts an object, and adds those that let one go.
    pub fn show_in(self, plan: &mut Plan) {
        let claimed = self.records.iter().filter(|record| record.awaits_tags && !record.is_gone());
        let ids: BTreeMap<_, _> = claimed.map(|record| (&record.address, record.label())).collect();
        for step in plan.steps.iter_mut().filter(|step| step.token.is_none()) {
            let Some(id) = ids.get(&step.row) else { continue };
            // What cannot be tagged needs no write, but taking it still needs approval.
            if step.action == Action::None {
                step.action = Action::Update;
            }
            if step.action.writes() {
                step.adopts = (*id).to_owned();
            }
        }
        plan.steps.extend(self.steps);
    }
}

/// `found` has the object for each part's address. A part that has its object needs no new record.
pub fn claim(
    session: &Session,
    ledger: &Ledger,
    parts: &[Part],
    found: &BTreeMap<Address, Observed>,
) -> Result<Claims> {
    let output = |address: &Address, name: &str| {
        found.get(address)?.outputs.by_name(name).map(str::to_owned)
    };
    let mut claims = let_go(session, ledger, found)?;
    for part in parts {
        let Some(object) = found.get(&part.address) else { continue };
        if ledger.current(&part.address).is_some_and(|record| record.id() == Some(&object.id)) {
            continue;
        }
        let (kind, fields) = (session.kind(&part.kind)?, Fields::resolve(part, &output));
        let wanted = Wanted::new(kind, part, fields, session.accounts())?;
        let drafted = draft(&wanted, &*session.access.system)?;
        // A copy has the token of its original, whose record it must not take.
        let is_own =
            |token: &Token| ledger.record(token).is_none_or(|it| it.id() == Some(&object.id));
        let token = object.tag(tags::TOKEN).map(Token::from_stored).filter(is_own);
        let record = Record {
            token: token.unwrap_or(drafted.token.clone()),
            state: State::Current(Stage::Ready(object.id.clone())),
            outputs: object.outputs.clone(),
            awaits_tags: true,
            ..drafted
        };
        claims.records.push(refreshed(&wanted, record)?);
    }
    Ok(claims)
}

/// Releases each object whose address goes to another, and the rest of a resource whose own does.
fn let_go(
    session: &Session,
    ledger: &Ledger,
    found: &BTreeMap<Address, Observed>,
) -> Result<Claims> {
    let is_displaced = |address: &Address| {
        let both = ledger.current(address).zip(found.get(address));
        both.is_some_and(|(record, object)| record.id() != Some(&object.id))
    };
    let claimed: BTreeSet<_> = found.values().map(|object| object.id.as_str()).collect();
    let mut claims = Claims::default();
    for record in ledger.present() {
        let is_claimed = record.id().is_some_and(|id| claimed.contains(id));
        if is_claimed || !is_displaced(&record.address) && !is_displaced(&record.resource) {
            continue;
        }
        claims.records.push(Record { state: State::Released, ..record.clone() });
        if session.kind(&record.kind)?.info().is_tagged() {
            let mut step = removal::step_for(session, record, Action::LetGo, false)?;
            let (field, from) = (tag_field(tags::DEPLOY), session.deploy.id.as_str().into());
            step.changes.push(Change { field, from, subject: Subject::Tag, ..Change::default() });
            step.note("it is let go: it stays, without the deploy's tags");
            claims.steps.push(step);
        }
    }
    Ok(claims)
}
