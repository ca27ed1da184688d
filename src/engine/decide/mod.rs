//! The one decision about a part. A plan shows it, and a run carries it out and decides again,
//! until nothing is left to do. Nothing here calls a cloud, reads a clock or writes.

use mudeck_model::{Action, Deploy, Record, tags};

use crate::diff::Diff;
use crate::fault::{Fault, Result};
use crate::kind::{Observed, Ownership, Phase};
use crate::lookup::{Found, indistinguishable};
use crate::records::refreshed;
use crate::wanted::Wanted;

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What a run must do first. It then observes and decides again.
    pub first: Option<First>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub enum First {
    /// The object exists, and the journal does not know of it yet.
    Record(Observed),
    /// A create that was sent twice made these too.
    DeleteTwins(Vec<String>),
    /// The cloud is at work, in these words.
    Wait(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Unchanged,
    Update(Diff),
    /// An earlier create has yet to be seen through. Its diff may be empty.
    Finish(Diff),
    Replace(Diff),
    Create(Absence),
    /// A stranger's object is in the way. The text says whose.
    NameTaken(String),
}

/// Why a part has no object that can serve.
#[derive(Clone, Debug, PartialEq)]
pub enum Absence {
    /// It has no record.
    New,
    /// The same create was begun before, and nothing came of it. It is sent with the same token,
    /// so that the cloud can tell a repeat and we can tell a twin.
    Unanswered,
    /// The record's object is not there, and the record is of no more use.
    Vanished,
    /// The record's object will never be ready, for this reason, and must be deleted.
    Broken(String),
    /// The record's object is gone, but has left data behind.
    LeftRemains,
}

/// The record that a decision is about.
#[derive(Clone, Copy)]
pub enum Basis<'a> {
    /// The current record at the part's address, or a spare one that is to take it.
    Recorded(&'a Record),
    /// The part has none, and this is the one that a new object would have.
    Draft(&'a Record),
}

impl<'a> Basis<'a> {
    pub fn record(self) -> &'a Record {
        match self {
            Self::Recorded(record) | Self::Draft(record) => record,
        }
    }
}

/// `found.others` must not hold what the deploy's other records account for.
pub fn decide(deploy: &Deploy, basis: Basis, found: &Found, wanted: &Wanted) -> Result<Decision> {
    let record = basis.record();
    let is_draft = matches!(basis, Basis::Draft(_));
    let serving = found.object.as_ref().filter(|object| {
        matches!(
            object.phase,
            Phase::Ready | Phase::Unconfirmed | Phase::Pending(_) | Phase::Stuck(_)
        )
    });
    let (verdict, unrecorded) = match serving {
        Some(object) => (compare(record, object, wanted)?, None),
        None => match sort_others(deploy, found, wanted)? {
            Others::Stranger(message) => (Verdict::NameTaken(message), None),
            Others::Ours(ours) => (Verdict::Create(absence(basis, found, wanted)?), ours),
        },
    };
    let to_record = found.object.as_ref().or(unrecorded).filter(|_| is_draft);
    let has_twins = record.may_have_twins() && !found.twins.is_empty();
    let first = match (to_record, found.object.as_ref().map(|object| &object.phase)) {
        (Some(Observed { phase: Phase::Deleting(reason), .. }), _) => {
            Some(First::Wait(reason.clone()))
        }
        (Some(object), _) => Some(First::Record(object.clone())),
        _ if has_twins => {
            Some(First::DeleteTwins(found.twins.iter().map(|twin| twin.id.clone()).collect()))
        }
        (_, Some(Phase::Pending(reason) | Phase::Deleting(reason))) => {
            Some(First::Wait(reason.clone()))
        }
        (_, Some(Phase::Ready)) if found.may_hide_twin => {
            Some(First::Wait("looking for a twin from an unanswered create".into()))
        }
        _ => None,
    };
    Ok(Decision { first, verdict })
}

fn compare(record: &Record, object: &Observed, wanted: &Wanted) -> Result<Verdict> {
    let diff = Diff::of(record, object, wanted)?;
    if object.is_foreign && !diff.replaces() && !wanted.part.overrides {
        return Err(Fault::NameTaken(format!(
            "the {} {} was written by someone else; `override_existing: true` overwrites it",
            wanted.kind.info().noun,
            object.id
        )));
    }
    Ok(if diff.replaces() {
        Verdict::Replace(diff)
    } else if !record.was_ready() && record.may_exist() {
        Verdict::Finish(diff)
    } else if diff.is_empty() && !matches!(object.phase, Phase::Stuck(_)) {
        Verdict::Unchanged
    } else {
        Verdict::Update(diff)
    })
}

fn absence(basis: Basis, found: &Found, wanted: &Wanted) -> Result<Absence> {
    Ok(match (found.object.as_ref().map(|object| &object.phase), basis) {
        (Some(Phase::Broken(reason)), _) => Absence::Broken(reason.clone()),
        (Some(Phase::Remains), _) => Absence::LeftRemains,
        (_, Basis::Draft(_)) => Absence::New,
        (_, Basis::Recorded(record)) => {
            let is_same_request =
                refreshed(wanted, record.clone())? == *record && record.site == wanted.part.site;
            let name_is_free =
                found.others.is_empty() || wanted.kind.info().ownership != Ownership::Named;
            let can_repeat = record.id().is_none() && is_same_request && name_is_free;
            if can_repeat { Absence::Unanswered } else { Absence::Vanished }
        }
    })
}

enum Others<'a> {
    /// None of them is a stranger's. This one, if any, has our tags for the part but no record.
    Ours(Option<&'a Observed>),
    Stranger(String),
}

fn sort_others<'a>(deploy: &Deploy, found: &'a Found, wanted: &Wanted) -> Result<Others<'a>> {
    let is_ours = |other: &Observed| {
        other.tag(tags::DEPLOY) == Some(&deploy.id)
            && other.tag(tags::OWNER) == Some(&deploy.owner)
            && other.tag(tags::PART) == Some(&tags::portable(&wanted.part.address))
            && other.tag(tags::TOKEN).is_some()
    };
    let mut others = found.others.iter().filter(|other| !matches!(other.phase, Phase::Broken(_)));
    let Some(stranger) = others.clone().find(|other| !is_ours(other)) else {
        let first = others.next();
        let token = first.and_then(|first| first.tag(tags::TOKEN));
        return match others.find(|other| other.tag(tags::TOKEN) == token).zip(first) {
            Some((one, other)) => Err(indistinguishable([&*one.id, &*other.id].into_iter())),
            None => Ok(Others::Ours(first)),
        };
    };
    let whose = match (stranger.tag(tags::DEPLOY), stranger.tag(tags::OWNER)) {
        (Some(id), _) if deploy.id != id => format!("the deploy {id}"),
        (Some(id), Some(owner)) if owner != deploy.owner => format!("another owner's deploy {id}"),
        _ => "someone else".to_owned(),
    };
    Ok(Others::Stranger(format!(
        "the {} {} already exists and belongs to {whose}; mudeck will not touch it, so choose \
         another name",
        wanted.kind.info().noun,
        stranger.id
    )))
}

impl Decision {
    /// What a plan calls it.
    pub fn action(&self) -> Action {
        match self.verdict {
            Verdict::Unchanged => Action::None,
            Verdict::Update(_) => Action::Update,
            Verdict::Finish(_) | Verdict::Create(_) | Verdict::NameTaken(_) => Action::Create,
            Verdict::Replace(_) => Action::Replace,
        }
    }
}

#[cfg(test)]
mod tests;
