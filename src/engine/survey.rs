//! Looks at one record's object, for its health and its drift. Unlike a plan, it asks no kind for
//! a preview, so it makes nothing in the cloud, not even for a moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use mudeck_model::metric::Metric;
use mudeck_model::outputs::NOTE;
use mudeck_model::{Address, Drift, Health, HealthState, Outputs, Part, Record};

use crate::diff::Diff;
use crate::kind::AnyKind;
use crate::lookup::{find, find_target, kind_and_want, target_for};
use crate::wanted::{Fields, Wanted};
use crate::{Context, Observed, Passwords, Phase, Result, Session, Target};

/// The recorded outputs that a deploy's parts refer to. With these, no part waits for another.
#[derive(Default)]
pub struct Referents(BTreeMap<(Address, String), String>);

/// A part with its references looked up, to compare an object with.
pub struct Expected {
    part: Part,
    fields: Fields,
}

pub struct Finding {
    pub health: Health,
    /// None if it is there, and was not compared with its part.
    pub drift: Option<Drift>,
    pub watched_metric: Option<Metric>,
    pub outputs: Outputs,
}

impl Referents {
    pub async fn read(
        session: &Session,
        parts: &[Part],
        recorded: &BTreeMap<Address, Outputs>,
    ) -> Result<Self> {
        let passwords = Passwords::read(session, &Vec::from_iter(parts)).await?;
        let known = parts.iter().flat_map(Part::references).filter_map(|(address, name)| {
            let output = || Some(recorded.get(&address)?.by_name(&name)?.to_owned());
            let value = passwords.get(&address, &name).or_else(output)?;
            Some(((address, name), value))
        });
        Ok(Self(known.collect()))
    }

    pub fn resolve(&self, part: Part) -> Expected {
        let output = |address: &Address, name: &str| {
            self.0.get(&(address.clone(), name.to_owned())).cloned()
        };
        Expected { fields: Fields::resolve(&part, &output), part }
    }
}

impl Finding {
    fn new(health: Health, drift: Option<Drift>) -> Self {
        Self { health, drift, watched_metric: None, outputs: Outputs::default() }
    }

    pub fn unknown(reason: &str) -> Self {
        Self::new(HealthState::Unknown.because(reason), Some(Drift::Unknown(reason.to_owned())))
    }
}

pub async fn examine(
    session: &Arc<Session>,
    record: &Record,
    expected: Option<Expected>,
) -> Result<Finding> {
    let (kind, cx) = (session.kind(&record.kind)?, Context::query(session, &record.site));
    let found = match expected {
        Some(expected) => compared(&cx, record, expected).await?,
        None => find(&cx, kind, record, Some(&record.want)).await?.object.map(|it| (it, None)),
    };
    let Some((object, drift)) = found.filter(|(object, _)| object.phase != Phase::Remains) else {
        let health = HealthState::Down.because("it was deleted outside mudeck");
        return Ok(Finding::new(health, Some(Drift::Gone)));
    };
    Ok(Finding {
        health: health_of(&cx, kind, &object).await,
        drift,
        watched_metric: kind.watched_metric(&object.spec),
        outputs: object.outputs,
    })
}

async fn compared(
    cx: &Context,
    record: &Record,
    Expected { part, fields }: Expected,
) -> Result<Option<(Observed, Option<Drift>)>> {
    let wanted = Wanted::new(cx.session.kind(&part.kind)?, &part, fields, cx.session.accounts())?;
    let settings = wanted.known_or_recorded(Some(record).filter(|it| it.kind == part.kind))?;
    let (kind, want) = kind_and_want(cx, record, &wanted, &settings)?;
    let has_unknown_settings = wanted.missing().is_some();
    let target = Target { has_unknown_settings, ..target_for(kind, record, want) };
    let Some(object) = find_target(cx, kind, record, target).await?.object else { return Ok(None) };
    let mut changes = Diff::of(record, &object, &wanted)?.changes;
    changes.retain(|change| !change.is_unknown);
    let drift = if changes.is_empty() { Drift::None } else { Drift::Changed(changes) };
    Ok(Some((object, Some(drift))))
}

async fn health_of(cx: &Context, kind: &dyn AnyKind, object: &Observed) -> Health {
    let by_phase = match &object.phase {
        Phase::Ready if !kind.is_running(object) => {
            return HealthState::Down.because("it is stopped");
        }
        Phase::Deleting(reason) | Phase::Broken(reason) | Phase::Stuck(reason) => {
            return HealthState::Down.because(reason);
        }
        Phase::Ready | Phase::Remains => HealthState::Ok.because(object.get(NOTE)),
        Phase::Unconfirmed => HealthState::Degraded.because(object.get(NOTE)),
        Phase::Pending(reason) => HealthState::Degraded.because(reason),
    };
    match kind.health(cx, object).await {
        Ok(own) => own.unwrap_or(by_phase),
        Err(_) if by_phase.state != HealthState::Ok => by_phase,
        Err(fault) => HealthState::Unknown.because(fault.to_string()),
    }
}
