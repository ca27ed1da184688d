//! Text to read and dismiss: the help, or an error.

use crossterm::event::KeyEvent;
use mudeck_app::report::{Line, Tone, table};
use ratatui::layout::Rect;

use super::{Dialog, Verdict, scroll_by};
use crate::looks::{Keymap, Scope};
use crate::messages::Outbox;
use crate::paint::{Painter, wrap};

pub struct Notice {
    title: &'static str,
    lines: Vec<Line>,
    scroll: usize,
}

impl Notice {
    pub fn new(title: &'static str, lines: Vec<Line>) -> Self {
        Self { title, lines, scroll: 0 }
    }

    pub fn help(keymap: &Keymap) -> Self {
        let groups = [
            (Scope::Writing, "Changing"),
            (Scope::Everywhere, "Everywhere"),
            (Scope::Tree, "In the tree"),
            (Scope::Log, "In a log"),
        ];
        let mut rows = Vec::new();
        for (scope, heading) in groups
            .into_iter()
            .filter(|(scope, _)| keymap.bindings.iter().any(|binding| binding.scope == *scope))
        {
            rows.push([Line::new(Tone::Strong, heading), Line::default(), Line::default()]);
            for binding in keymap.bindings.iter().filter(|binding| binding.scope == scope) {
                let keys = binding.keys().collect::<Vec<_>>().join(" ");
                rows.push([
                    Line::new(Tone::Accent, format!(" {keys}")),
                    Line::plain(binding.about),
                    Line::new(Tone::Muted, format!(":{}", binding.name)),
                ]);
            }
        }
        Self::new("Keys", table(rows))
    }
}

impl Dialog for Notice {
    fn key(&mut self, key: KeyEvent, _: &mut Outbox) -> Verdict {
        let code = super::with_vi_keys(key.code);
        if scroll_by(code.into(), &mut self.scroll) { Verdict::Stay } else { Verdict::Close }
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let width = screen.width.min(80);
        let height =
            self.lines.iter().map(|line| wrap(line, width.saturating_sub(4).into()).len()).sum();
        let area = painter.popup(screen, width, height, &format!("{} (esc closes)", self.title));
        painter.scrolled(area, &self.lines, &mut self.scroll);
    }
}
