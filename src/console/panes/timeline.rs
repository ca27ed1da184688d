//! A bar for each step of the latest run, with the critical path marked.

use std::collections::BTreeSet;
use std::time::Duration;

use indexmap::IndexMap;
use mudeck_app::report::plan::part_label;
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{Resource, Status};
use mudeck_model::RowState;
use mudeck_model::clock::{Time, between};
use mudeck_model::text::brief;

use super::vitals::View;
use crate::looks::{Glyph, Theme};
use crate::paint::shortened;

/// Past this many, the quickest are left out.
const MOST_BARS: usize = 300;
const TIME_WIDTH: usize = 7;
const COLUMNS_A_TICK: usize = 14;

#[derive(Clone)]
struct Bar {
    label: String,
    start: Time,
    end: Time,
    state: RowState,
    /// The stretch of it that is on the critical path.
    critical: Option<(Time, Time)>,
}

/// A deploy has a bar for each part if all fit, and otherwise one for each resource.
fn bars(status: &Status, resource: Option<Resource>, height: usize, now: Time) -> Vec<Bar> {
    let critical: BTreeSet<_> = status.critical_path(now).into_iter().collect();
    let family = resource.into_iter().flat_map(|it| std::iter::once(it).chain(it.implicit()));
    let family: BTreeSet<_> = family.map(|it| it.address).collect();
    let begun = status.rows.values().enumerate().filter(|(_, row)| {
        (row.is_current && (row.finished.is_some() || row.state == RowState::Working))
            && (family.is_empty() || family.contains(&row.step.resource))
    });
    let by_part = resource.is_some() || begun.clone().count() <= height;
    let mut bars = IndexMap::<_, Bar>::new();
    for (index, row) in begun {
        let (step, start, end) = (&row.step, row.since, row.finished.unwrap_or(status.clock(now)));
        let key = if by_part { &step.row } else { &step.resource };
        let is_own = resource.is_some_and(|it| *it.address == step.resource);
        let bar = bars.entry(key).or_insert_with(|| {
            let label = if is_own { part_label(step) } else { key.to_string() };
            Bar { label, start, end, state: row.state, critical: None }
        });
        (bar.start, bar.end) = (bar.start.min(start), bar.end.max(end));
        if bar.state != RowState::Failed && !row.state.is_done() {
            bar.state = row.state;
        }
        if critical.contains(&index) {
            let (from, to) = bar.critical.unwrap_or((start, end));
            bar.critical = Some((from.min(start), to.max(end)));
        }
    }
    bars.into_values().collect()
}

pub fn lines(
    status: &Status,
    resource: Option<Resource>,
    size: (usize, usize),
    view: View,
) -> Vec<Line> {
    let ((width, height), theme) = (size, view.looks.theme());
    let room = height.saturating_sub(2);
    let mut bars = bars(status, resource, room, view.now);
    let (Some(start), Some(end)) =
        (bars.iter().map(|bar| bar.start).min(), bars.iter().map(|bar| bar.end).max())
    else {
        return vec![Line::new(Tone::Muted, "The last run has done nothing here.")];
    };
    let left_out = bars.len().saturating_sub(MOST_BARS);
    if left_out > 0 {
        bars.select_nth_unstable_by_key(left_out, |bar| {
            (bar.critical.is_some(), bar.end - bar.start)
        });
        bars.drain(..left_out);
    }
    bars.sort_by_key(|bar| bar.start);
    let labels = bars.iter().map(|bar| bar.label.len()).max().unwrap_or(0).min(width / 3);
    let track = width.saturating_sub(labels + 1 + TIME_WIDTH).max(1);
    let whole = between(start, end).max(Duration::from_millis(1));
    let column = |at: Time| (between(start, at).div_duration_f64(whole) * track as f64) as usize;
    let columns = |from: Time, to: Time| {
        let first = column(from).min(track - 1);
        first..column(to).clamp(first + 1, track)
    };

    let note = if left_out == 0 {
        String::new()
    } else {
        format!("; the {left_out} quickest are left out")
    };
    let legend = Line::new(Tone::Warning, theme.glyph(Glyph::Critical))
        .and(Tone::Muted, format!(" critical path, of {}{note}", brief(status.elapsed(view.now))));
    let offset = between(status.ledger.started_at, start);
    let mut lines =
        vec![legend, Line::default().pad_to(labels + 1).then(axis(offset, whole, track, theme))];
    // A few bars are spread out, to fill the pane.
    let gap = (room / bars.len()).clamp(1, 3) - 1;
    for bar in bars {
        let all = columns(bar.start, bar.end);
        let solid = bar.critical.map_or(all.end..all.end, |(from, to)| columns(from, to));
        let solid = solid.start.clamp(all.start, all.end)..solid.end.clamp(all.start, all.end);
        let light = |count| theme.glyph(Glyph::Bar).repeat(count);
        let critical = if bar.state == RowState::Failed { Tone::Bad } else { Tone::Warning };
        lines.extend(std::iter::repeat_n(Line::default(), gap * usize::from(lines.len() > 2)));
        lines.push(
            Line::plain(shortened(&bar.label, labels, theme))
                .pad_to(labels + 1 + all.start)
                .and(bar.state.into(), light(solid.start - all.start))
                .and(critical, theme.glyph(Glyph::Critical).repeat(solid.len()))
                .and(bar.state.into(), light(all.end - solid.end))
                .and(Tone::Muted, format!(" {}", brief(between(bar.start, bar.end)))),
        );
    }
    lines
}

/// The times count from the start of the run.
fn axis(offset: Duration, whole: Duration, track: usize, theme: &Theme) -> Line {
    (0..track).step_by(COLUMNS_A_TICK).fold(Line::default(), |line, column| {
        let label = format!("{} ", brief(offset + whole.mul_f64(column as f64 / track as f64)));
        let Some(rest) = (track - column).min(COLUMNS_A_TICK).checked_sub(label.len() + 1) else {
            return line;
        };
        line.and(Tone::Muted, label)
            .and(Tone::Border, theme.frame().horizontal_top.repeat(rest) + " ")
    })
}
