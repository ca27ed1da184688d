//! A bar for each part of the latest run, with the critical path marked.

use std::collections::BTreeSet;
use std::time::Duration;

use mudeck_app::report::plan::part_label;
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{Resource, Row, Status};
use mudeck_model::RowState;
use mudeck_model::clock::{Time, between};
use mudeck_model::text::brief;

use super::arrangement::Family;
use super::vitals::View;
use crate::looks::{Glyph, Theme};
use crate::paint::shortened;

/// For the legend and the axis.
const HEADING_ROWS: usize = 2;
const TIME_WIDTH: usize = 7;
const COLUMNS_A_TICK: usize = 14;

struct Bar<'a> {
    row: &'a Row,
    end: Time,
    is_critical: bool,
}

fn bars<'a>(status: &'a Status, resource: Option<Resource>, now: Time) -> Vec<Bar<'a>> {
    let critical: BTreeSet<_> = status.critical_path(now).into_iter().collect();
    let family = resource.map(Family::of);
    let family: BTreeSet<_> = family.iter().flat_map(Family::all).map(|it| it.address).collect();
    let rows = status.rows.values().enumerate().filter(|(_, row)| {
        row.is_current
            && row.has_begun()
            && (family.is_empty() || family.contains(&row.step.resource))
    });
    let bar = |(index, row): (usize, &'a Row)| Bar {
        row,
        end: row.finished.unwrap_or(status.clock(now)),
        is_critical: critical.contains(&index),
    };
    rows.map(bar).collect()
}

/// A deploy's quickest parts make way for the rest to fit. A resource's own timeline has them all.
pub fn lines(
    status: &Status,
    resource: Option<Resource>,
    size: (usize, usize),
    view: View,
) -> Vec<Line> {
    let ((width, height), theme) = (size, view.looks.theme());
    let (mut bars, room) = (bars(status, resource, view.now), height.saturating_sub(HEADING_ROWS));
    let (Some(start), Some(end)) =
        (bars.iter().map(|bar| bar.row.since).min(), bars.iter().map(|bar| bar.end).max())
    else {
        return vec![Line::new(Tone::Muted, "The last run has done nothing here.")];
    };
    let kept = room.max(bars.iter().filter(|bar| bar.is_critical).count()).max(1);
    let left_out = if resource.is_some() { 0 } else { bars.len().saturating_sub(kept) };
    if left_out > 0 {
        bars.select_nth_unstable_by_key(left_out, |bar| {
            (bar.is_critical, bar.row.state == RowState::Failed, bar.end - bar.row.since)
        });
        bars.drain(..left_out);
    }
    bars.sort_by_key(|bar| (bar.row.since, &bar.row.step.row));
    let label = |Bar { row, .. }: &Bar| match resource {
        Some(own) if *own.address == row.step.resource => part_label(&row.step),
        _ => row.step.row.to_string(),
    };
    let labels = bars.iter().map(|bar| label(bar).len()).max().unwrap_or(0).min(width / 3);
    let track = width.saturating_sub(labels + 1 + TIME_WIDTH).max(1);
    let whole = between(start, end).max(Duration::from_millis(1));
    let column = |at: Time| (between(start, at).div_duration_f64(whole) * track as f64) as usize;

    let note = (left_out > 0).then(|| format!("; the {left_out} quickest are left out"));
    let (length, note) = (brief(status.elapsed(view.now)), note.unwrap_or_default());
    let legend = Line::new(Tone::Warning, theme.glyph(Glyph::Critical))
        .and(Tone::Muted, format!(" critical path, of {length}{note}"));
    let axis = axis(between(status.ledger.started_at, start), whole, track, theme);
    let mut lines = vec![legend, Line::default().pad_to(labels + 1).then(axis)];
    // A few bars are spread out, to fill the pane.
    let gap = (room / bars.len()).clamp(1, 3) - 1;
    for (index, bar) in bars.iter().enumerate() {
        let first = column(bar.row.since).min(track - 1);
        let (glyph, tone) = match (bar.is_critical, bar.row.state) {
            (true, RowState::Failed) => (Glyph::Critical, Tone::Bad),
            (true, _) => (Glyph::Critical, Tone::Warning),
            (false, state) => (Glyph::Bar, state.into()),
        };
        lines.extend(std::iter::repeat_n(Line::default(), if index == 0 { 0 } else { gap }));
        lines.push(
            Line::plain(shortened(&label(bar), labels, theme))
                .pad_to(labels + 1 + first)
                .and(
                    tone,
                    theme.glyph(glyph).repeat(column(bar.end).clamp(first + 1, track) - first),
                )
                .and(Tone::Muted, format!(" {}", brief(between(bar.row.since, bar.end)))),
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
