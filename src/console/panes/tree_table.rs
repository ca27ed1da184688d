//! Draws the tree as a table, with as many columns as fit.

use mudeck_app::report::{Line, Tone, cost};
use ratatui::layout::Rect;

use super::arrangement::{Choice, Grouping, Order};
use super::charts;
use super::tree::{Deploys, Listed, Tree};
use super::tree_cells::{Cells, STATE_WIDTH};
use super::vitals::View;
use crate::looks::{Action, Glyph, Theme};
use crate::paint::{Painter, cells, shortened, under};

const GAP: usize = 2;
const TIME_WIDTH: usize = 7;
const AGE_WIDTH: usize = 6;
const COST_WIDTH: usize = 8;
/// The most for a size, a zone and an address.
const WIDEST_FACTS: [usize; 3] = [24, 16, 64];
const LEAST_ADDRESS: usize = 18;
/// Enough for a figure alone, for one with its sparkline, and for both beside a note.
const SHORTEST_NOW: usize = 9;
const LEAST_NOW: usize = 19;
const AMPLE_NOW: usize = 50;

/// Each column's width, with the gap after it. One that does not fit has none.
#[derive(Default)]
struct Columns {
    label: usize,
    size: usize,
    zone: usize,
    address: usize,
    /// Its health and its one metric.
    now: usize,
    cost: usize,
    time: usize,
}

impl Columns {
    fn fit(width: usize, label: usize, facts: [usize; 3], has_costs: bool, is_live: bool) -> Self {
        let time = if is_live { TIME_WIDTH } else { AGE_WIDTH };
        let label = (label + GAP).min(width * 2 / 5).max(width.min(12));
        let cost = if has_costs && width >= 60 { COST_WIDTH } else { 0 };
        let mut room = width.saturating_sub(label + STATE_WIDTH + cost + time);
        let [size, zone, address] = facts.map(|widest| if widest == 0 { 0 } else { widest + GAP });
        let mut take = |wanted: usize, leaving: usize| {
            let taken = if room >= wanted + leaving { wanted } else { 0 };
            room -= taken;
            taken
        };
        let size = take(size, SHORTEST_NOW);
        let least_address = take(address.min(LEAST_ADDRESS), LEAST_NOW);
        let zone = take(zone, LEAST_NOW);
        // The address and the figures share what is left, until the figures have enough.
        let spare = room.saturating_sub(LEAST_NOW);
        let more = (spare / 2).max(room.saturating_sub(AMPLE_NOW));
        let address = if least_address == 0 { 0 } else { address.min(least_address + more) };
        let now = room - (address - least_address);
        Self { label, size, zone, address, now, cost, time }
    }

    fn headings(&self, width: usize, is_live: bool, has_facts: bool) -> Line {
        let left = [("  NAME", self.label), ("STATE", STATE_WIDTH)];
        let middle = [
            ("SIZE", self.size),
            ("ZONE", self.zone),
            ("ADDRESS", self.address),
            ("NOW", self.now),
        ];
        let middle = middle.into_iter().filter(|_| has_facts);
        let shown = left.into_iter().chain(middle).filter(|(_, width)| *width > 0);
        let left: String = shown.map(|(name, width)| format!("{name:<width$.width$}")).collect();
        let right = self.figures("MONTH", if is_live { "TIME" } else { "AGE" }).to_string();
        let room = width.saturating_sub(self.cost + self.time);
        Line::new(Tone::Muted, format!("{left:<room$.room$}{right}"))
    }

    fn figures(&self, monthly: &str, time: &str) -> Line {
        let column = |text: &str, width: usize| match width.checked_sub(1) {
            Some(width) => format!("{text:>width$} "),
            None => String::new(),
        };
        let tone = if monthly.starts_with('$') { Tone::Text } else { Tone::Muted };
        Line::new(tone, column(monthly, self.cost)).and(Tone::Muted, column(time, self.time))
    }

