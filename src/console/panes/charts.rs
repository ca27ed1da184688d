//! Draws metrics: a sparkline for a row, and the tab of charts.

use std::time::Duration;

use mudeck_app::queries::metrics::{self, Chart};
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{Resource, Status};
use mudeck_model::clock::Time;
use mudeck_model::metric::{Metric, Series};

use super::vitals::View;
use crate::looks::{Action, Glyph, Theme};

const EIGHTHS: usize = 8;
const SHORTEST_SPARKLINE: usize = 4;
const LONGEST_SPARKLINE: usize = 20;

/// From zero, unless a value is below that, to the highest value or the threshold.
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    fn of(metric: &Metric, series: &Series) -> Self {
        let values = || series.values.iter().flatten().copied().chain(metric.threshold);
        Self { low: values().fold(0.0, f64::min), high: values().fold(0.0, f64::max) }
    }

    /// From 1 to `steps`, so that a zero still shows, unlike a gap.
    fn step(&self, value: f64, steps: usize) -> usize {
        let share = (value - self.low) / (self.high - self.low).max(f64::MIN_POSITIVE);
        ((share * steps as f64).round() as usize).clamp(1, steps)
    }
}

/// The present value, with its unit.
fn figure(metric: &Metric, series: &Series) -> String {
    series.latest().map_or("no data".to_owned(), |value| metric.unit.show(value))
}

/// A sparkline and the present value, or that value alone if there is room for no more.
pub fn trend(metric: &Metric, series: &Series, room: usize, theme: &Theme) -> Option<Line> {
    let figure = figure(metric, series);
    let spare = room.checked_sub(figure.len())?.saturating_sub(1);
    if spare < SHORTEST_SPARKLINE {
        return Some(Line::plain(figure));
    }
    // Those of one column are of one length, and leave room for a note.
    let width = (room / 3).clamp(SHORTEST_SPARKLINE, LONGEST_SPARKLINE).min(spare);
    let scale = Scale::of(metric, series);
    let cell = |value: Option<f64>| value.map_or(" ", |it| theme.level(scale.step(it, EIGHTHS)));
    let cells = series.columns(width).into_iter().map(cell);
    Some(Line::new(Tone::Accent, cells.collect::<String>()).and(Tone::Text, format!(" {figure}")))
}

fn span(length: Duration) -> String {
    match length.as_secs() / 3600 {
        hours @ ..48 => format!("{hours}h"),
        hours => format!("{}d", hours / 24),
    }
}

pub fn tab(view: View, status: &Status, resource: Resource, size: (usize, usize)) -> Vec<Line> {
    let note = |text: &str| vec![Line::new(Tone::Muted, text)];
    if !view.looks.reads_metrics {
        return note("Metrics are off. `metrics: true` in settings.yaml turns them on.");
    }
    let (range, theme) = (view.vitals.range(), view.looks.theme());
    let charts = metrics::charts(view.catalogue, status, resource, range);
    if charts.is_empty() || status.ledger.cleanup_begun {
        return note("mudeck reads no metrics for this.");
    }
    let keys = [Action::LongerRange, Action::ShorterRange].map(|it| view.looks.keymap.key(it));
    let legend = Line::new(Tone::Strong, format!("Last {}  ", span(range)))
        .and(Tone::Accent, Vec::from_iter(keys.into_iter().flatten()).join(" "))
        .and(Tone::Muted, format!(" range  {} run", theme.glyph(Glyph::Run)))
        .and(Tone::Warning, if view.is_sandbox { "  made-up figures" } else { "" });
    let (width, height) = size;
    // Each chart also has a title and an axis.
    let rows = (height.saturating_sub(1) / charts.len()).saturating_sub(2).clamp(2, 8);
    let runs = view.vitals.runs.get(status.id()).map_or(&[][..], Vec::as_slice);
    let lines = |chart: &Chart| {
        let (metric, title) = (&chart.metric, Line::new(Tone::Strong, &chart.metric.title));
        match view.vitals.reading(chart) {
            None => vec![title.and(Tone::Muted, "  reading...")],
            Some(Err(cause)) => vec![title.and(Tone::Warning, format!("  unknown: {cause}"))],
            Some(Ok(series)) => [
                vec![title.then(figures(metric, series))],
                bars(metric, series, (width, rows), theme),
                vec![axis(series, runs, width, theme)],
            ]
            .concat(),
        }
    };
    std::iter::once(legend).chain(charts.iter().flat_map(lines)).collect()
}

fn figures(metric: &Metric, series: &Series) -> Line {
    let peak = series.values.iter().flatten().copied().reduce(f64::max);
    let labelled = |label, value: Option<f64>| {
        value.map(|it| format!("  {label} {}", metric.unit.show(it))).unwrap_or_default()
    };
    Line::plain(format!("  {}", figure(metric, series)))
        .and(Tone::Muted, labelled("peak", peak))
        .and(Tone::Bad, labelled("alarm at", metric.threshold))
}

/// The top row first. The threshold is a line behind the bars.
fn bars(metric: &Metric, series: &Series, size: (usize, usize), theme: &Theme) -> Vec<Line> {
    let ((width, rows), scale) = (size, Scale::of(metric, series));
    let step = |value| scale.step(value, rows * EIGHTHS);
    let heights: Vec<_> = series.columns(width).into_iter().map(|it| it.map_or(0, step)).collect();
    let threshold_row = metric.threshold.map(|threshold| (step(threshold) - 1) / EIGHTHS);
    let row = |row: usize| {
        let is_threshold = threshold_row == Some(row);
        let cell = |line: Line, height: &usize| match height.saturating_sub(row * EIGHTHS) {
            0 if is_threshold => line.and(Tone::Bad, theme.glyph(Glyph::Threshold)),
            0 => line.and(Tone::Text, " "),
            eighths if is_threshold => line.and(Tone::Warning, theme.level(eighths)),
            eighths => line.and(Tone::Accent, theme.level(eighths)),
        };
        heights.iter().fold(Line::default(), cell)
    };
    (0..rows).rev().map(row).collect()
}

/// A run that began after the last point is marked in the last column.
fn axis(series: &Series, runs: &[Time], width: usize, theme: &Theme) -> Line {
    let (window, mut cells) =
        (series.window, vec![(Tone::Border, theme.frame().horizontal_top); width]);
    let label = format!("-{} ", span(window.length()));
    for (cell, letter) in cells.iter_mut().zip(label.split_inclusive(|_| true)) {
        *cell = (Tone::Muted, letter);
    }
    for run in runs.iter().filter(|at| **at >= window.start) {
        let share = (*run - window.start).as_seconds_f64() / window.length().as_secs_f64();
        let column = ((share * width as f64) as usize).min(width.saturating_sub(1));
        if let Some(cell) = cells.get_mut(column) {
            *cell = (Tone::Warning, theme.glyph(Glyph::Run));
        }
    }
    cells.into_iter().fold(Line::default(), |line, (tone, text)| line.and(tone, text))
}
