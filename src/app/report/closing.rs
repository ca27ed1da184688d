//! The report that closes the console, made to fit its terminal.

use mudeck_model::clock::Time;

use super::line::{Line, Tone, table};
use super::summary::{self, LEFT};
use super::wrap::wrap;
use crate::status::Status;

/// The lines that belong together, such as a name and its value.
type Item = Vec<Line>;

struct Section {
    title: &'static str,
    items: Vec<Item>,
    left_out: usize,
}

/// A URL or a command is never broken, so that it can be copied. The terminal folds a longer one.
pub fn fitted(status: &Status, now: Time, flags: &str, size: (usize, usize)) -> Vec<Line> {
    let (width, height) = (size.0.max(1), size.1);
    let prose = |lines: Vec<Line>| lines.into_iter().map(|line| wrap(&line, width));
    let opening =
        [vec![summary::headline(status, now)], summary::changed(status), summary::notices(status)];
    let opening: Vec<_> = prose(opening.concat()).flatten().collect();
    let next = summary::section("Next", commands(summary::next_commands(status, flags), width));

    let exceptions =
        summary::exceptions(status, now).map(|(it, lines)| (it, prose(lines).collect()));
    let left = status.left().chunks(1).map(|left| summary::left(left, flags)).collect();
    let values = [summary::front_doors(status), summary::addresses(status, usize::MAX)].concat();
    let all = exceptions.into_iter().chain([(LEFT, left), ("Summary", pairs(values, width))]);
    let mut sections: Vec<_> =
        all.map(|(title, items)| Section::new(title, items, height)).collect();

    let rows = |lines: &[Line]| -> usize {
        lines.iter().map(|line| line.width().div_ceil(width).max(1)).sum()
    };
    let rest = format!("`mudeck status {}{flags}`", status.id());
    // The shell's prompt takes the last row.
    let room = height.saturating_sub(rows(&opening) + rows(&next) + 1);
    while sections.iter().map(|section| rows(&section.lines(&rest))).sum::<usize>() > room {
        let cuttable = sections.iter_mut().filter(|section| section.items.len() > 1);
        let Some(longest) = cuttable.max_by_key(|section| section.items.len()) else { break };
        longest.items.pop();
        longest.left_out += 1;
    }
    let sections = sections.iter().flat_map(|section| section.lines(&rest));
    opening.into_iter().chain(sections).chain(next).collect()
}

impl Section {
    fn new(title: &'static str, mut items: Vec<Item>, most: usize) -> Self {
        let left_out = items.split_off(items.len().min(most.max(1))).len();
        Self { title, items, left_out }
    }

    fn lines(&self, command_for_rest: &str) -> Vec<Line> {
        let more = format!("  and {} more in {command_for_rest}", self.left_out);
        let more = (self.left_out > 0).then(|| Line::new(Tone::Muted, more));
        summary::section(self.title, self.items.concat().into_iter().chain(more).collect())
    }
}

fn pairs(values: Vec<(String, String)>, width: usize) -> Vec<Item> {
    let column = values.iter().map(|(name, _)| name.len()).max().unwrap_or(0) + 4;
    let item = |(name, text): (String, String)| {
        let (name, value) = (Line::new(Tone::Strong, format!("  {name}")), summary::value(&text));
        if column + value.width() <= width {
            vec![name.pad_to(column).then(value)]
        } else {
            vec![name, Line::plain("    ").then(value)]
        }
    };
    values.into_iter().map(item).collect()
}

/// Without their purposes, if those do not fit.
fn commands(rows: Vec<[Line; 2]>, width: usize) -> Vec<Line> {
    let whole = table(rows.clone());
    if whole.iter().all(|line| line.width() <= width) {
        whole
    } else {
        rows.into_iter().map(|[command, _]| command).collect()
    }
}
