//! What opens over the main screen. Each fixes its target when it opens, whatever the tree does
//! next.

mod adoption;
mod confirm;
mod editor;
mod help;
mod launcher;
mod notice;
mod plan_blocks;
mod plan_list;
mod plan_switches;
mod plan_words;
mod preview;

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_model::Order;
use ratatui::layout::Rect;

pub use adoption::Adoption;
pub use confirm::Confirm;
pub use editor::Editor;
pub use help::Help;
pub use launcher::Launcher;
pub use notice::Notice;
pub use preview::Preview;

use super::messages::{Message, Outbox};
use super::paint::Painter;

pub enum Verdict {
    Stay,
    Close,
    /// It has set something going, so the dialogs that led to it close too.
    Done,
    Open(Box<dyn Dialog>),
}

pub trait Dialog {
    /// Takes every key while it is the top dialog. Slow work goes to the outbox.
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict;

    /// Ignored unless the dialog says otherwise, so that a paste never confirms anything.
    fn paste(&mut self, _text: &str, _outbox: &mut Outbox) {}

    /// Takes an answer that it was waiting for, or hands the message back.
    fn hear(&mut self, message: Message, _outbox: &mut Outbox) -> Option<Message> {
        Some(message)
    }

    /// The plan that it is showing, if any.
    fn order(&self) -> Option<&Order> {
        None
    }

    /// Draws over what is there, at any size of screen. It never waits.
    fn draw(&mut self, painter: &mut Painter, screen: Rect);
}

/// For a dialog in which nothing is typed.
fn with_vi_keys(code: KeyCode) -> KeyCode {
    match code {
        KeyCode::Char('j') => KeyCode::Down,
        KeyCode::Char('k') => KeyCode::Up,
        other => other,
    }
}

/// Moves a scroll position by an arrow or a page key. False for any other key.
fn scroll_by(key: KeyEvent, scroll: &mut usize) -> bool {
    use crossterm::event::KeyCode::{Down, PageDown, PageUp, Up};
    let steps = [(Down, 1), (Up, -1), (PageDown, 10), (PageUp, -10)];
    steps
        .into_iter()
        .find(|(code, _)| *code == key.code)
        .map(|(_, step)| *scroll = scroll.saturating_add_signed(step))
        .is_some()
}

/// The top of an area, and its last `rows`.
fn split_bottom(area: Rect, rows: usize) -> (Rect, Rect) {
    let rows = super::paint::cells(rows).min(area.height);
    (
        Rect { height: area.height - rows, ..area },
        Rect { y: area.bottom() - rows, height: rows, ..area },
    )
}
