//! Lays the panes out, and draws a frame.

use mudeck_app::report::{Line, Tone};
use mudeck_app::status::DeployState;
use mudeck_model::clock::Time;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use super::app::{App, Pane};
use super::looks::{Action, Scope};
use super::paint::{Link, Painter, cells, wrap};
use super::panes::bars::{self, Place};
use super::panes::vitals::View;

/// Below this many columns, panes are stacked.
const WIDE: u16 = 110;
const IDLE: &str = " Health, drift and metrics are not being read. Any key reads them again.";

impl App {
    /// Returns the links that it drew.
    pub fn draw(&mut self, buffer: &mut Buffer, now: Time) -> Vec<Link> {
        self.now = now;
        let (screen, theme) = (buffer.area, self.looks.theme().clone());
        buffer.set_style(screen, theme.style(Tone::Text));
        let painter = &mut Painter { buffer, theme: &theme, links: Vec::new() };
        let held = self.deploys.values().find_map(|status| {
            Some(format!(
                " {} is paused: {}",
                status.id(),
                status.held.as_ref().filter(|_| status.is_live())?
            ))
        });
        let banner =
            held.map(|text| wrap(&Line::plain(text), screen.width.into())).unwrap_or_default();
        let rows = [
            Constraint::Length(1),
            Constraint::Length(cells(banner.len().min(3))),
            Constraint::Fill(1),
            Constraint::Length(cells(self.tunnels.len()).min(screen.height / 4)),
            Constraint::Length(1),
        ];
        let [header, warning, body, tunnels, footer] = Layout::vertical(rows).areas(screen);
        self.draw_header(painter, header, now);
        for (row, line) in banner.iter().enumerate() {
            painter.fill(warning, row, Tone::Banner);
            painter.line(warning, row, line);
        }
        for (row, tunnel) in self.tunnels.iter().enumerate() {
            painter.line(tunnels, row, &tunnel.line(self.looks.keymap.key(Action::Tunnel)));
        }
        self.areas = self
            .lay_out(body)
            .into_iter()
            .map(|(pane, area)| (pane, self.draw_pane(painter, pane, area, now)))
            .collect();
        let actions = self.likely_actions();
        match (self.dialogs.last_mut(), &mut self.prompt, &self.toast) {
            (Some(dialog), ..) => dialog.draw(painter, body.union(footer)),
            (_, Some(prompt), _) => prompt.draw(painter, footer),
            (_, _, Some(toast)) => painter.line(footer, 0, toast),
            _ if self.watching.is_idle => painter.line(footer, 0, &Line::new(Tone::Warning, IDLE)),
            _ => bars::footer(painter, footer, &self.looks.keymap, &actions),
        }
        std::mem::take(&mut painter.links)
    }

    fn draw_header(&self, painter: &mut Painter, area: Rect, now: Time) {
        let status = self.selection().map(|(_, status)| status);
        let ledger = status.map(|status| &status.ledger);
        let place = Place {
            account: ledger.map_or("", |ledger| ledger.run.approval.account()),
            regions: ledger.map_or_else(
                || self.inputs.region.clone(),
                |ledger| ledger.run.approval.regions.join(","),
            ),
            environment: ledger.map_or("", |ledger| &ledger.deploy.environment),
            is_sandbox: self.is_sandbox,
            mode: self.mode.word(),
            is_idle: self.watching.is_idle,
        };
        // A plan may be for a deploy that does not exist yet, and then the header is about that.
        match self.dialogs.last().and_then(|dialog| dialog.order()) {
            Some(order) => {
                let (account, regions) =
                    (order.approval.account(), order.approval.regions.join(","));
                bars::header(
                    painter,
                    area,
                    &Place { account, regions, environment: &order.deploy.environment, ..place },
                    None,
                    now,
                );
            }
            None => bars::header(painter, area, &place, status, now),
        }
    }