    /// From the state to the column before the cost.
    fn middle(&self, row: &Cells, theme: &Theme) -> Line {
        let Some(facts) = &row.facts else { return row.news.clone() };
        let address = without_scheme(&facts.address);
        let columns = [
            (Tone::Text, facts.size.as_str(), self.size),
            (Tone::Muted, &facts.zone, self.zone),
            (Tone::Text, address, self.address),
        ];
        let mut line = row.news.clone();
        for (tone, text, width) in columns.into_iter().filter(|(.., width)| *width > 0) {
            let edge = line.width() + width;
            line = line.and(tone, shortened(text, width - GAP, theme)).pad_to(edge);
        }
        line.then(self.now(row, address, theme))
    }

    /// A note that counts something, such as healthy targets, says more than a metric.
    fn now(&self, row: &Cells, address: &str, theme: &Theme) -> Line {
        let (room, note) = (self.now.saturating_sub(1), Line::new(Tone::Muted, &row.note));
        let trend =
            row.trend.as_ref().and_then(|(it, series)| charts::trend(it, series, room, theme));
        match trend {
            Some(trend) if trend.width() + GAP + note.width() <= room => {
                let edge = trend.width() + GAP;
                trend.pad_to(edge).then(note)
            }
            Some(trend) if !row.note.contains(|letter: char| letter.is_ascii_digit()) => trend,
            None if row.note.is_empty() && self.address == 0 && address.len() <= room => {
                Line::plain(address)
            }
            _ => note,
        }
    }
}

fn without_scheme(address: &str) -> &str {
    let web = address.strip_prefix("https://").or(address.strip_prefix("http://"));
    web.map_or(address, |rest| rest.trim_end_matches('/'))
}

impl Tree {
    /// Where the selection is, and how the rows are narrowed and arranged.
    pub fn title(&self, width: usize, view: View) -> Line {
        let notes = [
            (!self.filter.is_empty()).then(|| format!("/{}", self.filter)),
            self.failed_only.then(|| "failed only".to_owned()),
            (self.order != Order::Plan).then(|| format!("sorted by {}", self.order.name())),
            (self.grouping != Grouping::None)
                .then(|| format!("grouped by {}", self.grouping.name())),
            (!self.marks.is_empty()).then(|| format!("{} marked", self.marks.len())),
        ];
        let notes = notes.into_iter().flatten().map(|note| format!("  {note}")).collect::<String>();
        let bill = self.selected().and_then(|node| view.vitals.bills.get(&node.deploy));
        let priced = bill.filter(|bill| bill.monthly.is_some_and(|dollars| dollars > 0.0));
        let total = priced.map(|bill| format!("  {}/month", cost::brief_total(bill)));
        let after = Line::new(Tone::Warning, notes).and(Tone::Good, total.unwrap_or_default());

        let pointer = format!(" {} ", view.looks.theme().glyph(Glyph::Pointer));
        let name = |index: usize| {
            let node = &self.rows[index].node;
            node.row.as_ref().and_then(|row| row.label()).unwrap_or(node.name())
        };
        let mut path: Vec<_> = self.path().map(name).chain(["Deploys"]).collect();
        let title = |path: &[&str]| {
            let above: String = path[1..].iter().rev().map(|it| format!("{it}{pointer}")).collect();
            Line::new(Tone::Muted, format!(" {above}"))
                .and(Tone::Strong, path[0])
                .then(after.clone())
        };
        while path.len() > 1 && title(&path).width() > width {
            path.pop();
        }
        title(&path)
    }

