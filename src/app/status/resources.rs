//! A resource's rows, taken together.

use std::sync::Arc;
use std::time::Duration;

use super::fold::{Row, Status};
use mudeck_model::clock::{Time, between};
use mudeck_model::{Outputs, Record, RowState};

/// An output of a lesser part that stands for the whole resource's.
const PROMOTED: &str = "resource.";

#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub address: &'a Arc<str>,
    status: &'a Status,
    indexes: &'a [usize],
}

impl Status {
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> + Clone {
        self.resources.iter().map(|(address, indexes)| Resource { address, status: self, indexes })
    }

    pub fn resource(&self, address: &str) -> Option<Resource<'_>> {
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

    pub fn row_keys(self) -> impl Iterator<Item = &'a Arc<str>> {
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
        let noted =
            || self.rows().find(|row| self.status.ledger.output(&row.step.row, "note").is_some());
        let Some(row) = self
            .most_urgent_row()
            .and_then(|row| if row.state == RowState::Ready { noted() } else { Some(row) })
        else {
            return String::new();
        };
        match self.status.reason(row, now) {
            reason
                if matches!(row.state, RowState::Working | RowState::Failed | RowState::Ready)
                    && row.step.row != **self.address =>
            {
                format!("{}: {reason}", row.step.noun)
            }
            reason => reason,
        }
    }

    pub fn time(self, now: Time) -> Option<Duration> {
        let begun =
            self.rows().filter(|row| row.finished.is_some() || row.state == RowState::Working);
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

    pub fn outputs(self) -> Outputs {
        let own = self
            .main_record()
            .into_iter()
            .flat_map(|record| &record.outputs)
            .filter(|(name, _)| !name.starts_with('_') && !name.starts_with(PROMOTED));
        let promoted = self
            .records()
            .flat_map(|record| &record.outputs)
            .filter_map(|(name, value)| Some((name.strip_prefix(PROMOTED)?, value)));
        own.map(|(name, value)| (name.as_str(), value))
            .chain(promoted)
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect()
    }

    /// The outputs that an operator came for, the most useful first.
    pub fn headlines(self) -> Vec<(String, String)> {
        let mut outputs = self.outputs();
        let (id, arn) = (outputs.remove("id"), outputs.remove("arn"));
        let mut headlines: Vec<_> =
            outputs.into_iter().filter(|(name, _)| name != "name" && name != "note").collect();
        headlines.sort_by_key(|(name, value)| {
            (
                !value.starts_with("http"),
                !name.ends_with("endpoint") && !name.ends_with("_ip"),
                name != "public_ip",
            )
        });
        if let Some(id) = id.filter(|id| !headlines.iter().any(|(_, value)| value == id)) {
            let is_bare =
                headlines.is_empty() && arn.as_ref().is_some_and(|arn| !arn.contains(":ec2:"));
            headlines.push(
                arn.filter(|_| is_bare)
                    .map_or(("id".to_owned(), id), |arn| ("arn".to_owned(), arn)),
            );
        }
        headlines
    }
}
