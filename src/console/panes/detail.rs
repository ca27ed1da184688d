//! The tabs about the selected row.

use mudeck_app::report::{Line, Tone, plan, summary, table};
use mudeck_app::status::{Resource, Row, Status};
use mudeck_model::outputs::ID;
use mudeck_model::{Action, RowState};
use ratatui::layout::Rect;

use super::tree::Node;
use super::vitals::View;
use super::{charts, findings, timeline};
use crate::messages::{Answer, Effect, Outbox, Ticket};
use crate::paint::{Painter, cells};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Summary,
    Changes,
    Config,
    Cloud,
    Metrics,
    Timeline,
}

const TABS: [Tab; 6] =
    [Tab::Summary, Tab::Changes, Tab::Config, Tab::Cloud, Tab::Metrics, Tab::Timeline];
/// A deploy's own tabs stop after this many resources; each resource has the rest.
const MOST_RESOURCES: usize = 100;

#[derive(Default)]
pub struct Detail {
    pub tab: Tab,
    pub scroll: usize,
    /// How many tabs the bar has scrolled past, to show the chosen one.
    first_tab: usize,
    /// What the scroll and the answer are about.
    subject: Option<(Node, Tab, u32)>,
    ticket: Ticket,
    answer: Option<Vec<Line>>,
}

impl Tab {
    fn width(&self) -> usize {
        format!(" {self:?} ").len()
    }
}

impl Detail {
    pub fn turn(&mut self, step: isize) {
        self.tab = TABS[(self.tab as isize + step).rem_euclid(TABS.len() as isize) as usize];
    }

    pub fn click(&mut self, column: usize) {
        let mut edge = 0;
        let is_hit = |tab: &Tab| {
            edge += tab.width();
            column < edge
        };
        self.tab = TABS.into_iter().skip(self.first_tab).find(is_hit).unwrap_or(self.tab);
    }

    /// Asks for what the tab needs, when the selection, the tab or the run has changed.
    pub fn follow(&mut self, node: &Node, status: &Status, outbox: &mut Outbox) {
        let subject =
            Some((node.clone(), self.tab, status.ledger.run.run * 2 + u32::from(status.is_live())));
        if self.subject == subject {
            return;
        }
        (self.subject, self.scroll, self.answer) = (subject, 0, None);
        let id = node.deploy.clone();
        self.ticket = match (self.tab, node.row.clone().or(node.resource.clone())) {
            (Tab::Config, _) => {
                outbox.ask(|ticket| Effect::DescribeConfig(ticket, id, node.resource.clone()))
            }
            (Tab::Cloud, Some(address)) => {
                outbox.ask(|ticket| Effect::DescribeCloud(ticket, id, address))
            }
            _ => 0,
        };
    }

    pub fn take(&mut self, ticket: Ticket, answer: Answer<String>) {
        let line = |text: &str| match text
            .split_once(": ")
            .or_else(|| Some((text.strip_suffix(':')?, "")))
        {
            Some((key, value)) => {
                Line::new(Tone::Muted, format!("{key}: ")).then(summary::value(value))
            }
            None => Line::plain(text),
        };
        if ticket == self.ticket {
            self.answer = Some(
                answer
                    .map_or_else(|error| error, |yaml| yaml.lines().take(5000).map(line).collect()),
            );
        }
    }

    pub fn draw(
        &mut self,
        painter: &mut Painter,
        area: Rect,
        node: &Node,
        status: &Status,
        view: View,
    ) {
        let name = |line: Line, tab: &Tab| {
            line.and(
                if *tab == self.tab { Tone::Selection } else { Tone::Muted },
                format!(" {tab:?} "),
            )
        };
        let up_to_chosen = |first| TABS[first..=self.tab as usize].iter().map(Tab::width).sum();
        let fits = |first: &usize| usize::from(area.width) >= up_to_chosen(*first);
        self.first_tab = (0..=self.tab as usize).find(fits).unwrap_or_default();
        painter.line(area, 0, &TABS[self.first_tab..].iter().fold(Line::default(), name));
        let body = Rect {
            x: area.x + area.width.min(1),
            y: area.y + area.height.min(1),
            width: area.width.saturating_sub(2),
            height: area.height.saturating_sub(1),
        };
        let resource = node.resource.as_ref().and_then(|address| status.resource(address));
        let part = node.row.as_ref().and_then(|row| status.rows.get(row));
        let note = |text| vec![Line::new(Tone::Muted, text)];
        let lines = match (self.tab, resource) {
            (Tab::Summary, None) => deploy_summary(view, status, body.width),
            (Tab::Summary, Some(resource)) => resource_summary(view, status, resource, part),
            (Tab::Changes, _) => Some(changes(status, resource, part))
                .filter(|lines| !lines.is_empty())
                .unwrap_or_else(|| note("The last run changed nothing here.")),
            (Tab::Cloud, None) => note("Select a resource to see it as the cloud has it now."),
            (Tab::Metrics, None) => note("Select a resource to see its charts."),
            (Tab::Metrics, Some(resource)) => {
                charts::tab(view, status, resource, (body.width.into(), body.height.into()))
            }
            (Tab::Config | Tab::Cloud, _) => match &self.answer {
                Some(lines) => return painter.scrolled(body, lines, &mut self.scroll),
                None => note("Reading..."),
            },
            (Tab::Timeline, _) => timeline::lines(
                status,
                node.resource.as_deref(),
                body.width.into(),
                painter.theme,
                view.now,
            ),
        };
        painter.scrolled(body, &lines, &mut self.scroll);
    }
}

