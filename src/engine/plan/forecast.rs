//! What a run would do to one part.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::engine::diff::{Diff, concealed};
use crate::engine::survey::{draft, survey};
use crate::engine::{Context, Kind, Phase, Result, Seen, Session};
use crate::model::{Action, CautionKind, Change, Outputs, Part, Record, Step, reference};
use crate::store::Ledger;

pub struct Forecast {
    pub step: Step,
    /// What its dependants can already know.
    pub outputs: Outputs,
    pub want: Json,
}

pub async fn forecast(
    session: &Arc<Session>,
    ledger: &Ledger,
    part: &Part,
    want: Json,
) -> Result<Forecast> {
    let kind = session.kind(&part.kind)?;
    let traits = kind.traits();
    let want = kind.normalise(want)?;
    let cx = Context::query(session, &part.site);
    let recorded = ledger.current(&part.address);
    let record = recorded.cloned().unwrap_or_else(|| draft(traits, part, &want, None));
    let step = Step {
        row: part.address.clone(),
        resource: part.resource.clone(),
        kind: part.kind.clone(),
        noun: traits.noun.to_owned(),
        name: record.name.clone(),
        after: part.after.clone(),
        ..Step::default()
    };
    let mut forecast = Forecast { step, outputs: Outputs::new(), want };
    let has_no_place_yet = !traits.is_tagged()
        && traits.fixed.iter().any(|field| reference::is_unknown(&record.want[field]));
    if has_no_place_yet {
        forecast.create(kind, part);
        return Ok(forecast);
    }
    let found = survey(&cx, kind, &record, Some(&forecast.want)).await?;
    match &found.object {
        Some(seen)
            if matches!(seen.phase, Phase::Ready | Phase::Unconfirmed | Phase::Pending(_)) =>
        {
            let changes_settings = forecast.mend(kind, part, &record, seen)?;
            if changes_settings
                && forecast.step.action != Action::Replace
                && seen.phase == Phase::Ready
                && !reference::is_unknown(&forecast.want)
            {
                let target = crate::engine::Target {
                    spec: forecast.want.clone(),
                    ..crate::engine::Target::of(&record)
                };
                forecast.step.changes.extend(kind.preview(&cx, &target, seen).await?);
            }
            if record.doubts > 0 && !found.twins.is_empty() {
                let twins: Vec<_> = found.twins.iter().map(|twin| &twin.id).collect();
                forecast.step.action = forecast.step.action.max(Action::Update);
                forecast.step.changes.push(Change {
                    field: "duplicates".into(),
                    from: json!(twins),
                    ..Change::default()
                });
            }
        }
        absent => {
            let is_claimed = |seen: &Seen| {
                ledger
                    .present()
                    .any(|old| old.id.as_ref() == Some(&seen.id) && old.token != record.token)
            };
            found.unclaimed(&cx, traits, &part.address, is_claimed)?;
            forecast.create(kind, part);
            if record.asked_name == part.name.first() && !record.name.is_empty() {
                forecast.outputs.insert("name".into(), record.name.clone());
            }
            match absent.as_ref().map(|seen| &seen.phase) {
                Some(Phase::Broken(reason)) => {
                    forecast.note(format!("the last one failed, and is deleted first: {reason}"))
                }
                _ if record.settled => {
                    forecast.note("it was deleted outside mudeck, and is made again")
                }
                _ => {}
            }
        }
    }
    Ok(forecast)
}

impl Forecast {
    fn create(&mut self, kind: &dyn Kind, part: &Part) {
        let traits = kind.traits();
        self.step.action = Action::Create;
        let is_set = |value: &Json| {
            !(value.is_null() || *value == "" || *value == json!([]) || *value == json!({}))
        };
        let shown = concealed(traits, &self.want);
        let settings = shown.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
        self.step.changes = settings
            .map(|(field, to)| Change { field: field.clone(), to: to.clone(), ..Change::default() })
            .collect();
        self.step.cautions.extend(traits.slow.map(|time| CautionKind::Slow.says(time)));
        self.expose(part);
    }

    /// Whether its settings change.
    fn mend(&mut self, kind: &dyn Kind, part: &Part, record: &Record, seen: &Seen) -> Result<bool> {
        let traits = kind.traits();
        let diff = Diff::of(kind, part, &self.want, record, seen)?;
        if diff.changes_settings {
            self.expose(part);
        }
        if diff.replaces() {
            self.step.action = Action::Replace;
            self.step.cautions.extend(traits.data.map(|data| {
                CautionKind::Data.says(format!("{data} will not be copied to the new one"))
            }));
            self.step.cautions.extend(traits.slow.map(|time| CautionKind::Slow.says(time)));
        } else {
            self.outputs = seen.outputs.clone();
            self.outputs.retain(|name, _| {
                !diff.changes_settings || !traits.volatile.contains(&name.as_str())
            });
            self.step.cautions.extend(diff.cautions);
            let is_unfinished =
                !record.settled && (record.id.is_some() || record.written_at.is_some());
            if is_unfinished {
                self.step.action = Action::Create;
                self.note("an earlier run began it, and this one finishes it");
            } else if !diff.changes.is_empty() {
                self.step.action = Action::Update;
            }
        }
        self.step.changes = diff.changes;
        Ok(diff.changes_settings)
    }

    fn expose(&mut self, part: &Part) {
        self.step
            .cautions
            .extend(part.exposures.iter().map(|exposure| CautionKind::Open.says(exposure)));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.step.cautions.push(CautionKind::Note.says(text));
    }
}

/// A record's object as the cloud shows it now, or None if it is not there.
pub async fn describe_live(session: &Arc<Session>, record: &Record) -> Result<Option<Json>> {
    let kind = session.kind(&record.kind)?;
    let found =
        survey(&Context::query(session, &record.site), kind, record, Some(&record.want)).await?;
    Ok(found.object.map(|seen| {
        let state = match &seen.phase {
            Phase::Ready => "ready",
            Phase::Unconfirmed => "unconfirmed",
            Phase::Pending(reason) | Phase::Deleting(reason) | Phase::Broken(reason) => reason,
            Phase::Remains => "gone, but for its data",
        };
        json!({"state": state, "outputs": seen.outputs, "settings": concealed(kind.traits(), &seen.spec), "tags": seen.tags})
    }))
}