    fn lay_out(&self, body: Rect) -> Vec<(Pane, Rect)> {
        if self.is_zoomed || body.height < 12 {
            return vec![(self.focus, body)];
        }
        let logs: Vec<_> =
            std::iter::once(Pane::Events).chain((0..self.logs.len()).map(Pane::Log)).collect();
        if body.width < WIDE {
            let log = if logs.contains(&self.focus) { self.focus } else { logs[logs.len() - 1] };
            // On a short screen, the detail shares its place with the logs unless one is open.
            let below: &[Pane] = match self.focus {
                _ if body.height >= 34
                    || !self.logs.is_empty() && self.focus != Pane::Detail && body.height >= 28 =>
                {
                    &[Pane::Detail, log]
                }
                Pane::Detail => &[Pane::Detail],
                Pane::Tree if self.logs.is_empty() => &[Pane::Detail],
                _ => &[log],
            };
            let tree = Constraint::Fill(if self.focus == Pane::Tree { 3 } else { 2 });
            let areas = Layout::vertical(std::iter::once(tree).chain(
                below.iter().map(|pane| Constraint::Fill(if *pane == self.focus { 3 } else { 2 })),
            ))
            .split(body);
            return std::iter::once(Pane::Tree)
                .chain(below.iter().copied())
                .zip(areas.iter().copied())
                .collect();
        }
        let [top, bottom] =
            Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]).areas(body);
        let [tree, detail] =
            Layout::horizontal([Constraint::Fill(11), Constraint::Fill(9)]).areas(top);
        // Events give way when the logs would be too narrow to read.
        let is_crowded = usize::from(body.width) / logs.len() < 50 && self.focus != Pane::Events;
        let logs = &logs[usize::from(is_crowded)..];
        let areas = Layout::horizontal(logs.iter().map(|_| Constraint::Fill(1))).split(bottom);
        [(Pane::Tree, tree), (Pane::Detail, detail)]
            .into_iter()
            .chain(logs.iter().copied().zip(areas.iter().copied()))
            .collect()
    }

    /// Returns the room inside its frame.
    fn draw_pane(&mut self, painter: &mut Painter, pane: Pane, area: Rect, now: Time) -> Rect {
        let node = self.tree.selected().cloned();
        let events = node.as_ref().and_then(|node| self.events.get(&node.deploy));
        let (vitals, looks, is_sandbox) = (&self.vitals, &self.looks, self.is_sandbox);
        let view = View { vitals, catalogue: self.catalogue, looks, is_sandbox, now };
        let title = match pane {
            Pane::Tree => self.tree.title(view),
            Pane::Detail => Line::new(
                Tone::Strong,
                format!(
                    " {}",
                    node.as_ref().map_or("Detail", |node| node
                        .row
                        .as_ref()
                        .or(node.resource.as_ref())
                        .map_or(node.deploy.as_str(), |address| address.as_str()))
                ),
            ),
            Pane::Events => self.events_view.title("Events", events.unwrap_or(&Default::default())),
            Pane::Log(place) => self.logs[place]
                .view
                .title(&self.logs[place].source.resource, &self.logs[place].buffer),
        };
        let inside = painter.frame(area, &title, pane == self.focus);
        match (pane, node.as_ref().and_then(|node| Some((node, self.deploys.get(&node.deploy)?)))) {
            (Pane::Tree, None) => {
                painter.line(inside, 0, &Line::new(Tone::Muted, self.why_empty()))
            }
            (Pane::Tree, _) => self.tree.draw(painter, inside, &self.deploys, view),
            (Pane::Detail, Some((node, status))) => {
                self.detail.draw(painter, inside, node, status, view)
            }
            (Pane::Events, _) => {
                events.into_iter().for_each(|buffer| self.events_view.draw(painter, inside, buffer))
            }
            (Pane::Log(place), _) => self.logs[place].draw(painter, inside),
            (Pane::Detail, None) => {}
        }
        inside
    }

    fn why_empty(&self) -> String {
        match self.looks.keymap.key(Action::Deploy) {
            _ if self.is_loading => " Reading the deploys...".to_owned(),
            _ if !self.deploys.is_empty() => " Nothing matches.".to_owned(),
            Some(key) => format!(" No deploys yet. {key} starts one."),
            None => " No deploys.".to_owned(),
        }
    }

    fn likely_actions(&self) -> Vec<Action> {
        use Action::*;
        let own: &[Action] = match self.selection().map(|(_, status)| status.state()) {
            _ if self.key_scope() == Scope::Log => {
                &[Follow, Wrap, Pretty, Zoom, Close, Save, NextPane]
            }
            None | Some(DeployState::Cleaned) => &[Deploy, Command],
            Some(DeployState::Running) => {
                &[Logs, Copy, Pause, Cancel, NextTab, NextPane, Command, Zoom]
            }
            Some(DeployState::Paused | DeployState::Interrupted) => {
                &[Resume, Groom, Cleanup, Logs, NextTab, Command]
            }
            Some(DeployState::Failed) => {
                &[Retry, Groom, Cleanup, Edit, NextFailure, Logs, NextTab, Command]
            }
            Some(_) => {
                &[Logs, Copy, Groom, Cleanup, Edit, Deploy, NextTab, NextPane, Command, Zoom]
            }
        };
        let resource =
            self.selection().and_then(|(node, status)| status.resource(node.resource.as_ref()?));
        let reaching: &[Action] = match resource.filter(|_| self.key_scope() == Scope::Tree) {
            Some(resource) if self.catalogue.is_server_type(resource.address.type_name()) => &[Ssh],
            // The key alone opens a tunnel only where the port goes without saying.
            Some(resource)
                if resource.endpoint().is_some_and(|endpoint| endpoint.port.is_some()) =>
            {
                &[Tunnel]
            }
            _ => &[],
        };
        let has_drifted = resource.and_then(|it| it.drift()).is_some_and(|(it, _)| it.is_found());
        let mending: &[Action] =
            if has_drifted && self.key_scope() == Scope::Tree { &[Repair, Accept] } else { &[] };
        [&[Help, Filter], mending, reaching, own].concat()
    }
}
