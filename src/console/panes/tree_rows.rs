//! Draws the tree.

use std::time::Duration;

use mudeck_app::queries::metrics;
use mudeck_app::report::plan::part_label;
use mudeck_app::report::{Line, Tone, cost, health};
use mudeck_app::status::{DeployState, Resource, Row, Status, Trouble};
use mudeck_model::RowState;
use mudeck_model::metric::{Metric, Series};
use mudeck_model::text::{brief, count};
use ratatui::layout::Rect;

use super::charts;
use super::tree::{Deploys, Node, Tree};
use super::vitals::{SPARKLINE_RANGE, View};
use crate::looks::{Glyph, Theme};
use crate::paint::{Painter, cells};

const STATE_WIDTH: usize = 8;
const TIME_WIDTH: u16 = 7;
const COST_WIDTH: u16 = 8;
/// In a narrower pane, a deploy that is at rest shows its costs in place of its times.
const ROOM_FOR_BOTH: u16 = 100;

pub(super) fn label_width(node: &Node) -> usize {
    match (&node.resource, &node.row) {
        (Some(resource), Some(row)) => 8 + row.len().saturating_sub(resource.len() + 1),
        (Some(resource), None) => 6 + resource.len(),
        _ => 5 + node.deploy.len(),
    }
}

#[derive(Default)]
struct Cells {
    label: Line,
    /// The state as a word, and what it waits for.
    news: Line,
    /// What is enough beside a sparkline, if all is well.
    least_news: Option<Line>,
    /// What follows the news if no sparkline does.
    filler: String,
    time: Option<Duration>,
}

/// A row's glyph and word. A trouble takes the place of a state that would look fine.
#[derive(Clone, Copy)]
struct Look {
    tone: Tone,
    glyph: Glyph,
    word: &'static str,
}

impl Look {
    fn of(state: RowState, trouble: Option<Trouble>) -> Self {
        match trouble.filter(|_| state.is_done()) {
            Some(it) => Self { tone: it.into(), glyph: it.into(), word: it.word() },
            None => Self { tone: state.into(), glyph: state.into(), word: state.word() },
        }
    }

    fn glyph(self, theme: &Theme) -> Line {
        Line::new(self.tone, format!("{} ", theme.glyph(self.glyph)))
    }

    fn news(self, reason: String) -> Line {
        let tone = if self.tone == Tone::Bad { Tone::Bad } else { Tone::Muted };
        Line::new(self.tone, self.word).pad_to(STATE_WIDTH).and(tone, reason)
    }
}

impl Tree {
    pub fn title(&self, view: View) -> Line {
        let notes = [
            (!self.filter.is_empty()).then(|| format!("/{}", self.filter)),
            self.failed_only.then(|| "failed only".to_owned()),
            (!self.marks.is_empty()).then(|| format!("{} marked", self.marks.len())),
        ];
        let title =
            notes.into_iter().flatten().fold(Line::new(Tone::Strong, " Deploys"), |line, note| {
                line.and(Tone::Warning, format!("  {note}"))
            });
        let bill = self.selected().and_then(|node| view.vitals.bills.get(&node.deploy));
        let priced = bill.filter(|bill| bill.monthly.is_some_and(|dollars| dollars > 0.0));
        let total = priced.map(|bill| format!("  {}/month", cost::brief_total(bill)));
        title.and(Tone::Muted, total.unwrap_or_default())
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, deploys: &Deploys, view: View) {
        let height = usize::from(area.height).max(1);
        self.top = self.top.min(self.index).max((self.index + 1).saturating_sub(height));
        if self.nodes.len() <= height && self.top > 0 && !deploys.values().any(Status::is_live) {
            self.top = 0;
        }
        let label_width = cells(self.label_width + 1).min(area.width / 2).max(area.width.min(12));
        let labels = Rect { width: label_width.saturating_sub(1), ..area };
        for (row, node) in self.on_screen(height).enumerate() {
            let Some(status) = deploys.get(&node.deploy) else { continue };
            let Some(shown) = self.cells(node, status, view) else { continue };
            let figures = last_columns(node, status, shown.time, area.width, view);
            let width = area.width.saturating_sub(label_width + cells(figures.width()));
            let news = Rect { x: area.x + label_width, width, ..area };
            painter.line(labels, row, &shown.label);
            let (words, sparkline) = shown.beside(trend(node, status, view), width.into(), view);
            painter.line(news, row, &words);
            painter.right_aligned(news, row, &sparkline);
            painter.right_aligned(area, row, &figures);
            if self.top + row == self.index {
                painter.fill(area, row, Tone::Selection);
            }
        }
    }

    fn cells(&self, node: &Node, status: &Status, view: View) -> Option<Cells> {
        let theme = view.looks.theme();
        let arrow = theme.glyph(if self.is_open(node) { Glyph::Unfolded } else { Glyph::Folded });
        match (&node.resource, &node.row) {
            (None, _) => Some(of_deploy(status, arrow, view)),
            (_, Some(row)) => Some(of_part(status, status.rows.get(row)?, view)),
            (Some(address), None) => {
                let is_marked = self.marks.contains(&(node.deploy.clone(), address.clone()));
                Some(of_resource(status, status.resource(address)?, (arrow, is_marked), view))
            }
        }
    }
}

