//! The console's state, and how news changes it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use mudeck_app::report::events::{EventView, event_views};
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::Status;
use mudeck_basket::Inputs;
use mudeck_model::clock::Time;
use mudeck_model::{DeployId, Entry, Event};
use mudeck_provider::Catalogue;
use ratatui::layout::Rect;
use tokio::time::Instant;

use super::dialogs::{Dialog, Editor, Notice};
use super::flags::Reader;
use super::looks::{Action, Looks};
use super::messages::{Effect, Message, Outbox, TerminalEffect, Ticket};
use super::panes::arrangement::Order;
use super::panes::detail::Detail;
use super::panes::log::LogPane;
use super::panes::log_buffer::{self, LogBuffer};
use super::panes::log_view::{LogView, Subject};
use super::panes::tree::{Deploys, Node, Tree};
use super::panes::vitals::Vitals;
use super::prompt::Prompt;
use super::reaching::ListedTunnel;
use super::watching::Watching;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pane {
    Tree,
    Detail,
    Events,
    Log(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Normal,
    ReadOnly,
    Replay,
}

impl Mode {
    /// What the header says of it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Normal => "",
            Self::ReadOnly => "read-only",
            Self::Replay => "replay",
        }
    }
}

pub struct App {
    pub looks: Looks,
    /// What a new deploy begins with.
    pub inputs: Inputs,
    pub is_sandbox: bool,
    pub mode: Mode,
    pub catalogue: &'static Catalogue,
    /// The time of the last frame.
    pub now: Time,
    /// When the key that is being handled came.
    pub key_time: Instant,
    /// Set by a key that closes a dialog. What is typed before this time was meant for the dialog.
    pub(super) deaf_until: Option<Instant>,
    pub logout_warning: Option<String>,
    /// What a command or the store keeps the console waiting for.
    pub waiting: Option<String>,
    pub deploys: Deploys,
    pub is_loading: bool,
    pub tree: Tree,
    pub detail: Detail,
    pub vitals: Vitals,
    pub watching: Watching,
    pub events: BTreeMap<DeployId, LogBuffer>,
    pub events_view: LogView,
    pub logs: Vec<LogPane>,
    pub tunnels: Vec<ListedTunnel>,
    pub focus: Pane,
    pub is_zoomed: bool,
    /// Where each pane was last drawn.
    pub areas: Vec<(Pane, Rect)>,
    pub dialogs: Vec<Box<dyn Dialog>>,
    pub prompt: Option<Prompt>,
    pub history: Vec<String>,
    /// Stands in for the footer until the next key.
    pub toast: Option<Line>,
    /// The row that was last copied from, and how many of its values have been.
    pub copied: Option<(Node, usize)>,
    /// The deploys that this console was opened on or has started, for its closing report.
    pub attended: IndexSet<DeployId>,
    /// The console was opened for the first dialog alone.
    pub closes_with_dialog: bool,
    pub is_leaving: bool,
    pub outbox: Outbox,
    pub(super) is_tree_stale: bool,
    /// The deploys that there has been news of since the last frame.
    pub(super) changed: BTreeSet<DeployId>,
    /// The deploys whose end has not been announced.
    live: BTreeSet<DeployId>,
}

impl App {
    pub fn new(
        mut looks: Looks,
        catalogue: &'static Catalogue,
        inputs: Inputs,
        is_sandbox: bool,
        mode: Mode,
    ) -> Self {
        if mode != Mode::Normal {
            looks.keymap.remove_writing();
        }
        let mistakes: Vec<_> =
            looks.mistakes.iter().map(|mistake| Line::new(Tone::Bad, mistake)).collect();
        let notice = (!mistakes.is_empty()).then(|| {
            Box::new(Notice::new("These files were left out", mistakes)) as Box<dyn Dialog>
        });
        Self {
            looks,
            inputs,
            is_sandbox,
            mode,
            catalogue,
            now: Time::default(),
            key_time: Instant::now(),
            deaf_until: None,
            logout_warning: None,
            waiting: None,
            deploys: Deploys::new(),
            is_loading: true,
            tree: Tree::default(),
            detail: Detail::default(),
            vitals: Vitals::default(),
            watching: Watching::default(),
            events: BTreeMap::new(),
            events_view: LogView::wrapping(),
            logs: Vec::new(),
            tunnels: Vec::new(),
            focus: Pane::Tree,
            is_zoomed: false,
            areas: Vec::new(),
            dialogs: notice.into_iter().collect(),
            prompt: None,
            history: Vec::new(),
            toast: None,
            copied: None,
            attended: IndexSet::new(),
            closes_with_dialog: false,
            is_leaving: false,
            outbox: Outbox::default(),
            is_tree_stale: true,
            changed: BTreeSet::new(),
            live: BTreeSet::new(),
        }
    }

