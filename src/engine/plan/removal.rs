//! Steps that delete, keep or leave recorded objects: what they say, and their order.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use mudeck_model::graph::drop_cyclic_edges;
use mudeck_model::{Action, CautionKind, Change, Ledger, Record, Step, Token, tags};
use serde_json::json;

use crate::contents::{count, flag_to_lose, is_countable};
use crate::identity::mentions;
use crate::lookup::find;
use crate::{Contents, Context, Fault, KindInfo, Ownership, Result, Session, with_head_start};

/// What a plan sees of an object that it may delete. What cannot be read is left out, since the
/// run looks again before it deletes.
#[derive(Default)]
pub struct Inspection {
    id: Option<String>,
    twins: Vec<String>,
    /// Its object has gone, and one without its token has its name.
    has_lost_name: bool,
    pub is_tagged_protected: bool,
    /// A cleanup has kept it, whether or not this journal says so.
    pub is_tagged_kept: bool,
    /// The import of the deploy that last changed it.
    pub writer: Option<String>,
    pub contents: Option<Contents>,
    /// Why it cannot be told from a copy.
    pub doubt: Option<String>,
}

/// In the order of the records.
pub async fn inspect(session: &Arc<Session>, ledger: &Ledger, all: &[&Record]) -> Vec<Inspection> {
    let mut entries = BTreeMap::<&Token, Vec<Record>>::new();
    for entry in ledger.present() {
        entry
            .parent
            .iter()
            .for_each(|parent| entries.entry(parent).or_default().push(entry.clone()));
    }
    let entries_in = |record: &Record| entries.get(&record.token).map_or(&[][..], Vec::as_slice);
    let looks = all.iter().map(|record| inspect_one(session, record, entries_in(record)));
    join_all(looks.collect::<Vec<_>>()).await
}

async fn inspect_one(session: &Arc<Session>, record: &Record, entries: &[Record]) -> Inspection {
    let kind = match session.kind(&record.kind) {
        Ok(kind) if kind.info().is_tagged() && !session.consent.skip_cloud => kind,
        _ => return Inspection::default(),
    };
    let cx = Context::query(session, &record.site);
    // A stranger may have taken a bare name, and its contents are none of our business.
    let expected_id =
        record.id().filter(|_| record.was_ready() && !record.is_gone() && !record.bare_name);
    let early_count = async {
        // The looks take their turns first, since they have more calls to follow.
        tokio::task::yield_now().await;
        Some(kind.contents(&cx, expected_id?, entries).await)
    };
    let (found, early_count) =
        with_head_start(find(&cx, kind, record, None), early_count.boxed()).await;
    let found = match found {
        Ok(found) => found,
        Err(Fault::NameTaken(doubt)) => {
            return Inspection { doubt: Some(doubt), ..Inspection::default() };
        }
        Err(_) => return Inspection::default(),
    };
    let Some(object) = found.object else {
        let has_lost_name = kind.info().ownership == Ownership::Named && !found.others.is_empty();
        return Inspection { has_lost_name, ..Inspection::default() };
    };
    let counted = if expected_id == Some(&object.id) && is_countable(&object) {
        early_count.await
    } else {
        drop(early_count);
        Some(count(&cx, record, &object, entries).await)
    };
    Inspection {
        contents: counted.and_then(Result::ok).flatten(),
        is_tagged_protected: object.tag(tags::PROTECT).is_some(),
        is_tagged_kept: object.tag(tags::RETAIN).is_some(),
        writer: object.tag(tags::WRITER).map(str::to_owned),
        id: Some(object.id),
        twins: found.twins.into_iter().map(|twin| twin.id).collect(),
        ..Inspection::default()
    }
}

impl Inspection {
    /// Why the object has to stay, given whether it may go with what it holds.
    pub fn obstacle(&self, info: &KindInfo, must_be_empty: bool) -> Option<String> {
        let held = self.contents.filter(|contents| must_be_empty && !contents.is_empty());
        let flag = flag_to_lose(info);
        let held = held.map(|held| format!("it holds {held}; {flag} deletes it all the same"));
        self.doubt.clone().or(held)
    }
}

