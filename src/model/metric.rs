//! A figure that a cloud keeps about an object, and its values over time.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::clock::Time;

/// A range is cut into this many points, if the metric comes often enough.
const MOST_POINTS: u32 = 60;
/// A metric that comes seldom is read over a longer range, to have this many.
const FEWEST_POINTS: u32 = 12;
/// How long a cloud may take to publish a value, in seconds.
const LONGEST_DELAY: u32 = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Percent,
    /// From 0 to 1, and shown in per cent.
    Fraction,
    Bytes,
    BytesPerSecond,
    Mebibytes,
    Seconds,
    Milliseconds,
    /// A plain number, with this word after it.
    Count(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub title: String,
    pub unit: Unit,
    /// The cloud's own words for it.
    pub namespace: String,
    pub name: String,
    pub dimensions: BTreeMap<String, String>,
    pub statistic: String,
    /// The seconds between two of its values, at least. It is a multiple of 60.
    pub least_period: u32,
    /// For a total: it is shown per this many seconds, however long a point is.
    pub total_per: Option<u32>,
    /// Where an alarm fires.
    pub threshold: Option<f64>,
}

impl Metric {
    pub fn is_of_same_object(&self, other: &Self) -> bool {
        self.namespace == other.namespace && self.dimensions == other.dimensions
    }
}

/// Points in time, evenly spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Window {
    pub start: Time,
    /// In seconds.
    pub period: u32,
    pub points: u32,
}

impl Window {
    /// It ends with the minute before last, since the figures of the last are still coming in.
    pub fn of(metric: &Metric, range: Duration, now: Time) -> Self {
        let range = u32::try_from(range.as_secs()).unwrap_or(u32::MAX);
        let period = (range / MOST_POINTS).max(1).next_multiple_of(metric.least_period.max(60));
        let points = range.div_ceil(period).max(FEWEST_POINTS);
        let start = (now.timestamp() / 60 - 1) * 60 - i64::from(period) * i64::from(points);
        Self { start: Time::from_timestamp(start, 0).unwrap_or_default(), period, points }
    }

    pub fn length(&self) -> Duration {
        Duration::from_secs(u64::from(self.period) * u64::from(self.points))
    }

    pub fn end(&self) -> Time {
        self.start + self.length()
    }
}

/// Values as a cloud gives them, in any order.
pub type Readings = Vec<(Time, f64)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub window: Window,
    /// One for each point. None where the cloud has no value.
    pub values: Vec<Option<f64>>,
}

impl Series {
    pub fn new(metric: &Metric, window: Window, readings: &[(Time, f64)]) -> Self {
        let mut values = vec![None; window.points as usize];
        let scale = metric.total_per.map_or(1.0, |per| f64::from(per) / f64::from(window.period));
        for (at, value) in readings.iter().filter(|(_, value)| value.is_finite()) {
            let point = (*at - window.start).num_seconds().div_euclid(window.period.into());
            if let Some(slot) = usize::try_from(point).ok().and_then(|it| values.get_mut(it)) {
                *slot = Some(value * scale);
            }
        }
        Self { window, values }
    }

    /// None if the last value is too old to stand for the present.
    pub fn latest(&self) -> Option<f64> {
        let recent = (LONGEST_DELAY / self.window.period).max(1) + 1;
        self.values.iter().rev().take(recent as usize).find_map(|value| *value)
    }

    /// Stretched or squeezed to a number of columns. Squeezing keeps the peaks.
    pub fn columns(&self, width: usize) -> Vec<Option<f64>> {
        let edge = |column: usize| column * self.values.len() / width;
        let highest = |column| {
            let points = self.values.get(edge(column)..edge(column + 1).max(edge(column) + 1))?;
            points.iter().flatten().copied().reduce(f64::max)
        };
        (0..width).map(highest).collect()
    }
}

impl Unit {
    /// A value in about three digits, with its unit.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Percent => format!("{}%", digits(value)),
            Self::Fraction => Self::Percent.show(value * 100.0),
            Self::Bytes => in_steps(value, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB"]),
            Self::BytesPerSecond => Self::Bytes.show(value) + "/s",
            Self::Mebibytes => Self::Bytes.show(value * 1024.0 * 1024.0),
            Self::Seconds if value.abs() < 1.0 => format!("{} ms", digits(value * 1000.0)),
            Self::Seconds => format!("{} s", digits(value)),
            Self::Milliseconds => Self::Seconds.show(value / 1000.0),
            Self::Count(word) => {
                let number = in_steps(value, 1000.0, &["", "k", "M", "G", "T"]);
                format!("{number} {word}").trim_end().to_owned()
            }
        }
    }
}

fn in_steps(mut value: f64, step: f64, suffixes: &[&str]) -> String {
    let mut index = 0;
    while value.abs() >= step && index + 1 < suffixes.len() {
        (value, index) = (value / step, index + 1);
    }
    format!("{}{}", digits(value), suffixes[index])
}

/// What is not zero never shows as zero.
fn digits(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 10.0.. => return format!("{value:.0}"),
        ..0.01 => return "<0.01".to_owned(),
        ..1.0 => 2,
        _ => 1,
    };
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::minutes;

    fn requests(least_period: u32) -> Metric {
        let (title, namespace, name, dimensions, statistic) = Default::default();
        let (unit, total_per, threshold) = (Unit::Count("req/s"), Some(1), None);
        Metric {
            title,
            unit,
            namespace,
            name,
            dimensions,
            statistic,
            least_period,
            total_per,
            threshold,
        }
    }

    fn at(seconds: i64) -> Time {
        Time::from_timestamp(seconds, 0).unwrap()
    }

    #[test]
    fn a_window_has_whole_periods_that_the_metric_can_fill() {
        let shape = |least, range| {
            let window = Window::of(&requests(least), minutes(range), at(6_000_030));
            assert_eq!(window.end(), at(5_999_940));
            (window.period, window.points)
        };
        assert_eq!(shape(60, 60), (60, 60));
        assert_eq!(shape(300, 60), (300, 12));
        assert_eq!(shape(300, 360), (600, 36));
        assert_eq!(shape(86_400, 60), (86_400, 12));
    }

    #[test]
    fn a_total_is_a_rate_and_an_old_value_is_not_the_latest() {
        let window = Window { start: at(600), period: 60, points: 12 };
        let series = |readings: &[_]| Series::new(&requests(60), window, readings);
        let old = series(&[(at(660), 120.0), (at(540), 1.0), (at(9000), 1.0), (at(720), f64::NAN)]);
        assert_eq!(old.columns(3), [Some(2.0), None, None]);
        assert_eq!(old.latest(), None);
        assert_eq!(series(&[(at(1200), 30.0)]).latest(), Some(0.5));
    }

    #[test]
    fn values_are_shown_in_few_digits() {
        let shown = [
            Unit::Percent.show(9.96),
            Unit::Mebibytes.show(1536.0),
            Unit::Milliseconds.show(42.4),
            Unit::Count("req/s").show(0.004),
            Unit::Count("").show(1204.0),
            Unit::Count("").show(0.0),
        ];
        assert_eq!(shown, ["10%", "1.5 GiB", "42 ms", "<0.01 req/s", "1.2k", "0"]);
    }
}
