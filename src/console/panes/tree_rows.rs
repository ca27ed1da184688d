//! Draws the tree.

use std::time::Duration;

use mudeck_app::report::plan::part_label;
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{DeployState, Status};
use mudeck_model::RowState;
use mudeck_model::clock::Time;
use mudeck_model::text::{brief, count};
use ratatui::layout::Rect;

use super::tree::{Deploys, Node, Tree};
use crate::looks::{Glyph, Theme};
use crate::paint::{Painter, cells};

const STATE_WIDTH: usize = 8;
const TIME_WIDTH: u16 = 7;

pub(super) fn label_width(node: &Node) -> usize {
    match (&node.resource, &node.row) {
        (Some(resource), Some(row)) => 8 + row.len().saturating_sub(resource.len() + 1),
        (Some(resource), None) => 6 + resource.len(),
        _ => 5 + node.deploy.len(),
    }
}

struct Cells {
    label: Line,
    /// The state as a word, and what it waits for.
    news: Line,
    time: Option<Duration>,
}

impl Tree {
    pub fn title(&self) -> Line {
        let notes = [
            (!self.filter.is_empty()).then(|| format!("/{}", self.filter)),
            self.failed_only.then(|| "failed only".to_owned()),
            (!self.marks.is_empty()).then(|| format!("{} marked", self.marks.len())),
        ];
        notes.into_iter().flatten().fold(Line::new(Tone::Strong, " Deploys"), |line, note| {
            line.and(Tone::Warning, format!("  {note}"))
        })
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, deploys: &Deploys, now: Time) {
        let height = usize::from(area.height).max(1);
        self.top = self.top.min(self.index).max((self.index + 1).saturating_sub(height));
        if self.nodes.len() <= height && self.top > 0 && !deploys.values().any(Status::is_live) {
            self.top = 0;
        }
        let label_width = cells(self.label_width + 1).min(area.width / 2).max(area.width.min(12));
        let labels = Rect { width: label_width.saturating_sub(1), ..area };
        let news = Rect {
            x: area.x + label_width,
            width: area.width.saturating_sub(label_width + TIME_WIDTH),
            ..area
        };
        for (row, node) in self.nodes.iter().skip(self.top).take(height).enumerate() {
            let Some(shown) = deploys
                .get(&node.deploy)
                .and_then(|status| self.cells(node, status, painter.theme, now))
            else {
                continue;
            };
            painter.line(labels, row, &shown.label);
            painter.line(news, row, &shown.news);
            painter.right_aligned(
                area,
                row,
                &Line::new(
                    Tone::Muted,
                    shown.time.map(|time| brief(time) + " ").unwrap_or_default(),
                ),
            );
            if self.top + row == self.index {
                painter.fill(area, row, Tone::Selection);
            }
        }
    }

    fn cells(&self, node: &Node, status: &Status, theme: &Theme, now: Time) -> Option<Cells> {
        let arrow = theme.glyph(if self.is_open(node) { Glyph::Unfolded } else { Glyph::Folded });
        let glyph = |state: RowState| Line::new(state.into(), format!("{} ", theme.glyph(state)));
        let news = |state: RowState, reason: String| {
            let tone = if state == RowState::Failed { Tone::Bad } else { Tone::Muted };
            Line::new(state.into(), state.word()).pad_to(STATE_WIDTH).and(tone, reason)
        };
        let Some(address) = &node.resource else {
            let (done, all) = status.progress();
            let sign = match status.state() {
                DeployState::Running => RowState::Working,
                DeployState::Ready => RowState::Ready,
                DeployState::Cleaned => RowState::Deleted,
                DeployState::Failed => RowState::Failed,
                _ => RowState::Skipped,
            };
            return Some(Cells {
                label: Line::new(Tone::Muted, format!("{arrow} "))
                    .then(glyph(sign))
                    .and(Tone::Strong, &*node.deploy),
                news: match &status.whose {
                    Some(whose) => Line::new(Tone::Warning, "found")
                        .pad_to(STATE_WIDTH)
                        .and(Tone::Warning, whose),
                    None => Line::new(status.state().into(), status.state_in_words())
                        .pad_to(STATE_WIDTH)
                        .and(Tone::Muted, format!("{done}/{all}")),
                },
                time: status.whose.is_none().then(|| status.elapsed(now)),
            });
        };
        if let Some(row) = &node.row {
            let row = status.rows.get(row)?;
            let label = Line::plain("      ")
                .then(glyph(status.state_of(row)))
                .and(Tone::Text, part_label(&row.step));
            return Some(Cells {
                label,
                news: news(status.state_of(row), status.reason(row, now)),
                time: status.time_of(row, now),
            });
        }
        let resource = status.resource(address)?;
        let (parts, is_marked) =
            (resource.rows().len(), self.marks.contains(&(node.deploy.clone(), address.clone())));
        let reason = Some(resource.reason(now))
            .filter(|reason| !reason.is_empty() || parts == 1)
            .unwrap_or_else(|| count(parts, "part"));
        let lead = Line::new(Tone::Warning, if is_marked { "* " } else { "  " })
            .and(Tone::Muted, format!("{} ", if parts > 1 { arrow } else { " " }));
        Some(Cells {
            label: lead
                .then(glyph(resource.state()))
                .and(if is_marked { Tone::Warning } else { Tone::Text }, &**address),
            news: news(resource.state(), reason),
            time: resource.time(now),
        })
    }
}