    pub fn attend(&mut self, id: &DeployId) {
        let id = id.clone();
        self.tree.reveal(Node::deploy(&id), &self.deploys);
        self.tree.set_open(Node::deploy(&id), true);
        self.attended.insert(id);
        self.is_tree_stale = true;
    }

    pub fn selection(&self) -> Option<(&Node, &Status)> {
        self.tree.selected().and_then(|node| Some((node, self.deploys.get(&node.deploy)?)))
    }

    /// Whether the screen changes with time alone.
    pub fn is_ticking(&self) -> bool {
        !self.live.is_empty()
    }

    pub fn say(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.toast = Some(Line::new(tone, format!(" {}", text.as_ref())));
    }

    pub fn hear(&mut self, message: Message) {
        let Some(message) = self
            .dialogs
            .iter_mut()
            .rev()
            .try_fold(message, |message, dialog| dialog.hear(message, &mut self.outbox))
        else {
            return;
        };
        match message {
            Message::Terminal(event) => self.on_terminal(event),
            Message::Loaded(status, events) => self.load(*status, events),
            Message::Journal { id, entries, has_worker } => self.advance(&id, entries, has_worker),
            Message::Waiting(what) => self.waiting = what,
            Message::AllLoaded => self.is_loading = false,
            Message::Sighted(ticket, sightings) => self.hear_of_sightings(ticket, sightings),
            Message::Surveyed(ticket) => self.hear_of_survey(ticket),
            Message::Measured(readings) => self.vitals.readings.extend(readings),
            Message::Billed(id, bill) => {
                self.vitals.bills.insert(id, *bill);
                self.is_tree_stale |= self.tree.order == Order::Cost;
            }
            Message::RunsListed(id, runs) => _ = self.vitals.runs.insert(id, runs),
            Message::Described(ticket, answer) => self.detail.take(ticket, answer),
            Message::HistoryRead(ticket, runs) if ticket == self.detail.ticket => {
                self.detail.history.runs = Some(runs)
            }
            Message::Logged(ticket, answer) if let Some(pane) = log_of(&mut self.logs, ticket) => {
                pane.take(answer)
            }
            Message::LookedBack(ticket, answer)
                if let Some(pane) = log_of(&mut self.logs, ticket) =>
            {
                pane.take_earlier(answer, &mut self.outbox)
            }
            Message::RevisionOpened(id, Ok(revision)) => self.dialogs.push(Box::new(Editor::new(
                id,
                *revision,
                self.is_sandbox,
                &mut self.outbox,
            ))),
            Message::Started(Ok(id)) => {
                self.attend(&id);
                if !self.deploys.contains_key(&id) {
                    self.live.insert(id);
                }
                self.tree.marks.clear();
                self.toast = None;
                if let Some(warning) = self.logout_warning.clone() {
                    self.say(Tone::Warning, warning);
                }
            }
            Message::Shown(title, lines) => {
                self.toast = None;
                self.dialogs.push(Box::new(Notice::new(title, lines)));
            }
            Message::ShellReady(Ok(shell)) => {
                self.outbox.send(Effect::Terminal(TerminalEffect::Shell(shell)))
            }
            Message::Tunnelled(ticket, answer) => self.hear_of_tunnel(ticket, answer),
            Message::SecretRead(item, Ok(secret)) => {
                self.outbox.send(Effect::Terminal(TerminalEffect::Copy(secret)));
                self.say(Tone::Good, format!("Copied the secret {item}."));
            }
            Message::Said(Ok(text)) => self.say(Tone::Good, text),
            Message::RevisionOpened(_, Err(lines))
            | Message::Started(Err(lines))
            | Message::Said(Err(lines))
            | Message::ShellReady(Err(lines))
            | Message::SecretRead(_, Err(lines)) => {
                self.toast = None;
                let reader = Reader::OnScreen(&self.looks.keymap);
                let lines = lines.iter().map(|line| reader.line(line)).collect();
                self.dialogs.push(Box::new(Notice::new("That did not work", lines)));
            }
            // The dialog that asked has been closed.
            _ => {}
        }
    }

