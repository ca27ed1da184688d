//! The figures that the panes show beside a deploy's status: its costs and its metrics.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_app::cost::Bill;
use mudeck_app::queries::metrics::Chart;
use mudeck_model::DeployId;
use mudeck_model::clock::{Time, minutes};
use mudeck_model::metric::Series;
use mudeck_provider::Catalogue;

use crate::looks::Looks;

pub const SPARKLINE_RANGE: Duration = minutes(60);
const RANGES_IN_HOURS: [u64; 7] = [1, 3, 12, 24, 3 * 24, 7 * 24, 14 * 24];

#[derive(Default)]
pub struct Vitals {
    pub bills: BTreeMap<DeployId, Bill>,
    /// By each chart's key.
    pub readings: BTreeMap<String, Result<Series, String>>,
    /// When each run began that changed something.
    pub runs: BTreeMap<DeployId, Vec<Time>>,
    range: usize,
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

impl Vitals {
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
