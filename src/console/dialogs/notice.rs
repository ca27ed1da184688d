//! Text to read and dismiss.

use std::borrow::Cow;

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::report::Line;
use ratatui::layout::Rect;

use super::{Dialog, Verdict, scroll_by, with_vi_keys};
use crate::messages::Outbox;
use crate::paint::{Painter, cells, hints, room_in_popup, under, wrap};

pub struct Notice {
    title: Cow<'static, str>,
    lines: Vec<Line>,
    scroll: usize,
}

impl Notice {
    pub fn new(title: impl Into<Cow<'static, str>>, lines: Vec<Line>) -> Self {
        Self { title: title.into(), lines, scroll: 0 }
    }
}

impl Dialog for Notice {
    /// It may open while the operator is typing, so few keys close it.
    fn key(&mut self, key: KeyEvent, _: &mut Outbox) -> Verdict {
        scroll_by(with_vi_keys(key.code).into(), &mut self.scroll);
        match key.code {
            KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q') => Verdict::Close,
            _ => Verdict::Stay,
        }
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let widest = self.lines.iter().map(Line::width).chain([self.title.len() + 4]).max();
        let width = cells(widest.unwrap_or(0) + 4).clamp(48, 120);
        let height = self.lines.iter().map(|it| wrap(it, room_in_popup(screen, width)).len()).sum();
        let area = painter.popup(screen, width, height, &self.title);
        let keys = Line::plain(" ").then(hints([("esc", "closes ")]));
        painter.line(under(area), 0, &keys);
        painter.scrolled(area, &self.lines, &mut self.scroll);
    }
}
