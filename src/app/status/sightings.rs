//! What a viewer has seen in the cloud, beside what the journal says. None of it is stored.

use mudeck_model::clock::Time;
use mudeck_model::metric::Metric;
use mudeck_model::{Address, Drift, Health, HealthState, RowState, Token};
use mudeck_provider::remote::{Member, Members};

use super::fold::{Row, Status};
use super::resources::Resource;

/// One look at one part's object.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub part: Address,
    pub resource: Address,
    pub token: Token,
    pub at: Time,
    pub health: Health,
    /// With when it was compared, which may be before `at`.
    pub drift: Option<(Drift, Time)>,
    pub watched_metric: Option<Box<Metric>>,
    pub members: Option<Members>,
}

/// What is wrong with something that its run left ready, from the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Unknown,
    Drifted,
    Degraded,
    Down,
    Gone,
}

impl Trouble {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Drifted => "drifted",
            Self::Degraded => "degraded",
            Self::Down => "down",
            Self::Gone => "gone",
        }
    }
}

impl Sighting {
    pub fn drift(&self) -> Option<&Drift> {
        self.drift.as_ref().map(|(drift, _)| drift)
    }

    pub fn trouble(&self) -> Option<Trouble> {
        match (self.health.state, self.drift()) {
            (_, Some(Drift::Gone)) => Some(Trouble::Gone),
            (HealthState::Down, _) => Some(Trouble::Down),
            (HealthState::Degraded, _) => Some(Trouble::Degraded),
            (_, Some(Drift::Changed(_))) => Some(Trouble::Drifted),
            (HealthState::Unknown, _) => Some(Trouble::Unknown),
            (HealthState::Ok, _) => None,
        }
    }
}

impl Status {
    /// Returns whether that may have added or removed rows.
    pub fn see(&mut self, mut sighting: Sighting) -> bool {
        // A run may have taken the object in hand since it was read.
        let is_current = |token| self.ledger.current(&sighting.part).map(|it| &it.token) == token;
        let row = self.rows.get(&sighting.part);
        let is_being_changed = row.is_some_and(|row| self.state_of(row) == RowState::Working);
        if !is_current(Some(&sighting.token)) || is_being_changed {
            return false;
        }
        let earlier = self.sightings.remove(&sighting.part);
        let (drift, members) = earlier.clone().map(|it| (it.drift, it.members)).unwrap_or_default();
        let was_read = sighting.health.state != HealthState::Unknown;
        // A slow survey must not undo what a quicker, later one has seen.
        if let Some(newer) = earlier.filter(|earlier| earlier.at > sighting.at) {
            let is_gone = newer.drift() == Some(&Drift::Gone);
            sighting = Sighting { drift: sighting.drift.filter(|_| !is_gone), ..newer };
            sighting.drift = sighting.drift.or(drift);
        } else if sighting.drift.is_none() {
            sighting.drift = drift.filter(|(drift, _)| *drift != Drift::Gone || !was_read);
        }
        let (has_other_members, at) = (sighting.members != members, sighting.at);
        let resource = sighting.resource.clone();
        self.sightings.insert(sighting.part.clone(), sighting);
        if has_other_members {
            self.show_members(&resource, at);
        }
        has_other_members
    }

    pub fn sighting(&self, row: &Row) -> Option<&Sighting> {
        self.sightings.get(&row.step.row)
    }

    /// None while its run has the row in hand, or has failed it.
    pub fn trouble_of(&self, row: &Row) -> Option<Trouble> {
        if let Some(id) = Member::id_in(&row.step.row) {
            let members = self.sightings.get(&row.step.resource)?.members.as_ref()?;
            let is_it = |member: &Member| member.id == id && member.is_unhealthy;
            return members.0.iter().any(is_it).then_some(Trouble::Down);
        }
        self.sighting(row).filter(|_| row.state.is_done())?.trouble()
    }

    /// The metrics that the deploy's alarms watch, as far as those have been seen.
    pub fn watched_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.sightings.values().filter_map(|sighting| sighting.watched_metric.as_deref())
    }
}

impl<'a> Resource<'a> {
    pub fn sightings(self) -> impl Iterator<Item = &'a Sighting> + Clone {
        self.rows().filter_map(move |row| self.status.sighting(row))
    }

    /// The part whose health is the worst. Among equals it is the first that has something to say.
    pub fn least_healthy(self) -> Option<&'a Sighting> {
        let rank =
            |it: &&Sighting| (std::cmp::Reverse(it.health.state), it.health.reason.is_empty());
        self.sightings().min_by_key(rank)
    }

    /// The most pressing, and the row that has it. One member's is not the whole resource's.
    pub fn trouble(self) -> Option<(Trouble, &'a Row)> {
        let parts = self.rows().filter(|row| self.status.sighting(row).is_some());
        let troubles = parts.filter_map(|row| Some((self.status.trouble_of(row)?, row)));
        troubles.min_by_key(|(trouble, _)| std::cmp::Reverse(*trouble))
    }

    pub fn has_drifted(self) -> bool {
        self.drift().is_some_and(|(drift, _)| drift.is_found())
    }

    /// The drift that says most, and when it was seen.
    pub fn drift(self) -> Option<&'a (Drift, Time)> {
        let rank = |(drift, _): &&(Drift, Time)| match drift {
            Drift::Gone => 0,
            Drift::Changed(_) => 1,
            Drift::Unknown(_) => 2,
            Drift::None => 3,
        };
        self.sightings().filter_map(|sighting| sighting.drift.as_ref()).min_by_key(rank)
    }
}
