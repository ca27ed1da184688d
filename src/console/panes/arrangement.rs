//! The ways to sort and group the tree.

use std::cmp::Reverse;

use mudeck_app::cost::Bill;
use mudeck_app::status::{Resource, Trouble};
use mudeck_model::RowState;
use mudeck_model::clock::Time;
use mudeck_model::text::alternatives;

/// One of a few things, which a key steps through and a command names.
pub trait Choice: Copy + PartialEq + std::fmt::Debug + 'static {
    const ALL: &[Self];

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn stepped(self, steps: isize) -> Self {
        let place = Self::ALL.iter().position(|each| *each == self).unwrap_or(0) as isize;
        Self::ALL[(place + steps).rem_euclid(Self::ALL.len() as isize) as usize]
    }

    /// The next one if no name is given.
    fn named_or_next(self, name: &str) -> Result<Self, String> {
        if name.is_empty() {
            return Ok(self.stepped(1));
        }
        Self::ALL.iter().copied().find(|it| it.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|each| each.name()).collect();
            format!("There is no `{name}`; choose {}", alternatives(&names))
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// As the plan has them, each after what it needs.
    #[default]
    Plan,
    State,
    Name,
    Cost,
    Time,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Grouping {
    #[default]
    None,
    Type,
    State,
    Zone,
}

impl Choice for Order {
    const ALL: &[Self] = &[Self::Plan, Self::State, Self::Name, Self::Cost, Self::Time];
}

impl Choice for Grouping {
    const ALL: &[Self] = &[Self::None, Self::Type, Self::State, Self::Zone];
}

/// What a row shows of its state, from the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Failed,
    Broken,
    Working,
    Unwell,
    Skipped,
    Waiting,
    Fine,
}

impl Urgency {
    pub fn of(state: RowState, trouble: Option<Trouble>) -> Self {
        match (state, trouble.filter(|_| state.is_done())) {
            (_, Some(Trouble::Down | Trouble::Gone)) => Self::Broken,
            (_, Some(_)) => Self::Unwell,
            (RowState::Failed, _) => Self::Failed,
            (RowState::Working, _) => Self::Working,
            (RowState::Skipped, _) => Self::Skipped,
            (RowState::Waiting, _) => Self::Waiting,
            (RowState::Ready | RowState::Kept | RowState::Deleted, _) => Self::Fine,
        }
    }

    pub fn of_resource(resource: Resource) -> Self {
        Self::of(resource.state(), resource.trouble().map(|(trouble, _)| trouble))
    }
}

/// A resource, with the implicit ones that fold under it.
pub struct Family<'a> {
    pub head: Resource<'a>,
    pub implicit: Vec<Resource<'a>>,
}

impl<'a> Family<'a> {
    pub fn of(head: Resource<'a>) -> Self {
        Self { head, implicit: head.implicit().collect() }
    }

    pub fn all(&self) -> impl Iterator<Item = Resource<'a>> {
        std::iter::once(self.head).chain(self.implicit.iter().copied())
    }

    pub fn most_urgent(&self) -> Resource<'a> {
        self.all().min_by_key(|it| Urgency::of_resource(*it)).unwrap_or(self.head)
    }
}

impl Order {
    pub fn sort(self, families: &mut [Family], bill: Option<&Bill>, now: Time) {
        let cents = |resource: Resource| {
            let cost = bill.and_then(|bill| bill.resources.get(resource.address)?.monthly());
            (cost.unwrap_or_default() * 100.0) as i64
        };
        match self {
            Self::Plan => {}
            Self::State => families.sort_by_cached_key(|it| Urgency::of_resource(it.most_urgent())),
            Self::Name => families.sort_by_cached_key(|it| it.head.address.name().to_lowercase()),
            Self::Cost => families.sort_by_cached_key(|it| -it.all().map(cents).sum::<i64>()),
            Self::Time => families.sort_by_cached_key(|it| Reverse(it.head.time(now))),
        }
    }
}

impl Grouping {
    /// The group's name, after what sorts it among the others.
    pub fn of(self, family: &Family) -> Option<(Urgency, String)> {
        match self {
            Self::None => None,
            Self::Type => Some((Urgency::Fine, family.head.address.type_name().to_owned())),
            Self::Zone => {
                let zone = Some(family.head.facts().zone).filter(|zone| !zone.is_empty());
                Some((Urgency::Fine, zone.unwrap_or_else(|| "nowhere yet".to_owned())))
            }
            Self::State => {
                let resource = family.most_urgent();
                let trouble = resource.trouble().filter(|_| resource.state().is_done());
                let word = trouble.map_or(resource.state().word(), |(trouble, _)| trouble.word());
                Some((Urgency::of_resource(resource), word.to_owned()))
            }
        }
    }
}