fn of_deploy(status: &Status, arrow: &str, view: View) -> Cells {
    let ((done, all), overall) = (status.progress(), status.overall());
    let sign = match status.state() {
        DeployState::Running => RowState::Working,
        DeployState::Ready => RowState::Ready,
        DeployState::Cleaned => RowState::Deleted,
        DeployState::Failed => RowState::Failed,
        _ => RowState::Skipped,
    };
    let trouble = overall.as_ref().and_then(|overall| overall.trouble);
    let label = Line::new(Tone::Muted, format!("{arrow} "))
        .then(Look::of(sign, trouble).glyph(view.looks.theme()))
        .and(Tone::Strong, status.id());
    let state = Line::new(status.state().into(), status.state_in_words()).pad_to(STATE_WIDTH);
    let progress = state.clone().and(Tone::Muted, format!("{done}/{all} "));
    let news = match (&status.whose, overall) {
        (Some(whose), _) => {
            Line::new(Tone::Warning, "found").pad_to(STATE_WIDTH).and(Tone::Warning, whose)
        }
        (None, Some(overall)) if sign == RowState::Ready || trouble.is_some() => {
            let lead = match (sign, trouble) {
                (RowState::Ready, Some(_)) => Line::default(),
                _ => progress,
            };
            lead.and(trouble.map_or(Tone::Muted, Tone::from), health::overall_words(&overall))
                .and(Tone::Muted, format!(" at {}", health::clock(overall.at)))
        }
        (None, _) => progress,
    };
    let time = status.whose.is_none().then(|| status.elapsed(view.now));
    Cells { label, news, time, ..Cells::default() }
}

fn of_part(status: &Status, row: &Row, view: View) -> Cells {
    let trouble = status.trouble_of(row);
    let look = Look::of(status.state_of(row), trouble);
    let reason = match trouble {
        Some(it) => health::about_trouble(status, (it, row), status.sighting(row).into_iter()),
        None => status.reason(row, view.now),
    };
    let label = Line::plain("      ").then(look.glyph(view.looks.theme()));
    Cells {
        label: label.and(Tone::Text, part_label(&row.step)),
        news: look.news(reason),
        time: status.time_of(row, view.now),
        ..Cells::default()
    }
}

fn of_resource(
    status: &Status,
    resource: Resource,
    (arrow, is_marked): (&str, bool),
    view: View,
) -> Cells {
    let (parts, state) = (resource.rows().len(), resource.state());
    let trouble = resource.trouble().filter(|_| state.is_done());
    let look = Look::of(state, trouble.map(|(trouble, _)| trouble));
    let reason = match trouble {
        Some(trouble) => health::about_trouble(status, trouble, resource.sightings()),
        None => resource.reason(view.now),
    };
    let label = Line::new(Tone::Warning, if is_marked { "* " } else { "  " })
        .and(Tone::Muted, format!("{} ", if parts > 1 { arrow } else { " " }))
        .then(look.glyph(view.looks.theme()))
        .and(if is_marked { Tone::Warning } else { Tone::Text }, &**resource.address);
    let filler = if reason.is_empty() && parts > 1 { count(parts, "part") } else { String::new() };
    let least_news = (look.tone == Tone::Good).then(|| Line::new(look.tone, look.word));
    Cells { label, news: look.news(reason), least_news, filler, time: resource.time(view.now) }
}

/// Its cost, its time, or both.
fn last_columns(
    node: &Node,
    status: &Status,
    time: Option<Duration>,
    width: u16,
    view: View,
) -> Line {
    let column = |text: String, width: u16| format!("{text:>0$} ", usize::from(width) - 1);
    let time = column(time.map(brief).unwrap_or_default(), TIME_WIDTH);
    let Some(bill) = view.vitals.bills.get(&node.deploy).filter(|it| !it.resources.is_empty())
    else {
        return Line::new(Tone::Muted, time);
    };
    let monthly = match (&node.resource, &node.row) {
        (None, _) => cost::brief_total(bill),
        (Some(address), None) => {
            bill.resources.get(address).map(cost::brief_cost).unwrap_or_default()
        }
        _ => String::new(),
    };
    let tone = if monthly.starts_with('$') { Tone::Text } else { Tone::Muted };
    let monthly = Line::new(tone, column(monthly, COST_WIDTH));
    match () {
        () if width >= ROOM_FOR_BOTH => monthly.and(Tone::Muted, time),
        () if status.is_live() => Line::new(Tone::Muted, time),
        () => monthly,
    }
}

/// A resource's one figure, if that has been read and has any values.
fn trend<'a>(node: &Node, status: &Status, view: View<'a>) -> Option<(Metric, &'a Series)> {
    let resource = status.resource(node.resource.as_ref().filter(|_| node.row.is_none())?)?;
    let chart = metrics::headline(view.catalogue, resource, SPARKLINE_RANGE)?;
    let series = view.vitals.reading(&chart)?.as_ref().ok()?;
    series.values.iter().any(Option::is_some).then_some((chart.metric, series))
}

impl Cells {
    /// The fullest news that leaves room for a sparkline, and that sparkline.
    fn beside(&self, trend: Option<(Metric, &Series)>, width: usize, view: View) -> (Line, Line) {
        let fitting = trend.and_then(|(metric, series)| {
            let mut forms = [&self.news].into_iter().chain(&self.least_news);
            forms.find_map(|news| {
                let room = width.checked_sub(news.width() + 1)?;
                Some((news.clone(), charts::sparkline(&metric, series, room, view.looks.theme())?))
            })
        });
        fitting
            .unwrap_or_else(|| (self.news.clone().and(Tone::Muted, &self.filler), Line::default()))
    }
}
