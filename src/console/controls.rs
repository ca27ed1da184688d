//! Turns keys and clicks into actions.

use std::time::Duration;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use mudeck_app::report::Tone;
use mudeck_model::clock::scaled;
use ratatui::layout::Rect;

use super::app::{App, Pane};
use super::dialogs::Verdict;
use super::input::is_control;
use super::looks::{Action, Scope};
use super::paint::{POINTER_WIDTH, contains};
use super::prompt::{Prompt, Purpose};

const WHEEL_ROWS: isize = 3;
const PAUSE_IN_TYPING: Duration = Duration::from_millis(450);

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
        if self.was_meant_for_dialog(key) {
            return self.say(Tone::Muted, "The dialog had closed, so that was ignored.");
        }
        // Inside a dialog or a prompt, Ctrl-C backs out of that first.
        let is_nested = !self.dialogs.is_empty() || self.prompt.is_some();
        let key = if is_nested && is_control(key, 'c') { KeyCode::Esc.into() } else { key };
        if let Some(dialog) = self.dialogs.last_mut() {
            let verdict = dialog.key(key, &mut self.outbox);
            if matches!(verdict, Verdict::Close | Verdict::Done) {
                self.deaf_until = Some(self.key_time + scaled(PAUSE_IN_TYPING));
            }
            match verdict {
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

    /// Whoever types `yes` at a dialog that `y` closes must not run `e` and `s`. So after it
    /// closes, text is ignored until the typing pauses. Moving up and down is harmless, and goes
    /// through.
    fn was_meant_for_dialog(&mut self, key: KeyEvent) -> bool {
        self.deaf_until.take_if(|until| *until <= self.key_time);
        let is_text = matches!(key.code, KeyCode::Char(_) | KeyCode::Enter)
            && !key.modifiers.contains(KeyModifiers::CONTROL);
        let action = self.looks.keymap.action(key, self.key_scope());
        let moves = self.dialogs.is_empty() && matches!(action, Some(Action::Up | Action::Down));
        let is_ignored = self.deaf_until.is_some() && is_text && !moves;
        if is_ignored {
            self.deaf_until = Some(self.key_time + scaled(PAUSE_IN_TYPING));
        }
        is_ignored
    }

    pub(super) fn key_scope(&self) -> Scope {
        if matches!(self.focus, Pane::Tree | Pane::Detail) { Scope::Tree } else { Scope::Log }
    }

    fn on_prompt_key(&mut self, mut prompt: Prompt, key: KeyEvent) {
        match (key.code, prompt.purpose) {
            (KeyCode::Enter, Purpose::Command) => self.run_command(prompt.input.text().trim()),
            (KeyCode::Enter, Purpose::Filter | Purpose::Search)
            | (KeyCode::Esc, Purpose::Command) => {}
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
            self.rebuild_tree();
            if is_filtering {
                self.tree.select_best_match();
            }
        }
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
        // The detail's tabs are on its frame.
        let is_under_mouse = |(pane, area): &&(Pane, Rect)| {
            let row = row + u16::from(*pane == Pane::Detail && row + 1 == area.y);
            contains(*area, column, row) && self.prompt.is_none()
        };
        let Some(&(pane, area)) = self.areas.iter().find(is_under_mouse) else { return };
        let lead = if self.focus == pane { POINTER_WIDTH } else { 0 };
        self.focus = pane;
        match (pane, rows) {
            (Pane::Tree, 0) => self.tree.click((row - area.y).into()),
            (Pane::Detail, 0) if row < area.y => {
                self.detail.click(usize::from(column - area.x).saturating_sub(lead))
            }
            (_, 0) => {}
            _ => self.scroll(rows),
        }
    }
}
