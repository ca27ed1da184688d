//! Draws lines of toned text, and the frames around them.

use mudeck_app::report::{Line, Tone};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::widgets::{Block, Clear, Widget};
use unicode_width::UnicodeWidthChar;

use super::looks::{Glyph, Theme};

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
            let (end, _) = self.buffer.set_stringn(x, y, text, (area.right() - x).into(), style);
            if *tone == Tone::Link && end > x && text.starts_with("http") {
                self.links.push(Link { area: Rect::new(x, y, end - x, 1), url: text.clone() });
            }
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
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let total: usize = lines
            .iter()
            .map(|line| if line.width() <= width { 1 } else { wrap(line, width).len() })
            .sum();
        *scroll = (*scroll).min(total.saturating_sub(height));
        let rows =
            lines.iter().flat_map(|line| wrap(line, width).into_iter().map(move |row| (line, row)));
        for (index, (whole, row)) in rows.skip(*scroll).take(height).enumerate() {
            let known = self.links.len();
            self.line(area, index, &row);
            // A URL that was broken over rows still leads to the whole of it.
            if let Some((_, url)) = whole.spans().iter().find(|(tone, _)| *tone == Tone::Link) {
                self.links[known..].iter_mut().for_each(|link| link.url.clone_from(url));
            }
        }
        if total > height {
            let below = Rect { y: area.bottom(), height: 1, ..area };
            self.right_aligned(
                below,
                0,
                &Line::new(
                    Tone::Muted,
                    format!(" {}-{} of {total} ", *scroll + 1, *scroll + height),
                ),
            );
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
        let plain = ratatui::style::Style::reset().patch(self.theme.style(Tone::Text));
        self.buffer.set_style(Rect { width: cells(title.width()).min(top.width), ..top }, plain);
        self.line(top, 0, &title.and(Tone::Text, " "));
        inside
    }

    /// A frame over the middle of the screen, hiding what is under it.
    pub fn popup(&mut self, screen: Rect, width: u16, height: usize, title: &str) -> Rect {
        let (width, height) = (width.min(screen.width), cells(height + 2).min(screen.height));
        let area = Rect::new(
            screen.x + (screen.width - width) / 2,
            screen.y + (screen.height - height) / 2,
            width,
            height,
        );
        self.buffer.set_style(screen, self.theme.style(Tone::Border));
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.theme.style(Tone::Text));
        self.links.clear();
        self.frame(area, &Line::new(Tone::Focus, format!(" {title}")), true)
            .inner(ratatui::layout::Margin::new(1, 0))
    }
}

pub fn contains(area: Rect, x: u16, y: u16) -> bool {
    area.contains(Position { x, y })
}

/// `y approve  esc cancel`.
pub fn hints<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Line {
    pairs.into_iter().fold(Line::default(), |line, (key, what)| {
        line.and(Tone::Accent, key).and(Tone::Muted, format!(" {what}  "))
    })
}

/// Breaks after a space where one is near, and indents what follows as the line itself is.
pub fn wrap(line: &Line, width: usize) -> Vec<Line> {
    if line.width() <= width || width < 4 {
        return vec![line.clone()];
    }
    let letters: Vec<_> = line
        .spans()
        .iter()
        .flat_map(|(tone, text)| text.chars().map(|letter| (*tone, letter)))
        .collect();
    let indent =
        (letters.iter().take_while(|(_, letter)| *letter == ' ').count() + 2).min(width / 3);
    let (mut rows, mut rest) = (Vec::new(), &letters[..]);
    while !rest.is_empty() {
        let lead = if rows.is_empty() { 0 } else { indent };
        let mut used = lead;
        let fits = |(_, letter): &&(Tone, char)| {
            used += letter.width().unwrap_or(0);
            used <= width
        };
        let most = rest.iter().take_while(fits).count().max(1);
        let at_space = rest[..most]
            .iter()
            .rposition(|(_, letter)| *letter == ' ')
            .filter(|index| most < rest.len() && *index > most * 2 / 3);
        let (row, after) = rest.split_at(at_space.map_or(most, |index| index + 1));
        let spans = row.chunk_by(|left, right| left.0 == right.0);
        rows.push(spans.fold(Line::plain(" ".repeat(lead)), |line, span| {
            line.and(span[0].0, span.iter().map(|(_, letter)| letter).collect::<String>())
        }));
        rest = after;
    }
    rows
}
