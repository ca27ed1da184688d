//! The tabs about the selected row.

use mudeck_app::report::{Line, Tone, summary::value};
use mudeck_app::status::{Resource, Row, Status};
use mudeck_model::Action;
use ratatui::layout::{Margin, Rect};

use super::arrangement::Choice;
use super::history::History;
use super::tree::Node;
use super::vitals::View;
use super::{charts, needs, summary, timeline};
use crate::flags::Reader;
use crate::looks::{Glyph, Theme};
use crate::messages::{Answer, Effect, Outbox, Ticket};
use crate::paint::{Painter, shortened, under};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Summary,
    Changes,
    Config,
    Cloud,
    Metrics,
    Needs,
    Timeline,
    History,
}

impl Choice for Tab {
    const ALL: &[Self] = {
        use Tab::*;
        &[Summary, Changes, Config, Cloud, Metrics, Needs, Timeline, History]
    };
}

/// A deploy's own tabs stop after this many resources; each resource has the rest.
pub const MOST_RESOURCES: usize = 100;

#[derive(Default)]
pub struct Detail {
    pub tab: Tab,
    pub scroll: usize,
    pub history: History,
    /// Each tab in the title, with the column at which it ends.
    edges: Vec<(Tab, usize)>,
    /// What the scroll and the answer are about.
    subject: Option<(Node, Tab, u32)>,
    pub ticket: Ticket,
    answer: Option<Vec<Line>>,
}

impl Detail {
    /// `column` counts from the start of the title.
    pub fn click(&mut self, column: usize) {
        let hit = self.edges.iter().find(|(_, edge)| column < *edge);
        self.tab = hit.map_or(self.tab, |(tab, _)| *tab);
    }

    /// Asks for what the tab needs, when the selection, the tab or the run has changed.
    pub fn follow(&mut self, node: &Node, status: &Status, outbox: &mut Outbox) {
        let id = node.deploy.clone();
        let node = if self.tab == Tab::History { &Node::deploy(&id) } else { node };
        let stage = status.ledger.run.run * 2 + u32::from(status.is_live());
        let subject = Some((node.clone(), self.tab, stage));
        if self.subject == subject {
            return;
        }
        (self.subject, self.scroll, self.answer) = (subject, 0, None);
        self.history = History::default();
        self.ticket = match (self.tab, node.row.clone().or(node.resource.clone())) {
            (Tab::Config, _) => {
                outbox.ask(|ticket| Effect::DescribeConfig(ticket, id, node.resource.clone()))
            }
            (Tab::Cloud, Some(address)) => {
                outbox.ask(|ticket| Effect::DescribeCloud(ticket, id, address))
            }
            (Tab::History, _) => outbox.ask(|ticket| Effect::ReadHistory(ticket, id)),
            _ => 0,
        };
    }

    pub fn take(&mut self, ticket: Ticket, answer: Answer<String>) {
        let line = |text: &str| match text
            .split_once(": ")
            .or_else(|| Some((text.strip_suffix(':')?, "")))
        {
            Some((key, text)) => Line::new(Tone::Accent, format!("{key}: ")).then(value(text)),
            None => Line::plain(text),
        };
        if ticket == self.ticket {
            let lines = answer.map(|yaml| yaml.lines().take(5000).map(line).collect());
            self.answer = Some(lines.unwrap_or_else(|error| error));
        }
    }

    pub fn step(&mut self, rows: isize) {
        match self.tab {
            Tab::History => self.history.step(rows),
            _ => self.scroll = self.scroll.saturating_add_signed(rows),
        }
    }

