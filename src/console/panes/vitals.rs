//! The figures that the panes show beside a deploy's status: its costs and its metrics.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_app::cost::Bill;
use mudeck_app::queries::metrics::Chart;
use mudeck_app::report::Line;
use mudeck_app::status::{Overall, Status, Tally};
use mudeck_model::DeployId;
use mudeck_model::clock::{Time, minutes};
use mudeck_model::metric::Series;
use mudeck_provider::Catalogue;

use crate::flags::Reader;
use crate::looks::{Action, Looks};
use crate::paint::hint_rows;

pub const SPARKLINE_RANGE: Duration = minutes(60);
const RANGES_IN_HOURS: [u64; 7] = [1, 3, 12, 24, 3 * 24, 7 * 24, 14 * 24];

#[derive(Default)]
pub struct Vitals {
    glances: BTreeMap<DeployId, Glance>,
    pub bills: BTreeMap<DeployId, Bill>,
    /// By each chart's key.
    pub readings: BTreeMap<String, Result<Series, String>>,
    /// When each run began that changed something.
    pub runs: BTreeMap<DeployId, Vec<Time>>,
    range: usize,
}

/// What is worked out from all of a deploy's rows. It is kept, since keys do not change it.
#[derive(Clone, Default)]
pub struct Glance {
    pub tally: Tally,
    pub overall: Option<Overall>,
}

/// What a pane needs to draw a row, besides its status.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub vitals: &'a Vitals,
    pub catalogue: &'a Catalogue,
    pub looks: &'a Looks,
    pub is_sandbox: bool,
    pub now: Time,
}

impl<'a> View<'a> {
    pub fn reader(self) -> Reader<'a> {
        Reader::OnScreen(&self.looks.keymap)
    }

    /// None until something of the deploy has been priced.
    pub fn bill(self, status: &Status) -> Option<&'a Bill> {
        self.vitals.bills.get(status.id()).filter(|bill| !bill.resources.is_empty())
    }

    /// Each action that the console has, with its key and these words.
    pub fn hints(self, pairs: &[(Action, &str)], width: usize) -> Vec<Line> {
        let ways: Vec<_> = pairs
            .iter()
            .filter_map(|(it, what)| Some((self.looks.keymap.way_to(*it)?, *what)))
            .collect();
        hint_rows(&Vec::from_iter(ways.iter().map(|(way, what)| (way.as_str(), *what))), width)
    }
}

impl Vitals {
    pub fn take_stock(&mut self, status: &Status) {
        let glance = Glance { tally: status.tally(), overall: status.overall() };
        self.glances.insert(status.id().clone(), glance);
    }

    pub fn glance(&self, id: &DeployId) -> Glance {
        self.glances.get(id).cloned().unwrap_or_default()
    }

    pub fn failures_outside(&self, id: Option<&DeployId>) -> usize {
        let others = self.glances.iter().filter(|(other, _)| Some(*other) != id);
        others.map(|(_, glance)| glance.tally.failed).sum()
    }

    pub fn range(&self) -> Duration {
        minutes(60 * RANGES_IN_HOURS[self.range])
    }

    pub fn step_range(&mut self, steps: isize) {
        self.range = self.range.saturating_add_signed(steps).min(RANGES_IN_HOURS.len() - 1);
    }

    pub fn reading(&self, chart: &Chart) -> Option<&Result<Series, String>> {
        self.readings.get(&chart.key())
    }
}
