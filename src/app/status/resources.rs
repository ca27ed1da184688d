//! A resource's rows, taken together.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_engine::Kinds;
use mudeck_model::clock::{Time, between};
use mudeck_model::outputs::{ID, Listed, NOTE};
use mudeck_model::{Address, Record, RowState};
use mudeck_provider::{Catalogue, Endpoint, ResourceType};

use super::fold::{Row, Status};

#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub address: &'a Address,
    pub(super) status: &'a Status,
    indexes: &'a [usize],
}

impl Status {
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> + Clone {
        self.resources.iter().map(|(address, indexes)| Resource { address, status: self, indexes })
    }

    pub fn resource(&self, address: &Address) -> Option<Resource<'_>> {
        self.resources.get_key_value(address).map(|(address, indexes)| Resource {
            address,
            status: self,
            indexes,
        })
    }
}

impl<'a> Resource<'a> {
    pub fn rows(self) -> impl ExactSizeIterator<Item = &'a Row> + Clone {
        self.indexes.iter().map(|index| &self.status.rows[*index])
    }

    pub fn row_keys(self) -> impl Iterator<Item = &'a Address> {
        self.indexes.iter().filter_map(|index| Some(self.status.rows.get_index(*index)?.0))
    }

    /// The row that says most about it.
    pub fn most_urgent_row(self) -> Option<&'a Row> {
        let urgency = |row: &&Row| match self.status.state_of(row) {
            RowState::Failed => 0,
            RowState::Working => 1,
            RowState::Skipped => 2,
            RowState::Waiting => 3,
            RowState::Ready => 4,
            RowState::Kept => 5,
            RowState::Deleted => 6,
        };
        self.rows().min_by_key(urgency)
    }

    pub fn state(self) -> RowState {
        self.most_urgent_row().map(|row| self.status.state_of(row)).unwrap_or_default()
    }

    pub fn reason(self, now: Time) -> String {
        if let Some(seen) = self.least_healthy().filter(|_| self.state() == RowState::Ready) {
            return seen.health.reason.clone();
        }
        let noted =
            || self.rows().find(|row| self.status.ledger.output(&row.step.row, NOTE).is_some());
        let Some(row) = self
            .most_urgent_row()
            .and_then(|row| if row.state == RowState::Ready { noted() } else { Some(row) })
        else {
            return String::new();
        };
        match self.status.reason(row, now) {
            reason
                if matches!(row.state, RowState::Working | RowState::Failed | RowState::Ready)
                    && row.step.row != *self.address =>
            {
                format!("{}: {reason}", row.step.noun)
            }
            reason => reason,
        }
    }

    pub fn time(self, now: Time) -> Option<Duration> {
        let begun = self.rows().filter(|row| row.has_begun());
        match (begun.map(|row| row.since).min(), self.state()) {
            (Some(start), RowState::Working) => Some(between(start, now)),
            (Some(start), state) if state != RowState::Waiting => {
                Some(between(start, self.rows().filter_map(|row| row.finished).max()?))
            }
            _ => self.status.time_of(self.most_urgent_row()?, now),
        }
    }

    pub fn records(self) -> impl Iterator<Item = &'a Record> {
        self.rows().filter_map(|row| self.status.ledger.current(&row.step.row))
    }

    pub fn main_record(self) -> Option<&'a Record> {
        self.status.ledger.current(self.address).or_else(|| self.records().next())
    }

    /// Its type, once it has a record.
    pub fn of_type(self) -> Option<&'static ResourceType> {
        let cloud = &self.main_record()?.site.cloud;
        Some(self.status.catalogue?.find_in(cloud, self.address.type_name())?.definition)
    }

    /// Whether a shell can be opened on it, or in its members.
    pub fn has_shell(self, catalogue: &Catalogue) -> bool {
        catalogue.is_server_type(self.address.type_name())
            || self.of_type().is_some_and(|it| it.shell.is_some())
    }

    /// Where a tunnel to it leads, if it serves anywhere.
    pub fn endpoint(self) -> Option<Endpoint> {
        (self.of_type()?.tunnel.as_ref()?.endpoint)(self.main_record()?)
    }

    /// The outputs that the operator may see, by name.
    pub fn outputs(self) -> BTreeMap<&'a str, &'a str> {
        let own = self.main_record().into_iter().flat_map(|record| record.outputs.public());
        own.chain(self.records().flat_map(|record| record.outputs.for_resource())).collect()
    }

    pub(super) fn listed(self, output: &str) -> Listed {
        let declared =
            || self.status.catalogue?.kind(&self.main_record()?.kind)?.info().output(output);
        declared().map_or(Listed::Always, |output| output.listed)
    }

    /// The outputs that an operator came for, the most useful first.
    pub fn headlines(self) -> Vec<(&'a str, &'a str)> {
        let mut outputs = self.outputs();
        let id = outputs.remove_entry(ID.info.name);
        let with = |listed| {
            outputs.clone().into_iter().filter(move |(name, _)| self.listed(name) == listed)
        };
        let mut headlines: Vec<_> = with(Listed::Always).collect();
        headlines.sort_by_key(|(name, value)| {
            (
                !value.starts_with("http"),
                !name.ends_with("endpoint") && !name.ends_with("_ip"),
                *name != "public_ip",
            )
        });
        if let Some(id) = id.filter(|(_, id)| !headlines.iter().any(|(_, value)| value == id)) {
            let instead = with(Listed::InsteadOfId).next().filter(|_| headlines.is_empty());
            headlines.push(instead.unwrap_or(id));
        }
        headlines
    }
}