    /// The tabs, or as many around the chosen one as fit.
    pub fn title(&mut self, width: usize, theme: &Theme) -> Line {
        let names = |tabs: &[Tab]| tabs.iter().map(|tab| tab.name().len() + 1).sum::<usize>();
        let gap = if names(Tab::ALL) + Tab::ALL.len() <= width { "  " } else { " " };
        let (chosen, mut first, mut end) = (self.tab as usize, 0, Tab::ALL.len());
        while end - first > 1
            && names(&Tab::ALL[first..end]) + 2 * usize::from(end - first < Tab::ALL.len()) > width
        {
            if end > chosen + 2 || first == chosen { end -= 1 } else { first += 1 }
        }
        let more = |is_more| if is_more { theme.glyph(Glyph::Ellipsis) } else { "" };
        let mut title = Line::new(Tone::Muted, format!(" {}", more(first > 0)));
        self.edges.clear();
        for &tab in &Tab::ALL[first..end] {
            let gap = if tab as usize == first { "" } else { gap };
            let tone = if tab == self.tab { Tone::Selection } else { Tone::Muted };
            title = title.and(Tone::Text, gap).and(tone, format!("{tab:?}"));
            self.edges.push((tab, title.width()));
        }
        title.and(Tone::Muted, more(end < Tab::ALL.len()))
    }

    pub fn draw(
        &mut self,
        painter: &mut Painter,
        area: Rect,
        node: &Node,
        status: &Status,
        view: View,
    ) {
        let body = area.inner(Margin::new(1, 0));
        let size @ (width, _) = (usize::from(body.width), usize::from(body.height));
        let resource = node.resource.as_ref().and_then(|address| status.resource(address));
        let part = node.row.as_ref().and_then(|row| status.rows.get(row));
        let is_own = resource.is_some() && self.tab != Tab::History;
        let subject = if is_own { node.name() } else { status.id() };
        let subject = shortened(subject, width.saturating_sub(18), painter.theme);
        painter.line(under(area), 0, &Line::new(Tone::Muted, format!(" {subject} ")));
        let note = |text| vec![Line::new(Tone::Muted, text)];
        let lines = match (self.tab, resource) {
            (Tab::Summary, None) => {
                return painter.rows(
                    body,
                    &summary::of_deploy(view, status, width),
                    &mut self.scroll,
                );
            }
            (Tab::Summary, Some(resource)) => {
                summary::of_resource(view, status, (resource, part), width)
            }
            (Tab::Changes, _) => Some(changes(status, resource, part, view.reader()))
                .filter(|lines| !lines.is_empty())
                .unwrap_or_else(|| note("The last run changed nothing here.")),
            (Tab::Cloud, None) => note("Select a resource to see it as the cloud has it now."),
            (Tab::Metrics, None) => note("Select a resource to see its charts."),
            (Tab::Metrics, Some(resource)) => charts::tab(view, status, resource, size),
            (Tab::Config | Tab::Cloud, _) => match &self.answer {
                Some(lines) => return painter.scrolled(body, lines, &mut self.scroll),
                None => note("Reading..."),
            },
            (Tab::Needs, _) => {
                return painter.rows(body, &needs::lines(status, resource, view), &mut self.scroll);
            }
            (Tab::Timeline, _) => timeline::lines(status, resource, size, view),
            (Tab::History, _) => return self.history.draw(painter, body, status, view),
        };
        painter.scrolled(body, &lines, &mut self.scroll);
    }
}

fn changes(
    status: &Status,
    resource: Option<Resource>,
    part: Option<&Row>,
    reader: Reader,
) -> Vec<Line> {
    let is_changed = |row: &&Row| row.is_current && row.step.action != Action::None;
    match (part, resource) {
        (Some(row), _) => Some(row)
            .filter(is_changed)
            .map(|row| reader.step_lines(&row.step, true))
            .unwrap_or_default(),
        (None, Some(resource)) => resource
            .rows()
            .filter(is_changed)
            .flat_map(|row| reader.step_lines(&row.step, true))
            .collect(),
        (None, None) => {
            let changed = status
                .resources()
                .filter(|resource| resource.rows().any(|row| is_changed(&row)))
                .take(MOST_RESOURCES);
            let lines = |resource: Resource<'_>| {
                let steps = resource
                    .rows()
                    .filter(is_changed)
                    .flat_map(|row| reader.step_lines(&row.step, false));
                std::iter::once(Line::new(Tone::Strong, &**resource.address))
                    .chain(steps)
                    .collect::<Vec<_>>()
            };
            changed.flat_map(lines).collect()
        }
    }
}
