//! Draws a frame.

use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{DeployState, Resource};
use mudeck_model::RowState;
use mudeck_model::clock::Time;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::widgets::{Clear, Widget};

use super::app::{App, Pane};
use super::flags::Reader;
use super::looks::Action;
use super::paint::{Link, POINTER_WIDTH, Painter, cells, wrap};
use super::panes::arrangement::Family;
use super::panes::bars::{self, Place};
use super::panes::log_buffer::LogBuffer;
use super::panes::vitals::View;

const IDLE: &str = " Health, drift and metrics are not being read. Any key reads them again.";

impl App {
    /// Returns the links that it drew.
    pub fn draw(&mut self, buffer: &mut Buffer, now: Time) -> Vec<Link> {
        self.now = now;
        let (screen, theme) = (buffer.area, self.looks.theme().clone());
        buffer.set_style(screen, theme.style(Tone::Text));
        let painter = &mut Painter { buffer, theme: &theme, links: Vec::new() };
        let held = self.deploys.values().find_map(|status| {
            let reason = status.held.as_ref().filter(|_| status.is_live())?;
            let reason = Reader::OnScreen(&self.looks.keymap).text(reason);
            Some(format!(" {} is paused: {reason}", status.id()))
        });
        let held = self.waiting.as_ref().map(|what| format!(" {what}")).or(held);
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
            (_, _, Some(toast)) => draw_toast(painter, body.union(footer), toast),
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
            mode: self.mode.word(),
            is_idle: self.watching.is_idle,
        };
        let (vitals, looks, is_sandbox) = (&self.vitals, &self.looks, self.is_sandbox);
        let view = View { vitals, catalogue: self.catalogue, looks, is_sandbox, now };
        // A plan may be for a deploy that does not exist yet, and then the header is about that.
        match self.dialogs.last().and_then(|dialog| dialog.order()) {
            Some(order) => {
                let (account, regions) =
                    (order.approval.account(), order.approval.regions.join(","));
                let place =
                    Place { account, regions, environment: &order.deploy.environment, ..place };
                bars::header(painter, area, &place, self.deploys.get(&order.deploy.id), view);
            }
            None => bars::header(painter, area, &place, status, view),
        }
    }

    /// Returns the room that its contents have.
    fn draw_pane(&mut self, painter: &mut Painter, pane: Pane, area: Rect, now: Time) -> Rect {
        let node = self.tree.selected().cloned();
        let no_events = LogBuffer::default();
        let events =
            node.as_ref().and_then(|node| self.events.get(&node.deploy)).unwrap_or(&no_events);
        let (vitals, looks, is_sandbox) = (&self.vitals, &self.looks, self.is_sandbox);
        let view = View { vitals, catalogue: self.catalogue, looks, is_sandbox, now };
        let room = usize::from(area.width).saturating_sub(3 + POINTER_WIDTH);
        let title = match pane {
            Pane::Tree => self.tree.title(room, view),
            Pane::Detail => self.detail.title(room, painter.theme),
            Pane::Events => {
                let own = node.as_ref().filter(|node| node.resource.is_some());
                let name =
                    own.map_or("Events".to_owned(), |node| format!("Events of {}", node.name()));
                self.events_view.title(&name, events, room, painter.theme)
            }
            Pane::Log(place) => {
                let log = &self.logs[place];
                log.view.title(&log.name(), &log.buffer, room, painter.theme)
            }
        };
        let inside = painter.frame(area, &title, pane == self.focus);
        let padded = inside.inner(Margin::new(1, 0));
        match (pane, node.as_ref().and_then(|node| Some((node, self.deploys.get(&node.deploy)?)))) {
            (Pane::Tree, None) => {
                painter.line(inside, 0, &Line::new(Tone::Muted, self.why_empty()))
            }
            (Pane::Tree, _) => return self.tree.draw(painter, inside, &self.deploys, view),
            (Pane::Detail, Some((node, status))) => {
                self.detail.draw(painter, inside, node, status, view)
            }
            (Pane::Events, _) => _ = self.events_view.draw(painter, padded, events, now),
            (Pane::Log(place), _) => self.logs[place].draw(painter, padded, view),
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

    /// What the footer offers, the likeliest first.
    fn likely_actions(&self) -> Vec<Action> {
        use Action::*;
        let Some((node, status)) = self.selection() else { return vec![Deploy, Adopt, Command] };
        let own: &[Action] = match (self.focus, status.state()) {
            (Pane::Log(_), _) => {
                return vec![
                    Filter, Earlier, Follow, Close, Zoom, Wrap, Pretty, Context, Save, Back,
                ];
            }
            (Pane::Events, _) => return vec![Filter, Follow, Wrap, Zoom, Save, Back],
            _ if self.is_in_history() => return vec![Compare, Mark, Revert, Zoom, Back],
            (_, DeployState::Cleaned) => &[Deploy, History],
            (_, DeployState::Running) => &[Logs, Copy, Pause, Cancel, Timeline, Needs],
            (_, DeployState::Paused | DeployState::Interrupted) => &[Resume, Groom, Cleanup, Logs],
            (_, DeployState::Failed) => &[Edit, Groom, Cleanup, Logs, History],
            _ => &[Logs, Copy, Groom, Cleanup, Edit, History, Needs],
        };
        let resource = node.resource.as_ref().and_then(|address| status.resource(address));
        let family: Vec<Resource> =
            resource.iter().flat_map(|it| Vec::from_iter(Family::of(*it).all())).collect();
        let has_failed = family.iter().any(|it| it.state() == RowState::Failed);
        let is_any_failed = self.vitals.glance(status.id()).tally.failed > 0;
        let has_drifted = family.iter().any(|it| it.has_drifted());
        let offers = [
            (Retry, has_failed || is_any_failed && resource.is_none()),
            (NextFailure, is_any_failed),
            (Repair, has_drifted),
            (Accept, has_drifted),
            (Ssh, resource.is_some_and(|it| it.has_shell(self.catalogue))),
            // The key alone opens a tunnel only where the port goes without saying.
            (Tunnel, resource.and_then(Resource::endpoint).is_some_and(|it| it.port.is_some())),
        ];
        let of_row = offers.into_iter().filter_map(|(action, applies)| applies.then_some(action));
        of_row.chain(own.iter().copied()).chain([Filter, NextTab, Sort, Group, Command]).collect()
    }
}

/// A long one rises over the panes, so that none of it is cut off.
fn draw_toast(painter: &mut Painter, screen: Rect, toast: &Line) {
    let rows = wrap(toast, screen.width.into());
    let height = cells(rows.len()).min(screen.height);
    let area = Rect { y: screen.bottom() - height, height, ..screen };
    Clear.render(area, painter.buffer);
    painter.buffer.set_style(area, painter.theme.style(Tone::Text));
    painter.links.retain(|link| !link.area.intersects(area));
    rows.iter().enumerate().for_each(|(row, line)| painter.line(area, row, line));
}
