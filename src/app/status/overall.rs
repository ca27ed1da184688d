//! A deploy's health and drift, taken together.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::clock::Time;
use mudeck_model::{Drift, Health, HealthState};

use super::fold::Status;
use super::sightings::Trouble;
use super::state::DeployState;

#[derive(Clone, Debug)]
pub struct Overall {
    /// Its reason counts the resources that are not ok.
    pub health: Health,
    /// When the oldest of the sightings that have that state was made.
    pub at: Time,
    /// The most pressing of any resource's.
    pub trouble: Option<Trouble>,
    /// How many resources have drifted, or are gone.
    pub drifted: usize,
    /// How many could not be compared with the basket.
    pub uncompared: usize,
}

impl Status {
    /// None until there is something to say. It is never ok before a survey has ended.
    pub fn overall(&self) -> Option<Overall> {
        let all = self.sightings.values();
        let (mut ailing, mut drifted, mut uncompared) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        for sighting in all.clone() {
            if sighting.health.state != HealthState::Ok {
                let worst = ailing.entry(&sighting.resource).or_insert(sighting.health.state);
                *worst = sighting.health.state.max(*worst);
            }
            match sighting.drift() {
                Some(Drift::Unknown(_)) => uncompared.insert(&sighting.resource),
                Some(drift) if drift.is_found() => drifted.insert(&sighting.resource),
                _ => false,
            };
        }
        let worst = ailing.values().max().copied().unwrap_or(HealthState::Ok);
        let at = all.clone().filter(|it| it.health.state == worst).map(|it| it.at).min()?;
        let counted = |state: HealthState| {
            let count = ailing.values().filter(|own| **own == state).count();
            (count > 0).then(|| format!("{count} {}", state.word()))
        };
        let counts = [HealthState::Down, HealthState::Degraded, HealthState::Unknown].map(counted);
        let reason = Vec::from_iter(counts.into_iter().flatten()).join(", ");
        let is_whole = matches!(self.state(), DeployState::Ready | DeployState::Running);
        let health = match worst {
            HealthState::Ok if !self.is_surveyed => HealthState::Unknown.because("checking"),
            HealthState::Ok if !is_whole => HealthState::Degraded.because("incomplete"),
            _ => worst.because(reason),
        };
        let trouble = all.filter_map(|sighting| sighting.trouble()).max();
        Some(Overall { health, at, trouble, drifted: drifted.len(), uncompared: uncompared.len() })
    }
}
