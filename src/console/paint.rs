//! Draws lines of toned text, and the frames around them.

pub use mudeck_app::report::wrap;
use mudeck_app::report::{Line, Tone};
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, Clear, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::looks::{Glyph, Theme};

/// What comes before the title of the pane that has the focus.
pub const POINTER_WIDTH: usize = 2;
/// With fewer columns than this beside it, a dialog has the screen to itself.
const SLIVER: u16 = 10;

/// A stretch of the screen that shows all or part of a URL.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub area: Rect,
    pub url: String,
}

pub struct Painter<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub links: Vec<Link>,
}

pub fn cells(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

impl Painter<'_> {
    /// Cut, and marked as cut, if it is too long.
    pub fn line(&mut self, area: Rect, row: usize, line: &Line) {
        let area = area.intersection(self.buffer.area);
        if row >= area.height.into() || area.width == 0 {
            return;
        }
        let (mut x, y) = (area.x, area.y + cells(row));
        for (tone, text) in line.spans() {
            let style =
                if *tone == Tone::Text { Default::default() } else { self.theme.style(*tone) };
            let room = usize::from(area.right() - x);
            if *tone == Tone::Link && text.starts_with("http") {
                // A URL that is shortened still leads to the whole of it.
                let shown = shortened(text, room, self.theme);
                let (end, _) = self.buffer.set_stringn(x, y, &shown, room, style);
                self.links.push(Link { area: Rect::new(x, y, end - x, 1), url: text.clone() });
                if shown != *text || end >= area.right() {
                    return;
                }
                x = end;
                continue;
            }
            let (end, _) = self.buffer.set_stringn(x, y, text, room, style);
            x = end;
            if x >= area.right() {
                break;
            }
        }
        if line.width() > area.width.into() {
            let is_half_of_wide = area.width > 1
                && self.buffer[(area.right() - 2, y)]
                    .symbol()
                    .chars()
                    .any(|letter| letter.width() == Some(2));
            self.buffer[(area.right() - 1 - u16::from(is_half_of_wide), y)]
                .set_symbol(self.theme.glyph(Glyph::Ellipsis));
        }
    }

    pub fn right_aligned(&mut self, area: Rect, row: usize, line: &Line) {
        let width = cells(line.width()).min(area.width);
        self.line(Rect { x: area.right() - width, width, ..area }, row, line);
    }

    pub fn fill(&mut self, area: Rect, row: usize, tone: Tone) {
        let strip = Rect { y: area.y.saturating_add(cells(row)), height: 1, ..area };
        self.buffer.set_style(strip.intersection(area), self.theme.style(tone));
    }

    /// Wraps the lines, and shows them from `scroll`, which it keeps within bounds.
    pub fn scrolled(&mut self, area: Rect, lines: &[Line], scroll: &mut usize) {
        let width = usize::from(area.width);
        let heights =
            lines.iter().map(|it| if it.width() <= width { 1 } else { wrap(it, width).len() });
        self.keep_in_bounds(area, heights.sum(), scroll);
        let rows =
            lines.iter().flat_map(|line| wrap(line, width).into_iter().map(move |row| (line, row)));
        for (index, (whole, row)) in rows.skip(*scroll).take(area.height.into()).enumerate() {
            let known = self.links.len();
            self.line(area, index, &row);
            // A URL that was broken over rows still leads to the whole of it.
            if let Some((_, url)) = whole.spans().iter().find(|(tone, _)| *tone == Tone::Link) {
                self.links[known..].iter_mut().for_each(|link| link.url.clone_from(url));
            }
        }
    }

    /// The same for lines that take one row each.
    pub fn rows(&mut self, area: Rect, lines: &[Line], scroll: &mut usize) {
        self.keep_in_bounds(area, lines.len(), scroll);
        for (row, line) in lines.iter().skip(*scroll).take(area.height.into()).enumerate() {
            self.line(area, row, line);
        }
    }

    /// Also says on the line below which of the rows are showing.
    pub fn keep_in_bounds(&mut self, area: Rect, total: usize, scroll: &mut usize) {
        let height = usize::from(area.height);
        *scroll = (*scroll).min(total.saturating_sub(height));
        if total > height && height > 0 {
            let place = format!(" {}-{} of {total} ", *scroll + 1, *scroll + height);
            self.right_aligned(under(area), 0, &Line::new(Tone::Muted, place));
        }
    }

    /// On the frame's line to the right of `area`.
    pub fn scroll_bar(&mut self, area: Rect, top: usize, total: usize) {
        let height = usize::from(area.height);
        if total <= height || height == 0 {
            return;
        }
        let length = (height * height / total).max(1);
        let start = (top * (height - length)).div_ceil(total - height).min(height - length);
        let thumb = Line::new(Tone::Accent, self.theme.glyph(Glyph::Thumb));
        for row in start..start + length {
            self.line(Rect { x: area.right(), width: 1, ..area }, row, &thumb);
        }
    }

    /// Returns the room inside.
    pub fn frame(&mut self, area: Rect, title: &Line, is_focused: bool) -> Rect {
        let area = area.intersection(self.buffer.area);
        let tone = if is_focused { Tone::Focus } else { Tone::Border };
        let block =
            Block::bordered().border_set(self.theme.frame()).border_style(self.theme.style(tone));
        let inside = block.inner(area);
        block.render(area, self.buffer);
        let title = Line::new(
            Tone::Focus,
            if is_focused {
                format!(" {}", self.theme.glyph(Glyph::Pointer))
            } else {
                String::new()
            },
        )
        .then(title.clone());
        let top = Rect { y: area.y, height: area.height.min(1), ..inside };
        // The title must not take the border's dim colour.
        let plain = Style::reset().patch(self.theme.style(Tone::Text));
        self.buffer.set_style(Rect { width: cells(title.width()).min(top.width), ..top }, plain);
        self.line(top, 0, &title.and(Tone::Text, " "));
        inside
    }

    /// A frame over the middle of the screen, with a blank margin. Returns the room inside.
    pub fn popup(&mut self, screen: Rect, width: u16, height: usize, title: &str) -> Rect {
        let (width, height) = (width.min(screen.width), cells(height + 2).min(screen.height));
        let (x, y) =
            (screen.x + (screen.width - width) / 2, screen.y + (screen.height - height) / 2);
        let area = Rect::new(x, y, width, height);
        // A sliver of what is behind would read as part of the dialog.
        let margin = match screen.width - width < 2 * SLIVER {
            true => screen,
            false => Rect::new(x - 2, y.saturating_sub(1), width + 4, height + 1 + y.min(1)),
        };
        let behind = Style::reset().patch(self.theme.style(Tone::Text));
        self.buffer.set_style(screen, behind.patch(self.theme.style(Tone::Border)));
        Clear.render(margin.intersection(screen), self.buffer);
        self.buffer.set_style(margin.intersection(screen), self.theme.style(Tone::Text));
        self.links.clear();
        let title =
            shortened(title, usize::from(width).saturating_sub(4 + POINTER_WIDTH), self.theme);
        self.frame(area, &Line::new(Tone::Focus, format!(" {title}")), true)
            .inner(Margin::new(1, 0))
    }
}

