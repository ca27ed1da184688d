//! Shows the decision about one part as a step of a plan.

use std::sync::Arc;

use mudeck_model::outputs::NAME;
use mudeck_model::secret::{concealed, holds_secret};
use mudeck_model::{CautionKind, Change, Ledger, Outputs, Part, Record, Step, Subject};
use serde_json::{Value as Json, json};

use crate::context::Context;
use crate::decide::{Absence, Basis, First, Verdict, decide};
use crate::diff::Diff;
use crate::fault::{Fault, Result};
use crate::kind::{Observed, Phase, Target};
use crate::lookup::{Found, find_target, target_for};
use crate::records::draft;
use crate::session::Session;
use crate::wanted::{Fields, Setting, Wanted};

pub struct Forecast {
    pub step: Step,
    /// What its dependants can already know.
    pub outputs: Outputs,
    /// Its settings, as `Wanted::shown` gives them.
    pub want: Json,
}

pub async fn forecast(
    session: &Arc<Session>,
    ledger: &Ledger,
    part: &Part,
    fields: Fields,
) -> Result<Forecast> {
    let wanted = Wanted::new(session.kind(&part.kind)?, part, fields)?;
    let cx = Context::query(session, &part.site);
    let drafted;
    let basis = match ledger.current(&part.address) {
        Some(record) => Basis::Recorded(record),
        None => {
            drafted = draft(&wanted, cx.system())?;
            Basis::Draft(&drafted)
        }
    };
    let record = basis.record();
    let found = look(&cx, basis, &wanted).await?.without_recorded(ledger, record);
    let decision = decide(&session.deploy, basis, &found, &wanted)?;

    let step = Step {
        row: part.address.clone(),
        resource: part.resource.clone(),
        kind: part.kind.clone(),
        noun: wanted.kind.info().noun.to_owned(),
        name: record.name.clone(),
        action: decision.action(),
        after: part.after.clone(),
        ..Step::default()
    };
    let mut forecast = Forecast { step, outputs: Outputs::default(), want: wanted.shown().clone() };
    let object = found.object.unwrap_or_default();
    match decision.verdict {
        Verdict::NameTaken(message) => return Err(Fault::NameTaken(message)),
        Verdict::Create(absence) => forecast.show_create(&wanted, record, &absence),
        Verdict::Replace(diff) => forecast.show_replacement(&wanted, diff),
        Verdict::Unchanged => forecast.outputs = object.outputs,
        Verdict::Update(diff) => forecast.show_update(&cx, &wanted, record, object, diff).await?,
        Verdict::Finish(diff) => {
            forecast.show_update(&cx, &wanted, record, object, diff).await?;
            forecast.note("an earlier run began it, and this one finishes it");
        }
    }
    if let Some(First::DeleteTwins(ids)) = decision.first {
        let field = "duplicates".into();
        forecast.step.changes.push(Change { field, from: json!(ids), ..Change::default() });
    }
    Ok(forecast)
}

async fn look(cx: &Context, basis: Basis<'_>, wanted: &Wanted<'_>) -> Result<Found> {
    let is_draft = matches!(basis, Basis::Draft(_));
    // A new entry cannot be in something that does not exist yet.
    if is_draft && !wanted.kind.info().is_tagged() && wanted.has_unknown_fixed_field() {
        return Ok(Found::default());
    }
    let record = basis.record();
    let target = target_for(wanted.kind, record, Some(&wanted.known_or_recorded(Some(record))?));
    let target = Target { has_unknown_settings: wanted.missing().is_some(), ..target };
    find_target(cx, wanted.kind, record, target).await
}

fn is_blank(value: &Json) -> bool {
    value.is_null() || *value == "" || *value == json!([]) || *value == json!({})
}

impl Forecast {
    fn show_create(&mut self, wanted: &Wanted, record: &Record, absence: &Absence) {
        let change = |(field, setting): (&str, Setting)| {
            let (Setting::Known(value) | Setting::Unknown(value)) = setting;
            Change {
                field: field.into(),
                to: concealed(value),
                subject: match holds_secret(value) {
                    true => Subject::Secret,
                    false => Subject::Setting,
                },
                is_unknown: matches!(setting, Setting::Unknown(_)),
                ..Change::default()
            }
        };
        let changes = wanted.settings().map(change);
        self.step.changes = changes.filter(|change| !is_blank(&change.to)).collect();
        self.warn_if_slow(wanted);
        self.warn_of_exposures(wanted.part);
        if record.asked_name == wanted.part.name.first() {
            self.outputs.set(NAME, &record.name);
        }
        match absence {
            Absence::Broken(reason) => {
                self.note(format!("the last one failed, and is deleted first: {reason}"));
            }
            _ if record.was_ready() => {
                self.note("it was deleted outside mudeck, and is made again")
            }
            _ => {}
        }
    }

    fn show_replacement(&mut self, wanted: &Wanted, diff: Diff) {
        if diff.changes_settings {
            self.warn_of_exposures(wanted.part);
        }
        let loss =
            |data| CautionKind::Data.says(format!("{data} will not be copied to the new one"));
        self.step.cautions.extend(wanted.kind.info().data.map(loss));
        self.warn_if_slow(wanted);
        self.step.changes = diff.changes;
    }

    async fn show_update(
        &mut self,
        cx: &Context,
        wanted: &Wanted<'_>,
        record: &Record,
        object: Observed,
        diff: Diff,
    ) -> Result<()> {
        (self.step.changes, self.outputs) = (diff.changes, object.outputs.clone());
        if diff.changes_settings {
            self.warn_of_exposures(wanted.part);
            let info = wanted.kind.info();
            self.outputs.retain(|name, value| {
                !info.output(name).is_some_and(|output| output.is_volatile)
                    && !wanted.is_stale_output(record, value)
            });
        }
        self.step.cautions.extend(diff.cautions);
        if diff.changes_settings && object.phase == Phase::Ready && wanted.missing().is_none() {
            let target = Target { spec: wanted.shown().clone(), ..Target::of(record) };
            self.step.changes.extend(wanted.kind.preview(cx, &target, &object).await?);
        }
        Ok(())
    }

    fn warn_if_slow(&mut self, wanted: &Wanted) {
        self.step.cautions.extend(wanted.kind.info().slow.map(|time| CautionKind::Slow.says(time)));
    }

    fn warn_of_exposures(&mut self, part: &Part) {
        self.step.cautions.extend(part.exposures.iter().map(|text| CautionKind::Open.says(text)));
    }

    fn note(&mut self, text: impl Into<String>) {
        self.step.cautions.push(CautionKind::Note.says(text));
    }
}