fn pairs(rows: impl IntoIterator<Item = (String, Line)>) -> Vec<Line> {
    table(rows.into_iter().map(|(name, value)| [Line::new(Tone::Muted, name), value]).collect())
}

fn output_lines(name: &str, value: &str, width: u16) -> Vec<Line> {
    let label = Line::new(Tone::Muted, format!("  {name}")).pad_to(13);
    // A URL on a row of its own is whole more often, and so can be selected.
    if cells(label.width() + value.len()) > width {
        vec![label, Line::plain("  ").then(summary::value(value))]
    } else {
        vec![label.then(summary::value(value))]
    }
}

/// Endpoints first: they are what the operator is waiting for.
fn deploy_summary(view: View, status: &Status, width: u16) -> Vec<Line> {
    let mut lines: Vec<_> = status
        .held
        .iter()
        .chain([&status.closing])
        .filter(|text| !text.is_empty())
        .map(|text| Line::new(Tone::Warning, text))
        .collect();
    lines.extend(summary::failures(status).into_iter().take(MOST_RESOURCES));
    lines.extend(findings::troubles(status));
    let mut resources: Vec<_> = status
        .resources()
        .take(MOST_RESOURCES)
        .map(|resource| (resource.address, resource.headlines()))
        .collect();
    resources
        .retain(|(_, headlines)| headlines.first().is_some_and(|(name, _)| *name != ID.info.name));
    resources.sort_by_key(|(_, headlines)| {
        (
            !headlines[0].1.starts_with("https"),
            !headlines[0].0.ends_with("_ip") && !headlines[0].1.starts_with("http"),
        )
    });
    let outputs = status.ledger.deploy_outputs();
    lines.extend((!outputs.is_empty()).then(|| Line::new(Tone::Strong, "outputs")));
    lines.extend(outputs.iter().flat_map(|(name, value)| output_lines(name, value, width)));
    for (address, headlines) in resources {
        lines.push(Line::new(Tone::Strong, &**address));
        for (name, value) in headlines.iter().filter(|(name, _)| *name != ID.info.name).take(2) {
            lines.extend(output_lines(name, value, width));
        }
    }
    if status.whose.is_some() {
        return lines;
    }
    lines.extend(findings::cost_of_deploy(view, status));
    let (ledger, approval) = (&status.ledger, &status.ledger.run.approval);
    let expiry = approval
        .expires
        .map(|at| format!(", expires {}", at.format("%Y-%m-%d %H:%M UTC")))
        .unwrap_or_default();
    lines.push(Line::new(
        Tone::Muted,
        format!(
            "Revision {}, {} approved by {}{expiry}",
            approval.revision,
            status.kind().word(),
            approval.user
        ),
    ));
    lines.push(Line::new(
        Tone::Muted,
        format!(
            "Made by {} on {}",
            ledger.deploy.created_by,
            ledger.created_at.format("%Y-%m-%d %H:%M UTC")
        ),
    ));
    lines
}

fn resource_summary(
    view: View,
    status: &Status,
    resource: Resource,
    part: Option<&Row>,
) -> Vec<Line> {
    let (now, facts) = (view.now, findings::facts(status, resource, part));
    let state = part.map_or(resource.state(), |row| status.state_of(row));
    let reason = part.map_or_else(|| resource.reason(now), |row| status.reason(row, now));
    let mut rows = vec![("state".to_owned(), Line::new(state.into(), state.word()))];
    // Once it is ready, its reason is that of its health.
    rows.extend((!reason.is_empty() && (facts.is_empty() || state != RowState::Ready)).then(
        || {
            (
                "why".to_owned(),
                Line::new(if state == RowState::Failed { Tone::Bad } else { Tone::Text }, reason),
            )
        },
    ));
    rows.extend(facts);
    let drift_goes_at = rows.len();
    rows.extend(
        values(status, resource, part)
            .into_iter()
            .map(|(name, value)| (name, summary::value(&value))),
    );
    let mut lines = pairs(rows);
    lines.splice(drift_goes_at..drift_goes_at, findings::drift(view, resource, part));
    lines.extend(findings::cost_of_resource(view, status, resource));
    lines
}

/// What can be copied from a row, the most useful first.
pub fn values(status: &Status, resource: Resource, part: Option<&Row>) -> Vec<(String, String)> {
    let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
    if let Some(row) = part.filter(|row| row.step.row != *resource.address) {
        let record = status.ledger.current(&row.step.row).into_iter();
        return record
            .flat_map(|record| record.outputs.public().chain(record.outputs.for_resource()))
            .map(owned)
            .collect();
    }
    let mut values = resource.headlines();
    let rest: Vec<_> = resource
        .outputs()
        .into_iter()
        .filter(|(_, value)| !values.iter().any(|(_, shown)| shown == value))
        .collect();
    values.extend(rest);
    values.into_iter().map(owned).collect()
}

fn changes(status: &Status, resource: Option<Resource>, part: Option<&Row>) -> Vec<Line> {
    let is_changed = |row: &&Row| row.is_current && row.step.action != Action::None;
    match (part, resource) {
        (Some(row), _) => Some(row)
            .filter(is_changed)
            .map(|row| plan::step_lines(&row.step, true))
            .unwrap_or_default(),
        (None, Some(resource)) => resource
            .rows()
            .filter(is_changed)
            .flat_map(|row| plan::step_lines(&row.step, true))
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
                    .flat_map(|row| plan::step_lines(&row.step, false));
                std::iter::once(Line::new(Tone::Strong, &**resource.address))
                    .chain(steps)
                    .collect::<Vec<_>>()
            };
            changed.flat_map(lines).collect()
        }
    }
}