/// Whether an object of this kind goes only if it holds nothing.
pub fn must_be_empty(session: &Session, info: &KindInfo) -> bool {
    info.emptied_by.is_some() && !session.consent.delete_contents
}

pub const HELD_BY_SNAPSHOT: &str = "a final snapshot needs it, and has to be deleted first";

/// Whether a final snapshot that stays, or that is about to be taken, keeps the object from going.
pub fn is_held_by_snapshot(
    session: &Session,
    ledger: &Ledger,
    record: &Record,
    going: &[&Record],
) -> bool {
    let info = |record: &Record| session.kind(&record.kind).ok().map(|kind| kind.info());
    if session.consent.skip_cloud || !info(record).is_some_and(|it| it.is_held_by_snapshots) {
        return false;
    }
    let is_going = |other: &Record| going.iter().any(|each| each.token == other.token);
    let users = ledger.present().filter(|other| other.token != record.token);
    users.filter(|other| mentions(&other.want, record.label())).any(|user| match is_going(user) {
        true => !session.consent.skip_snapshots && info(user).is_some_and(|it| it.snapshots),
        false => user.retained && user.resource != record.resource,
    })
}

pub fn step_for(
    session: &Session,
    record: &Record,
    action: Action,
    holds_address: bool,
) -> Result<Step> {
    Ok(Step {
        row: if holds_address && record.is_current() {
            record.address.clone()
        } else {
            record.address.superseded(&record.token)
        },
        resource: record.resource.clone(),
        kind: record.kind.clone(),
        noun: session.kind(&record.kind)?.info().noun.to_owned(),
        name: record.label().to_owned(),
        action,
        token: Some(record.token.clone()),
        ..Step::default()
    })
}

/// Names the objects that a deleting step takes, and says what is lost with them.
pub fn describe_loss(
    session: &Session,
    step: &mut Step,
    record: &Record,
    seen: &Inspection,
) -> Result<()> {
    let info = session.kind(&record.kind)?.info();
    if session.consent.skip_cloud {
        step.note("it is only forgotten, and stays in the cloud");
        return Ok(());
    }
    if seen.has_lost_name {
        step.note(format!(
            "the one of this name lacks its tag {}={}, so it stays, and is only forgotten",
            tags::TOKEN,
            record.token
        ));
        return Ok(());
    }
    step.name = seen.id.clone().unwrap_or(std::mem::take(&mut step.name));
    if !seen.twins.is_empty() {
        let field = "duplicates".into();
        step.changes.push(Change { field, from: json!(seen.twins), ..Change::default() });
    }
    let fate = if info.snapshots && !session.consent.skip_snapshots {
        match info.is_snapshotted_by_delete {
            true => "go, after a final snapshot is taken",
            false => "go, after it is stopped and a final snapshot of each is taken",
        }
    } else if step.must_be_empty {
        "are not deleted, and it stays if it has any"
    } else {
        "will be lost"
    };
    let counted = seen.contents.map(|held| format!("; it holds {held}")).unwrap_or_default();
    let loss = |data| CautionKind::Data.says(format!("{data} {fate}{counted}"));
    step.cautions.extend(info.data.map(loss));
    step.cautions.extend(info.slow.map(|time| CautionKind::Slow.says(time)));
    if info.ownership == Ownership::Ensured {
        step.note("the account shares it, so it is only forgotten");
    }
    Ok(())
}

/// The step of an entry need not warn of its data if that of its parent does.
pub fn drop_repeated_cautions(steps: &mut [Step], records: &[&Record]) {
    let deleted: std::collections::BTreeSet<_> = records.iter().map(|each| &each.token).collect();
    for (step, record) in steps.iter_mut().zip(records) {
        if record.parent.as_ref().is_some_and(|parent| deleted.contains(parent)) {
            step.cautions.retain(|caution| caution.kind != CautionKind::Data);
        }
    }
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
