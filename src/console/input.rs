//! Text that the operator types. The only file that knows tui-textarea.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use mudeck_app::report::{Line, Tone};
use mudeck_model::text::inert;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::widgets::Widget;
use tui_textarea::{CursorMove, TextArea};

use super::paint::{Painter, cells};

pub struct Input {
    area: TextArea<'static>,
    is_one_line: bool,
}

pub fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers.contains(KeyModifiers::CONTROL)
}

impl Input {
    pub fn line(text: &str) -> Self {
        let mut input = Self { is_one_line: true, ..Self::page(&inert(text)) };
        input.area.move_cursor(CursorMove::End);
        input
    }

    pub fn page(text: &str) -> Self {
        let mut area = TextArea::from(text.split('\n'));
        area.set_cursor_line_style(Style::new());
        area.set_tab_length(2);
        Self { area, is_one_line: false }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// Whether the text changed.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        let breaks_line = key.code == KeyCode::Enter || is_control(key, 'm');
        let is_unprintable = matches!(key.code, KeyCode::Char(letter) if letter.is_control());
        !(self.is_one_line && breaks_line || is_unprintable) && self.area.input(key)
    }

    pub fn paste(&mut self, text: &str) -> bool {
        let lines: Vec<_> = text
            .replace("\r\n", "\n")
            .split(['\n', '\r'])
            .map(|line| inert(line).into_owned())
            .collect();
        self.area.insert_str(lines.join(if self.is_one_line { " " } else { "\n" }))
    }

    pub fn jump_to(&mut self, line: usize, column: usize) {
        self.area.move_cursor(CursorMove::Jump(
            cells(line.saturating_sub(1)),
            cells(column.saturating_sub(1)),
        ));
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, has_cursor: bool) {
        self.area.set_cursor_style(if has_cursor {
            Style::new().add_modifier(Modifier::REVERSED)
        } else {
            Style::new()
        });
        if !self.is_one_line {
            self.area.set_line_number_style(painter.theme.style(Tone::Muted));
        }
        let area = area.intersection(painter.buffer.area);
        if area.is_empty() {
            return;
        }
        self.area.render(area, painter.buffer);
        // A stored basket may hold control characters, which the widget would pass on.
        for position in area.positions() {
            if painter.buffer[position].symbol().contains(char::is_control) {
                painter.buffer[position].set_symbol("?");
            }
        }
    }

    /// On one row of `area`, after a label.
    pub fn draw_after(
        &mut self,
        painter: &mut Painter,
        area: Rect,
        row: usize,
        label: &Line,
        has_cursor: bool,
    ) {
        painter.line(area, row, label);
        let lead = cells(label.width()).min(area.width);
        let field =
            Rect::new(area.x + lead, area.y.saturating_add(cells(row)), area.width - lead, 1);
        self.draw(painter, field.intersection(area), has_cursor);
    }
}
