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

use super::dialogs::{Dialog, Editor, Notice};
use super::looks::Looks;
use super::messages::{Effect, Message, Outbox, TerminalEffect};
use super::panes::LogBuffer;
use super::panes::detail::Detail;
use super::panes::log::{LogPane, LogView};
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
    pub logout_warning: Option<String>,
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
            logout_warning: None,
            deploys: Deploys::new(),
            is_loading: true,
            tree: Tree::default(),
            detail: Detail::default(),
            vitals: Vitals::default(),
            watching: Watching::default(),
            events: BTreeMap::new(),
            events_view: LogView::default(),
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
            live: BTreeSet::new(),
        }
    }

    pub fn attend(&mut self, id: &DeployId) {
        let id = id.clone();
        self.tree.reveal(Node::deploy(&id));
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
            Message::AllLoaded => self.is_loading = false,
            Message::Sighted(ticket, sightings) => self.hear_of_sightings(ticket, sightings),
            Message::Surveyed(ticket) => self.hear_of_survey(ticket),
            Message::Measured(readings) => self.vitals.readings.extend(readings),
            Message::Billed(id, bill) => _ = self.vitals.bills.insert(id, *bill),
            Message::RunsListed(id, runs) => _ = self.vitals.runs.insert(id, runs),
            Message::Described(ticket, answer) => self.detail.take(ticket, answer),
            Message::Logged(ticket, answer) => {
                _ = self
                    .logs
                    .iter_mut()
                    .find(|pane| pane.ticket == ticket)
                    .map(|pane| pane.take(answer))
            }
            Message::RevisionOpened(id, Ok(revision)) => self.dialogs.push(Box::new(Editor::new(
                id,
                *revision,
                self.is_sandbox,
                &mut self.outbox,
            ))),
            Message::Started(Ok(id)) => {
                self.attend(&id);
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
            Message::ShellReady(Ok(ssh)) => {
                self.outbox.send(Effect::Terminal(TerminalEffect::Shell(ssh)))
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
                self.dialogs.push(Box::new(Notice::new("That did not work", lines)));
            }
            // The dialog that asked has been closed.
            _ => {}
        }
    }

    /// Brings what follows from the state up to date. Done once before a frame, not once a message.
    pub fn settle(&mut self) {
        if std::mem::take(&mut self.is_tree_stale) {
            self.tree.rebuild(&self.deploys);
        }
        if let Some((node, status)) =
            self.tree.selected().and_then(|node| Some((node, self.deploys.get(&node.deploy)?)))
        {
            self.detail.follow(node, status, &mut self.outbox);
        }
    }

    fn load(&mut self, status: Status, events: Vec<Line>) {
        let id = status.id().clone();
        let buffer = self.events.entry(id.clone()).or_default();
        events.into_iter().for_each(|line| buffer.push(line));
        if status.is_live() {
            self.live.insert(id.clone());
        } else if !self.attended.contains(&id)
            && (!self.deploys.is_empty() || !self.attended.is_empty())
        {
            self.tree.set_open(Node::deploy(&id), false);
        }
        self.deploys.insert(id, status);
        self.is_tree_stale = true;
    }

    fn advance(&mut self, id: &DeployId, entries: Vec<Entry>, has_worker: bool) {
        let (Some(status), Some(events)) = (self.deploys.get_mut(id), self.events.get_mut(id))
        else {
            return;
        };
        for entry in entries {
            for line in event_views(status, &entry).iter().filter_map(EventView::line) {
                events.push(line);
            }
            if matches!(entry.event, Event::RunStarted(_)) {
                self.live.insert(id.clone());
            }
            self.is_tree_stale |= self.tree.failed_only
                || matches!(entry.event, Event::RunStarted(_) | Event::RowAdded(_));
            status.apply(entry);
        }
        status.has_worker = has_worker;
        if !status.is_live() && self.live.remove(id) {
            let (tone, news) = (
                status.state().into(),
                format!(
                    "{id}: {} {}",
                    status.kind().word(),
                    status.ledger.outcome.map_or("interrupted", |outcome| outcome.word())
                ),
            );
            let leaving = self
                .looks
                .keymap
                .key(super::looks::Action::Detach)
                .map(|key| format!("; {key} leaves, with the report"))
                .unwrap_or_default();
            self.say(tone, format!("{news}{leaving}"));
            if self.looks.bell {
                self.outbox.send(Effect::Terminal(TerminalEffect::Notify(news)));
            }
        }
    }
}
