//! Time left, and the chain of rows that decides it.

use std::time::Duration;

use mudeck_model::RowState;
use mudeck_model::clock::{Time, between};

use super::fold::{Row, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimate {
    About(Duration),
    /// Some row that is left is of a kind that has not been timed here.
    Unknown,
    /// The row that it hangs on has already taken longer than such rows did.
    Overdue,
}

impl Status {
    /// For each row, when it ends if it takes `length` and starts once all that it needs has ended.
    fn ends(&self, length: impl Fn(&Row) -> f64) -> Vec<f64> {
        let mut ends = vec![0.0; self.rows.len()];
        for &index in &self.order {
            let row = &self.rows[index];
            ends[index] =
                row.needs.iter().map(|need| ends[*need]).fold(0.0, f64::max) + length(row);
        }
        ends
    }

    fn seconds_left(row: &Row, now: Time) -> f64 {
        match row.state {
            RowState::Waiting if row.is_current => row.step.expected.unwrap_or(0.0),
            RowState::Working => {
                (row.step.expected.unwrap_or(0.0) - between(row.since, now).as_secs_f64()).max(0.0)
            }
            _ => 0.0,
        }
    }

    pub fn estimate(&self, now: Time) -> Estimate {
        let mut left = self
            .current_rows()
            .filter(|row| matches!(row.state, RowState::Waiting | RowState::Working));
        if left.any(|row| row.step.expected.is_none() && row.step.action.writes()) {
            return Estimate::Unknown;
        }
        if self.current_rows().all(|row| row.step.expected.is_none()) {
            return Estimate::Unknown;
        }
        match self.ends(|row| Self::seconds_left(row, now)).into_iter().fold(0.0, f64::max) {
            0.0 => Estimate::Overdue,
            seconds => {
                Duration::try_from_secs_f64(seconds).map_or(Estimate::Unknown, Estimate::About)
            }
        }
    }

    /// The rows that the run's length hangs on, by the time that each took or should take.
    pub fn critical_path(&self, now: Time) -> Vec<usize> {
        let spent = |row: &Row| {
            self.time_of(row, now)
                .filter(|_| row.state != RowState::Waiting)
                .unwrap_or_default()
                .as_secs_f64()
        };
        let ends =
            self.ends(
                |row| if row.is_current { spent(row) + Self::seconds_left(row, now) } else { 0.0 },
            );
        let latest = |indexes: &mut dyn Iterator<Item = usize>| {
            indexes.max_by(|left, right| ends[*left].total_cmp(&ends[*right]))
        };
        std::iter::successors(latest(&mut (0..ends.len())), |index| {
            latest(&mut self.rows[*index].needs.iter().copied())
        })
        .take(ends.len())
        .collect()
    }
}
