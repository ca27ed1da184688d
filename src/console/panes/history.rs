//! The History tab: a deploy's runs, from which to compare revisions and go back to one.

use mudeck_app::report::history::PastRun;
use mudeck_app::report::{Line, Tone, table};
use mudeck_app::status::Status;
use ratatui::layout::Rect;

use super::vitals::View;
use crate::looks::Action;
use crate::messages::Answer;
use crate::paint::{Painter, cells};

#[derive(Default)]
pub struct History {
    /// Newest first. None until they have been read.
    pub runs: Option<Answer<Vec<PastRun>>>,
    cursor: usize,
    top: usize,
    /// The revision to compare the selected one with, in place of the current one.
    marked: Option<u32>,
}

impl History {
    fn listed(&self) -> &[PastRun] {
        self.runs.iter().flatten().next().map_or(&[], Vec::as_slice)
    }

    pub fn step(&mut self, rows: isize) {
        let last = self.listed().len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(rows).min(last);
    }

    pub fn selected(&self) -> Option<u32> {
        self.listed().get(self.cursor).map(|run| run.revision)
    }

    pub fn mark(&mut self) {
        self.marked = self.selected().filter(|revision| self.marked != Some(*revision));
    }

    /// The older first. A revision is never compared with itself, but with the one before.
    pub fn to_compare(&self, current: u32) -> Option<(u32, u32)> {
        match (self.selected()?, self.marked.unwrap_or(current)) {
            (selected, other) if selected == other => Some((selected.saturating_sub(1), selected)),
            (selected, other) => Some((selected.min(other), selected.max(other))),
        }
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, status: &Status, view: View) {
        let runs = match &self.runs {
            None => return painter.line(area, 0, &Line::new(Tone::Muted, "Reading...")),
            Some(Err(lines)) => return painter.scrolled(area, lines, &mut 0),
            Some(Ok(runs)) => runs,
        };
        let keys = [
            (Action::Compare, "compare"),
            (Action::Mark, "mark"),
            (Action::Revert, "go back to it"),
        ];
        let foot = view.hints(&keys, area.width.into());
        let list = Rect { height: area.height.saturating_sub(cells(foot.len())), ..area };
        let height = usize::from(list.height);
        let changes = runs.get(self.cursor).map_or(&[][..], |run| &run.changes);
        let last_wanted = self.cursor + changes.len().min(height / 2);
        self.top = self.top.max((last_wanted + 1).saturating_sub(height)).min(self.cursor);

        let row = |run: &PastRun| {
            let is_current = run.revision == status.ledger.run.approval.revision;
            let mark = if self.marked == Some(run.revision) { "*" } else { " " };
            let name = Line::new(Tone::Warning, mark).and(
                if is_current { Tone::Focus } else { Tone::Strong },
                format!("rev {}", run.revision),
            );
            let [action, outcome, at, about] = run.cells.clone();
            [name, action, outcome, at, about]
        };
        let mut lines = table(runs.iter().skip(self.top).take(height).map(row).collect());
        let below = (self.cursor - self.top + 1).min(lines.len());
        lines.splice(below..below, changes.iter().map(|it| Line::plain(" ").then(it.clone())));
        lines.iter().enumerate().for_each(|(row, line)| painter.line(list, row, line));
        painter.fill(list, self.cursor - self.top, Tone::Selection);
        foot.iter().enumerate().for_each(|(row, line)| painter.line(area, height + row, line));
    }
}
