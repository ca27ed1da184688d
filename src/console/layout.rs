//! Where each pane goes, on a screen of any size.

use ratatui::layout::{Constraint, Layout, Rect};

use super::app::{App, Pane};
use super::paint::cells;
use super::panes::detail::Tab;

/// From this many columns, two panes stand side by side under the tree.
const WIDE: u16 = 110;
/// From this many rows, there is room for three panes above one another.
const TALL: u16 = 40;
const NARROWEST_LOG: u16 = 56;
/// Enough for all the tabs in its title.
const DETAIL_WIDTH: u16 = 65;

type Panes = Vec<(Pane, Rect)>;

fn side_by_side(area: Rect, panes: &[Pane]) -> Panes {
    let width = |pane: &Pane| match pane {
        Pane::Detail if panes.len() > 1 => {
            Constraint::Length(DETAIL_WIDTH.max(area.width / 20 * 9))
        }
        _ => Constraint::Fill(1),
    };
    let areas = Layout::horizontal(panes.iter().map(width)).split(area);
    panes.iter().copied().zip(areas.iter().copied()).collect()
}

impl App {
    pub(super) fn lay_out(&self, body: Rect) -> Panes {
        if self.is_zoomed || body.height < 12 {
            return vec![(self.focus, body)];
        }
        let logs = self.logs_that_fit(body.width);
        let rows = self.rows_under_tree(body, logs);
        let fifths = if rows.len() > 1 || matches!(self.focus, Pane::Log(_)) { 2 } else { 3 };
        let (tree, rest) = self.tree_above(body, fifths);
        let areas = Layout::vertical(rows.iter().map(|_| Constraint::Fill(1))).split(rest);
        let below = rows.iter().zip(areas.iter()).flat_map(|(row, area)| side_by_side(*area, row));
        std::iter::once((Pane::Tree, tree)).chain(below).collect()
    }

    /// The tree takes the rows that it needs, up to so many fifths of them.
    fn tree_above(&self, area: Rect, fifths: usize) -> (Rect, Rect) {
        let fifths = if self.focus == Pane::Detail { 2 } else { fifths };
        let most = cells(usize::from(area.height) * fifths / 5);
        let height = cells(self.tree.most_rows + 3).max(8).min(most);
        let [tree, rest] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        (tree, rest)
    }

    /// The newest, but always the one that has the focus.
    fn logs_that_fit(&self, width: u16) -> Vec<Pane> {
        let count = usize::from(width / NARROWEST_LOG).max(1).min(self.logs.len());
        let first = match self.focus {
            Pane::Log(index) => index.min(self.logs.len() - count),
            _ => self.logs.len() - count,
        };
        (first..first + count).map(Pane::Log).collect()
    }

    fn rows_under_tree(&self, body: Rect, logs: Vec<Pane>) -> Vec<Vec<Pane>> {
        let has_charts = matches!(self.detail.tab, Tab::Metrics | Tab::Timeline);
        let is_narrow = body.width < WIDE;
        let about_row = match self.focus {
            Pane::Events if is_narrow => vec![Pane::Events],
            Pane::Events => vec![Pane::Detail, Pane::Events],
            _ if is_narrow || has_charts => vec![Pane::Detail],
            _ => vec![Pane::Detail, Pane::Events],
        };
        match (logs.last(), self.focus) {
            (None, _) if is_narrow && body.height >= TALL => {
                vec![vec![Pane::Detail], vec![Pane::Events]]
            }
            (None, _) => vec![about_row],
            _ if body.height >= TALL => vec![about_row, logs],
            (_, Pane::Detail | Pane::Events) => vec![about_row],
            (Some(newest), Pane::Tree) if !is_narrow => vec![vec![Pane::Detail, *newest]],
            _ => vec![logs],
        }
    }
}