    /// Returns the room that its rows have.
    pub fn draw(
        &mut self,
        painter: &mut Painter,
        area: Rect,
        deploys: &Deploys,
        view: View,
    ) -> Rect {
        let headings = u16::from(area.height > 4);
        let body = Rect { y: area.y + headings, height: area.height - headings, ..area };
        let height = usize::from(body.height).max(1);
        self.top = self.top.min(self.index).max((self.index + 1).saturating_sub(height));
        self.top = self.top.min(self.rows.len().saturating_sub(height));
        let rows: Vec<_> = (self.rows.iter().skip(self.top).take(height))
            .map(|listed| {
                let status = deploys.get(&listed.node.deploy)?;
                Cells::of(listed, status, self.is_marked(listed), view)
            })
            .map(Option::unwrap_or_default)
            .collect();
        for facts in rows.iter().filter_map(|row| row.facts.as_ref()) {
            let texts = [&facts.size, &facts.zone, without_scheme(&facts.address)];
            for ((widest, text), most) in self.fact_widths.iter_mut().zip(texts).zip(WIDEST_FACTS) {
                *widest =
                    text.len().max(if text.is_empty() { 0 } else { 7 }).min(most).max(*widest);
            }
        }
        let has_costs = rows.iter().any(|row| !row.monthly.is_empty());
        let is_live = self.selected().is_some_and(|node| deploys[&node.deploy].is_live());
        let columns =
            Columns::fit(area.width.into(), self.label_width, self.fact_widths, has_costs, is_live);
        if headings > 0 {
            let has_facts = rows.iter().any(|row| row.facts.is_some());
            painter.line(area, 0, &columns.headings(area.width.into(), is_live, has_facts));
        }
        let labels = Rect { width: cells(columns.label.saturating_sub(1)), ..body };
        let width = body.width.saturating_sub(cells(columns.label + columns.cost + columns.time));
        let middle = Rect { x: body.x + cells(columns.label), width, ..body };
        for (row, shown) in rows.iter().enumerate() {
            let lead = self.lead(&self.rows[self.top + row], painter.theme);
            painter.line(labels, row, &lead.then(shown.label.clone()));
            painter.line(middle, row, &columns.middle(shown, painter.theme));
            painter.right_aligned(body, row, &columns.figures(&shown.monthly, &shown.time));
            if self.top + row == self.index {
                painter.fill(body, row, Tone::Selection);
            }
        }
        self.draw_whereabouts(painter, body, view);
        body
    }

    fn is_marked(&self, Listed { node, .. }: &Listed) -> bool {
        let resource = node.resource.as_ref().filter(|_| node.row.is_none());
        resource.is_some_and(|it| self.marks.contains(&(node.deploy.clone(), it.clone())))
    }

    /// Its mark, the line that ties it to its resource, and its arrow.
    fn lead(&self, listed: &Listed, theme: &Theme) -> Line {
        let is_grouped = self.grouping != Grouping::None && !self.is_narrowed();
        let plain_levels = listed.depth.min(1 + usize::from(is_grouped));
        let mark = if self.is_marked(listed) { "*" } else { "" };
        let mut lead = Line::new(Tone::Warning, format!("{mark:0$}", 2 * plain_levels));
        for level in plain_levels..listed.depth {
            let is_corner = listed.is_last && level + 1 == listed.depth;
            let frame = theme.frame();
            let line = if is_corner { frame.bottom_left } else { frame.vertical_left };
            lead = lead.and(Tone::Border, format!("{line} "));
        }
        let arrow =
            listed.is_open.map(|is_open| if is_open { Glyph::Unfolded } else { Glyph::Folded });
        lead.and(Tone::Muted, format!("{} ", arrow.map_or(" ", |arrow| theme.glyph(arrow))))
    }

    /// On its frame: where the rows on screen are among all, and the failures that are not on it.
    fn draw_whereabouts(&self, painter: &mut Painter, body: Rect, view: View) {
        let (total, end) =
            (self.rows.len(), self.rows.len().min(self.top + usize::from(body.height)));
        if end - self.top == total {
            return;
        }
        painter.scroll_bar(body, self.top, total);
        let place = format!(" {} of {total} ", self.index + 1);
        painter.right_aligned(under(body), 0, &Line::new(Tone::Muted, place));
        let sides = [(&self.rows[..self.top], "above"), (&self.rows[end..], "below")];
        let counts =
            sides.map(|(rows, side)| (rows.iter().map(|it| it.failures).sum::<usize>(), side));
        let words: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, side)| format!("{count} {side}"))
            .collect();
        if !words.is_empty() {
            let glyph = painter.theme.glyph(Glyph::Failed);
            let key = view.looks.keymap.way_to(Action::NextFailure).unwrap_or_default();
            let notice = Line::new(Tone::Bad, format!(" {glyph} {}", words.join(", ")));
            painter.line(under(body), 0, &notice.and(Tone::Muted, format!("; {key} goes there ")));
        }
    }
}