    /// Brings what follows from the state up to date. Done once before a frame, not once a message.
    pub fn settle(&mut self) {
        for id in std::mem::take(&mut self.changed) {
            self.deploys.get(&id).into_iter().for_each(|status| self.vitals.take_stock(status));
        }
        if std::mem::take(&mut self.is_tree_stale) {
            self.rebuild_tree();
        }
        let Some(node) = self.tree.selected() else { return };
        if let Some(status) = self.deploys.get(&node.deploy) {
            self.detail.follow(node, status, &mut self.outbox);
        }
        let resources: Vec<_> =
            node.resource.iter().chain(self.tree.selected_members()).cloned().collect();
        self.events_view.set_subject(match &node.row {
            Some(row) => Subject::Part(row.clone()),
            None if resources.is_empty() || node.group.is_some() => Subject::All,
            None => Subject::Resources(resources),
        });
    }

    pub fn rebuild_tree(&mut self) {
        self.tree.rebuild(&self.deploys, &self.vitals, self.now);
    }

    fn load(&mut self, status: Status, events: Vec<EventView>) {
        let id = status.id().clone();
        note_events(self.events.entry(id.clone()).or_default(), &events, &self.looks);
        self.changed.insert(id.clone());
        // A short run that was started here may be over before it is first read.
        let has_just_ended = self.live.remove(&id) && status.ledger.outcome.is_some();
        if status.is_live() {
            self.live.insert(id.clone());
        } else if !self.attended.contains(&id)
            && (!self.deploys.is_empty() || !self.attended.is_empty())
        {
            self.tree.set_open(Node::deploy(&id), false);
        }
        self.deploys.insert(id.clone(), status);
        self.is_tree_stale = true;
        if has_just_ended {
            self.announce_end(&id);
        }
    }

    fn advance(&mut self, id: &DeployId, entries: Vec<Entry>, has_worker: bool) {
        let (Some(status), Some(events)) = (self.deploys.get_mut(id), self.events.get_mut(id))
        else {
            return;
        };
        for entry in entries {
            note_events(events, &event_views(status, &entry), &self.looks);
            if matches!(entry.event, Event::RunStarted(_)) {
                self.live.insert(id.clone());
            }
            status.apply(entry);
        }
        (status.has_worker, self.is_tree_stale) = (has_worker, true);
        self.changed.insert(id.clone());
        if !status.is_live() && self.live.remove(id) {
            self.announce_end(id);
        }
    }

    fn announce_end(&mut self, id: &DeployId) {
        let Some(status) = self.deploys.get(id) else { return };
        let outcome = status.ledger.outcome.map_or("interrupted", |outcome| outcome.word());
        let news = format!("{id}: {} {outcome}", status.kind().word());
        let key = self.looks.keymap.key(Action::Detach);
        let leaving = key.map(|key| format!("; {key} leaves, with the report")).unwrap_or_default();
        self.say(status.state().into(), format!("{news}{leaving}"));
        if self.looks.bell {
            self.outbox.send(Effect::Terminal(TerminalEffect::Notify(news)));
        }
    }
}

fn note_events(buffer: &mut LogBuffer, events: &[EventView], looks: &Looks) {
    let reader = Reader::OnScreen(&looks.keymap);
    let entries = events.iter().filter_map(|event| log_buffer::Entry::of_event(event, reader));
    entries.for_each(|entry| buffer.push(entry));
}

fn log_of(panes: &mut [LogPane], ticket: Ticket) -> Option<&mut LogPane> {
    panes.iter_mut().find(|pane| pane.awaits(ticket))
}