/// How wide the text in such a popup may be.
pub fn room_in_popup(screen: Rect, wanted: u16) -> usize {
    wanted.min(screen.width).saturating_sub(4).into()
}

/// The row below an area, which is its frame's bottom line.
pub fn under(area: Rect) -> Rect {
    Rect { y: area.bottom(), height: 1, ..area }
}

pub fn contains(area: Rect, x: u16, y: u16) -> bool {
    area.contains(Position { x, y })
}

/// `y approve  esc cancel`.
pub fn hints<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Line {
    pairs.into_iter().fold(Line::default(), |line, (key, what)| {
        let gap = if line.width() == 0 { "" } else { "  " };
        line.and(Tone::Text, gap).and(Tone::Accent, key).and(Tone::Muted, format!(" {what}"))
    })
}

/// On as many rows as they need, so that none is cut off.
pub fn hint_rows(pairs: &[(&str, &str)], width: usize) -> Vec<Line> {
    let (mut rows, mut rest) = (Vec::new(), pairs);
    while !rest.is_empty() {
        let fits = |count: &usize| hints(rest[..*count].iter().copied()).width() <= width;
        let (row, after) = rest.split_at((1..=rest.len()).rfind(fits).unwrap_or(1));
        rows.push(hints(row.iter().copied()));
        rest = after;
    }
    rows
}

pub fn wrap_all(lines: &[Line], width: usize) -> Vec<Line> {
    lines.iter().flat_map(|line| wrap(line, width)).collect()
}

/// Cuts the middle out, since both ends of an address tell it from others.
pub fn shortened(text: &str, width: usize, theme: &Theme) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let within = |letters: &mut dyn Iterator<Item = char>, room: usize| -> Vec<char> {
        let mut used = 0;
        let fits = |letter: &char| {
            used += letter.width().unwrap_or(0);
            used <= room
        };
        letters.take_while(fits).collect()
    };
    let room = width.saturating_sub(1);
    let start = String::from_iter(within(&mut text.chars(), room - room * 2 / 5));
    let end = String::from_iter(within(&mut text.chars().rev(), room * 2 / 5).into_iter().rev());
    format!("{start}{}{end}", theme.glyph(Glyph::Ellipsis))
}

pub fn highlight(line: &Line, search: &str) -> Line {
    if search.is_empty() {
        return line.clone();
    }
    let mut marked = Line::default();
    for (tone, text) in line.spans() {
        let mut done = 0;
        for (start, found) in text.to_ascii_lowercase().match_indices(&search.to_ascii_lowercase())
        {
            marked = marked
                .and(*tone, &text[done..start])
                .and(Tone::Match, &text[start..start + found.len()]);
            done = start + found.len();
        }
        marked = marked.and(*tone, &text[done..]);
    }
    marked
}
