//! A deploy that has no journal here, shown as if it had.

use chrono::{NaiveDateTime, TimeZone};
use mudeck_engine::Kinds;
use mudeck_model::clock::Time;
use mudeck_model::{
    Approval, Deploy, Entry, Event, FORMAT, Outcome, Plan, Record, RowState, RunEnd, RunStart, Step,
};
use mudeck_provider::Catalogue;

use super::fold::Status;

/// The hour in an id of the usual form, which is all that the tags say of its age.
fn made_at(id: &str) -> Option<Time> {
    let hour = id.rsplit('-').nth(1).filter(|hour| hour.len() == 10)?;
    let local = NaiveDateTime::parse_from_str(&format!("{hour}00"), "%Y%m%d%H%M").ok()?;
    Some(chrono::Local.from_local_datetime(&local).earliest()?.to_utc())
}

impl Status {
    pub fn discovered(
        catalogue: &'static Catalogue,
        deploy: Deploy,
        approval: Approval,
        records: Vec<Record>,
        is_ours: bool,
    ) -> Self {
        let step = |record: &Record| Step {
            row: record.address.clone(),
            resource: record.resource.clone(),
            kind: record.kind.clone(),
            noun: catalogue.kind(&record.kind).map_or("", |kind| kind.info().noun).to_owned(),
            ..Step::default()
        };
        let row = |record: &Record| {
            let state = if record.retained { RowState::Kept } else { RowState::Ready };
            Event::Row { row: record.address.clone(), state, message: String::new(), until: None }
        };
        let plan =
            Plan { whole: true, steps: records.iter().map(step).collect(), ..Plan::default() };
        let (at, rows): (_, Vec<_>) =
            (made_at(&deploy.id).unwrap_or_default(), records.iter().map(row).collect());
        let whose = if is_ours {
            "yours, with no record here".to_owned()
        } else {
            format!("someone else's: {}", deploy.owner)
        };
        let opening = [
            Event::Created(deploy),
            Event::RunStarted(Box::new(RunStart {
                approval: Approval { plan, ..approval },
                ..RunStart::default()
            })),
        ];
        let ending = Event::RunEnded(RunEnd::new(
            Outcome::Done,
            format!("Found by its tags; it is {whose}."),
        ));
        let events = opening
            .into_iter()
            .chain(records.into_iter().map(Event::record))
            .chain(rows)
            .chain([ending]);
        let mut status = Self::default().knowing(catalogue);
        events.for_each(|event| status.apply(Entry { v: FORMAT, seq: 0, at, event }));
        (status.whose, status.impossible) = (Some(whose), None);
        status
    }
}
