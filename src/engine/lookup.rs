//! Looks for a part's object, and decides whose each thing found is.

use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::context::Context;
use super::diff::{concealed, tags_for};
use super::fault::{Fault, Result};
use super::kind::{Kind, Ownership, Phase, Seen, Target, Traits};
use crate::clock::{self, minutes, scaled, seconds};
use crate::model::{Part, Record, Standing, tags};

/// How long listings may lag behind a create whose outcome we never learnt.
const LISTING_LAG: Duration = seconds(30);
/// How long an id that the cloud itself gave us may stay invisible.
const ID_LAG: Duration = minutes(5);

#[derive(Debug, Default)]
pub struct Survey {
    pub object: Option<Seen>,
    /// More objects with the record's token.
    pub twins: Vec<Seen>,
    /// What answers to the name or address, but is not this record's.
    pub others: Vec<Seen>,
}

/// Looks once. `want` is the part's present settings, if there is a part.
pub async fn survey(
    cx: &Context,
    kind: &dyn Kind,
    record: &Record,
    want: Option<&Json>,
) -> Result<Survey> {
    let traits = kind.traits();
    let mut target = Target { is_leaving: want.is_none(), ..Target::of(record) };
    let names_same_entry = |want: &&Json| {
        traits.is_tagged() || traits.fixed.iter().all(|field| want[field] == record.want[field])
    };
    if let Some(want) = want.filter(names_same_entry) {
        target.spec = want.clone();
    }
    let found = if cx.site == record.site {
        kind.observe(cx, &target).await?
    } else {
        kind.observe(&cx.at(&record.site), &target).await?
    };
    let (mut own, others): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|seen| belongs(traits, &cx.session.deploy.id, record, seen));
    own.sort_by_key(|seen| (Some(&seen.id) != record.id.as_ref(), seen.phase != Phase::Ready));
    let mut own = own.into_iter();
    Ok(Survey { object: own.next(), twins: own.collect(), others })
}

/// Looks until the object shows, or until its absence can be believed.
pub async fn survey_patiently(
    cx: &Context,
    kind: &dyn Kind,
    record: &Record,
    want: Option<&Json>,
) -> Result<Survey> {
    let lag = scaled(if record.id.is_some() { ID_LAG } else { LISTING_LAG });
    let may_lag = !record.settled
        && !record.is_gone()
        && (kind.traits().is_tagged() || record.id.is_some() && want.is_some());
    let left = record
        .written_at
        .filter(|_| may_lag)
        .map(|written| lag.saturating_sub(clock::since(written)));
    let believable = Instant::now() + left.unwrap_or_default();
    loop {
        let began = Instant::now();
        let found = survey(cx, kind, record, want).await?;
        if found.object.is_some() || began >= believable {
            return Ok(found);
        }
        cx.wait(if record.id.is_some() {
            "waiting for it to become visible"
        } else {
            "looking for what an unanswered create may have made"
        })
        .await?;
    }
}

/// Only our own token or a recorded id proves that an object is this record's.
fn belongs(traits: &Traits, deploy: &str, record: &Record, seen: &Seen) -> bool {
    if !traits.is_tagged() {
        return true;
    }
    let has_recorded_id = record.id.as_ref() == Some(&seen.id);
    let is_named = traits.ownership == Ownership::Named;
    match (seen.tag(tags::DEPLOY), seen.tag(tags::TOKEN)) {
        (Some(other), _) if other != deploy => false,
        (_, Some(token)) => token == record.token || has_recorded_id && !is_named,
        // Anyone might take a bare name once our object has gone.
        (_, None) => {
            has_recorded_id
                && !(is_named && record.bare_name && (record.settled || record.is_gone()))
        }
    }
}

/// The record that a part's next object would have.
pub fn draft(traits: &Traits, part: &Part, want: &Json, name: Option<String>) -> Record {
    let token = uuid::Uuid::new_v4().simple().to_string();
    let name = name.unwrap_or_else(|| part.name.first());
    describe(
        traits,
        part,
        want,
        Record {
            token,
            name,
            site: part.site.clone(),
            asked_name: part.name.first(),
            ..Record::default()
        },
    )
}

/// A record brought up to date with its part.
pub fn describe(traits: &Traits, part: &Part, want: &Json, record: Record) -> Record {
    Record {
        address: part.address.clone(),
        resource: part.resource.clone(),
        kind: part.kind.clone(),
        bare_name: part.name.bare,
        want: concealed(traits, want),
        after: if traits.stands_alone { Vec::new() } else { part.after.clone() },
        tags: if traits.is_tagged() {
            tags_for(part, &record.token, &record.name)
        } else {
            Default::default()
        },
        protect: part.protect,
        retained: part.tags.contains_key(tags::RETAIN),
        standing: Standing::Current,
        ..record
    }
}

impl Survey {
    /// An object that our tags claim for this address, though no present record does. Anything else
    /// that stands in the way is a stranger's.
    pub fn unclaimed(
        &self,
        cx: &Context,
        traits: &Traits,
        address: &str,
        is_claimed: impl Fn(&Seen) -> bool,
    ) -> Result<Option<&Seen>> {
        let deploy = &cx.session.deploy;
        let mut ours = None;
        for seen in self
            .others
            .iter()
            .filter(|seen| !is_claimed(seen) && !matches!(seen.phase, Phase::Broken(_)))
        {
            let is_ours = seen.tag(tags::DEPLOY) == Some(&deploy.id)
                && seen.tag(tags::OWNER) == Some(&deploy.owner)
                && seen.tag(tags::PART) == Some(&tags::portable(address))
                && seen.tag(tags::TOKEN).is_some();
            if is_ours {
                ours = ours.or(Some(seen));
                continue;
            }
            let whose = match (seen.tag(tags::DEPLOY), seen.tag(tags::OWNER)) {
                (Some(id), Some(owner)) if id == deploy.id && owner != deploy.owner => {
                    format!("another owner's deploy {id}")
                }
                (Some(id), _) if id != deploy.id => format!("the deploy {id}"),
                _ => "someone else".to_owned(),
            };
            return Err(Fault::Failed(format!(
                "the {} {} already exists and belongs to {whose}; mudeck will not touch it, so choose another name",
                traits.noun, seen.id
            )));
        }
        Ok(ours)
    }
}

/// After a create was sent twice, the first may have made a twin that listings do not show yet.
pub fn may_hide_twin(record: &Record) -> bool {
    let is_recent =
        record.written_at.is_some_and(|written| clock::since(written) < scaled(LISTING_LAG));
    record.doubts > 0 && !record.settled && is_recent
}
