//! A bar for each part of the latest run, with the critical path marked.

use std::collections::BTreeSet;

use mudeck_app::report::{Line, Tone};
use mudeck_app::status::Status;
use mudeck_model::RowState;
use mudeck_model::clock::{Time, between};
use mudeck_model::text::brief;

use crate::looks::{Glyph, Theme};

/// Past this many parts, the quickest are left out.
const MOST_BARS: usize = 300;

pub fn lines(
    status: &Status,
    resource: Option<&str>,
    width: usize,
    theme: &Theme,
    now: Time,
) -> Vec<Line> {
    let critical: BTreeSet<_> = status.critical_path(now).into_iter().collect();
    let total = status.elapsed(now).as_secs_f64().max(0.001);
    let has_begun = |row: &mudeck_app::status::Row| {
        row.is_current && (row.finished.is_some() || row.state == RowState::Working)
    };
    let rows =
        status.rows.values().enumerate().filter(|(_, row)| {
            has_begun(row) && resource.is_none_or(|name| row.step.resource == name)
        });
    let mut bars: Vec<_> = rows
        .map(|(index, row)| {
            (
                critical.contains(&index),
                between(row.since, row.finished.unwrap_or(status.clock(now))),
                row,
            )
        })
        .collect();
    let left_out = bars.len().saturating_sub(MOST_BARS);
    if left_out > 0 {
        bars.select_nth_unstable_by_key(left_out, |(is_critical, length, _)| {
            (*is_critical, *length)
        });
        bars.drain(..left_out);
    }
    bars.sort_by_key(|(_, _, row)| row.since);
    let label_width =
        bars.iter().map(|(_, _, row)| row.step.row.len()).max().unwrap_or(0).min(width * 2 / 5);
    let track = width.saturating_sub(label_width + 9).max(1);
    let cell = |seconds: f64| ((seconds / total * track as f64) as usize).min(track);
    let legend = Line::new(Tone::Warning, theme.glyph(Glyph::Critical))
        .and(Tone::Muted, format!(" critical path, of {}", brief(status.elapsed(now))));
    let mut lines = vec![if left_out == 0 {
        legend
    } else {
        legend.and(Tone::Muted, format!("; the {left_out} quickest are left out"))
    }];
    for (is_critical, length, row) in bars {
        let start = cell(between(status.ledger.started_at, row.since).as_secs_f64()).min(track - 1);
        let (glyph, tone) = if is_critical {
            (Glyph::Critical, Tone::Warning)
        } else {
            (Glyph::Bar, row.state.into())
        };
        let bar = theme.glyph(glyph).repeat(cell(length.as_secs_f64()).clamp(1, track - start));
        // The end of an address says more than its beginning.
        let address = &row.step.row;
        let label = match address.len().checked_sub(label_width).filter(|over| *over > 0) {
            Some(over) => {
                format!(
                    "{}{}",
                    theme.glyph(Glyph::Ellipsis),
                    &address[address.ceil_char_boundary(over + 1)..]
                )
            }
            None => address.to_string(),
        };
        lines.push(
            Line::plain(label)
                .pad_to(label_width + 1 + start)
                .and(tone, bar)
                .pad_to(label_width + track + 2)
                .and(Tone::Muted, brief(length)),
        );
    }
    lines
}
