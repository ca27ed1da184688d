//! Turns keys, clicks and typed commands into actions.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};
use mudeck_app::queries::logs::Source;
use mudeck_app::report::Tone;
use mudeck_model::text::suggestion;

use super::app::{App, Pane};
use super::dialogs::Verdict;
use super::input::is_control;
use super::looks::{Action, Scope};
use super::messages::Effect;
use super::paint::contains;
use super::panes::tree::Node;
use super::prompt::{Prompt, Purpose};

const WHEEL_ROWS: isize = 3;

impl App {
    pub(super) fn on_terminal(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) => match (self.dialogs.last_mut(), &mut self.prompt) {
                (Some(dialog), _) => dialog.paste(&text, &mut self.outbox),
                (None, Some(prompt)) => {
                    prompt.input.paste(&text);
                    self.preview_prompt();
                }
                (None, None) => {}
            },
            _ => {}
        }
    }

    fn on_key(&mut self, key: KeyEvent) {
        self.toast = None;
        // Inside a dialog or a prompt, Ctrl-C backs out of that first.
        let is_nested = !self.dialogs.is_empty() || self.prompt.is_some();
        let key = if is_nested && is_control(key, 'c') { KeyCode::Esc.into() } else { key };
        if let Some(dialog) = self.dialogs.last_mut() {
            match dialog.key(key, &mut self.outbox) {
                Verdict::Stay => {}
                Verdict::Open(next) => self.dialogs.push(next),
                Verdict::Close => {
                    self.dialogs.pop();
                    self.is_leaving |= self.dialogs.is_empty() && self.closes_with_dialog;
                }
                Verdict::Done => {
                    (self.dialogs, self.closes_with_dialog) = (Vec::new(), false);
                    self.say(Tone::Busy, "Starting...");
                }
            }
        } else if let Some(prompt) = self.prompt.take() {
            self.on_prompt_key(prompt, key);
        } else if let Some(action) = self.looks.keymap.action(key, self.key_scope()) {
            self.act(action, "");
        }
    }

    pub(super) fn key_scope(&self) -> Scope {
        if matches!(self.focus, Pane::Tree | Pane::Detail) { Scope::Tree } else { Scope::Log }
    }

    fn on_prompt_key(&mut self, mut prompt: Prompt, key: KeyEvent) {
        match (key.code, prompt.purpose) {
            (KeyCode::Enter, Purpose::Command) => self.run_command(prompt.input.text().trim()),
            (KeyCode::Enter, Purpose::Search) => self.act(Action::OlderMatch, ""),
            (KeyCode::Enter, Purpose::Filter) | (KeyCode::Esc, Purpose::Command) => {}
            (KeyCode::Esc, _) => self.narrow(String::new()),
            (KeyCode::Up | KeyCode::Down, Purpose::Filter) => {
                self.tree.step(if key.code == KeyCode::Up { -1 } else { 1 });
                self.prompt = Some(prompt);
            }
            _ => {
                prompt.key(key);
                self.prompt = Some(prompt);
                self.preview_prompt();
            }
        }
    }

    fn preview_prompt(&mut self) {
        if let Some(prompt) =
            self.prompt.as_ref().filter(|prompt| prompt.purpose != Purpose::Command)
        {
            self.narrow(prompt.input.text());
        }
    }

    /// Sets the focused log's search, or else the tree's filter.
    pub(super) fn narrow(&mut self, text: String) {
        if let Some((view, _)) = self.focused_log() {
            view.search = text;
        } else if self.tree.filter != text {
            let is_filtering = !text.is_empty();
            self.tree.filter = text;
            self.tree.rebuild(&self.deploys);
            if is_filtering {
                self.tree.select_first_match();
            }
        }
    }

    pub(super) fn open_command_line(&mut self) {
        let keymap = &self.looks.keymap;
        let names =
            keymap.bindings.iter().map(|binding| binding.name).chain(["go"]).map(str::to_owned);
        let themes = self.looks.themes.iter().map(|theme| format!("theme {}", theme.name));
        let deploys = self.deploys.keys().map(|id| format!("go {id}"));
        let resources = self.selection().into_iter().flat_map(|(_, status)| status.resources());
        let destinations = resources.clone().map(|resource| format!("go {}", resource.address));
        let logs = resources
            .filter(|resource| Source::exists_for(*resource))
            .map(|resource| format!("logs {}", resource.address));
        self.prompt = Some(Prompt::command(
            names.chain(themes).chain(deploys).chain(destinations).chain(logs).collect(),
            self.history.clone(),
        ));
    }

    fn run_command(&mut self, line: &str) {
        if line.is_empty() {
            return;
        }
        self.history.retain(|earlier| earlier != line);
        self.history.push(line.to_owned());
        self.outbox.send(Effect::Remember(line.to_owned()));
        let (name, argument) =
            line.split_once(' ').map_or((line, ""), |(name, argument)| (name, argument.trim()));
        let name = if matches!(name, "q" | "quit") { "detach" } else { name };
        let bindings = &self.looks.keymap.bindings;
        let hint = suggestion(name, bindings.iter().map(|binding| binding.name));
        match bindings.iter().find(|binding| binding.name == name).map(|binding| binding.action) {
            Some(Action::Logs) if !argument.is_empty() && !self.go(argument) => {}
            Some(action) if !argument.is_empty() && !action.takes_argument() => self.say(
                Tone::Bad,
                format!("`{name}` takes no argument; select or mark what it is for, as with :go"),
            ),
            Some(action) => self.act(action, argument),
            None if name == "go" => _ = self.go(argument),
            None => self.say(Tone::Bad, format!("There is no command `{name}`{hint}")),
        }
    }

    /// Selects a resource of this deploy, or else a deploy.
    fn go(&mut self, name: &str) -> bool {
        let resource = self.selection().and_then(|(node, status)| {
            let found = status.resources().find(|resource| resource.address.matches(name))?;
            Some(Node { resource: Some(found.address.clone()), ..Node::deploy(&node.deploy) })
        });
        let Some(node) = resource.or_else(|| {
            self.deploys.keys().find(|id| id.starts_with(&name.to_uppercase())).map(Node::deploy)
        }) else {
            self.say(Tone::Bad, format!("There is no resource or deploy `{name}`"));
            return false;
        };
        (self.tree.filter, self.tree.failed_only) = Default::default();
        self.tree.reveal(node);
        self.tree.rebuild(&self.deploys);
        true
    }

    fn on_mouse(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let rows = match kind {
            MouseEventKind::ScrollDown => WHEEL_ROWS,
            MouseEventKind::ScrollUp => -WHEEL_ROWS,
            MouseEventKind::Down(MouseButton::Left) => 0,
            _ => return,
        };
        if !self.dialogs.is_empty() {
            return (0..rows.abs()).for_each(|_| {
                self.on_key(if rows > 0 { KeyCode::Down } else { KeyCode::Up }.into())
            });
        }
        let Some(&(pane, area)) = self
            .areas
            .iter()
            .find(|(_, area)| contains(*area, column, row) && self.prompt.is_none())
        else {
            return;
        };
        self.focus = pane;
        match (pane, rows) {
            (Pane::Tree, 0) => self.tree.click((row - area.y).into()),
            (Pane::Detail, 0) if row == area.y => self.detail.click((column - area.x).into()),
            (_, 0) => {}
            _ => self.scroll(rows),
        }
    }
}
