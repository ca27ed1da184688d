//! A view of a log: following, scrolling back, searching, wrapping.

use mudeck_app::queries::logs::{LogEvent, Source};
use mudeck_app::report::{Line, Tone};
use ratatui::layout::Rect;

use super::log_buffer::LogBuffer;
use crate::messages::{Answer, Ticket};
use crate::paint::{Painter, wrap};

const LONGEST_LINE: usize = 8192;

#[derive(Default)]
pub struct LogView {
    /// The number of the line at the bottom. None follows.
    bottom: Option<usize>,
    pub search: String,
    pub wraps: bool,
    pub is_pretty: bool,
    height: usize,
}

/// A log that is read from the cloud.
pub struct LogPane {
    pub ticket: Ticket,
    pub source: Source,
    pub buffer: LogBuffer,
    pub view: LogView,
    pub trouble: Option<Line>,
}

impl LogPane {
    pub fn draw(&mut self, painter: &mut Painter, area: Rect) {
        let waiting = self
            .buffer
            .numbers()
            .is_empty()
            .then(|| Line::new(Tone::Muted, "Nothing in the last ten minutes."));
        let notice = self.trouble.as_ref().or(waiting.as_ref());
        let lines = Rect { height: area.height.saturating_sub(notice.is_some().into()), ..area };
        self.view.draw(painter, lines, &self.buffer);
        if let Some(notice) = notice {
            painter.line(area, self.buffer.numbers().len().min(lines.height.into()), notice);
        }
    }

    pub fn take(&mut self, answer: Answer<Vec<LogEvent>>) {
        self.trouble = answer.as_ref().err().and_then(|lines| lines.first().cloned());
        for event in answer.unwrap_or_default() {
            let time = chrono::DateTime::from_timestamp_millis(event.at)
                .unwrap_or_default()
                .with_timezone(&chrono::Local);
            let message = event.message.trim_end();
            let (kept, cut) = message.split_at(message.floor_char_boundary(LONGEST_LINE));
            let mut lead = time.format("%H:%M:%S ").to_string();
            for text in kept.split('\n') {
                let tone = if text.contains("ERROR") || text.contains("FATAL") {
                    Tone::Bad
                } else if text.contains("WARN") {
                    Tone::Warning
                } else {
                    Tone::Text
                };
                self.buffer.push(
                    Line::new(Tone::Muted, std::mem::replace(&mut lead, " ".repeat(9)))
                        .and(tone, text.trim_end_matches('\r')),
                );
            }
            if !cut.is_empty() {
                self.buffer.push(Line::new(
                    Tone::Muted,
                    format!("{lead}({} more bytes; `mudeck logs` prints it whole)", cut.len()),
                ));
            }
        }
    }
}

impl LogView {
    fn last_shown(&self, buffer: &LogBuffer) -> usize {
        let numbers = buffer.numbers();
        self.bottom.unwrap_or(usize::MAX).min(numbers.end.saturating_sub(1)).max(numbers.start)
    }

    /// Reaching the end follows again.
    pub fn step(&mut self, buffer: &LogBuffer, lines: isize) {
        let screenful =
            if self.wraps || self.is_pretty { 0 } else { self.height.saturating_sub(1) };
        let wanted =
            self.last_shown(buffer).saturating_add_signed(lines).max(buffer.dropped + screenful);
        self.bottom = (lines < 0 || wanted + 1 < buffer.numbers().end).then_some(wanted);
    }

    pub fn toggle_follow(&mut self, buffer: &LogBuffer) {
        self.bottom = self.bottom.is_none().then(|| self.last_shown(buffer));
    }

    /// Goes to the nearest match in one direction, if there is one.
    pub fn find(&mut self, buffer: &LogBuffer, older: bool) -> bool {
        let (needle, here) = (self.search.to_ascii_lowercase(), self.last_shown(buffer));
        let holds = |number: &usize| {
            buffer
                .get(*number)
                .is_some_and(|line| line.to_string().to_ascii_lowercase().contains(&needle))
        };
        let found = match older {
            true => (buffer.dropped..here + usize::from(self.bottom.is_none())).rev().find(holds),
            false => (here + 1..buffer.numbers().end).find(holds),
        };
        self.bottom = found.or(self.bottom);
        found.is_some()
    }

    pub fn title(&self, name: &str, buffer: &LogBuffer) -> Line {
        let behind = buffer.numbers().end.saturating_sub(self.last_shown(buffer) + 1);
        let notes = [
            Some(self.bottom.map_or((Tone::Muted, "following".to_owned()), |_| {
                (Tone::Warning, format!("paused, {behind} newer"))
            })),
            (!self.search.is_empty()).then(|| (Tone::Warning, format!("/{}", self.search))),
            (buffer.dropped > 0).then(|| (Tone::Muted, format!("{} dropped", buffer.dropped))),
        ];
        notes
            .into_iter()
            .flatten()
            .fold(Line::new(Tone::Strong, format!(" {name}")), |line, (tone, note)| {
                line.and(tone, format!("  {note}"))
            })
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, buffer: &LogBuffer) {
        self.height = area.height.into();
        let lines = (buffer.dropped..=self.last_shown(buffer))
            .rev()
            .filter_map(|number| buffer.get(number));
        let rows: Vec<_> = lines
            .flat_map(|line| self.rows(line, area.width.into()).into_iter().rev())
            .take(self.height)
            .collect();
        for (row, line) in rows.iter().rev().enumerate() {
            painter.line(area, row, line);
        }
    }

    fn rows(&self, line: &Line, width: usize) -> Vec<Line> {
        let spread =
            self.is_pretty.then(|| pretty(line)).flatten().unwrap_or_else(|| vec![line.clone()]);
        let marked = spread.iter().map(|line| highlight(line, &self.search));
        if self.wraps {
            marked.flat_map(|line| wrap(&line, width)).collect()
        } else {
            marked.collect()
        }
    }
}

fn pretty(line: &Line) -> Option<Vec<Line>> {
    let ((tone, text), before) = line.spans().split_last()?;
    let (lead, json) = text.split_at(text.find('{')?);
    let spread = serde_json::to_string_pretty(
        &serde_json::from_str::<indexmap::IndexMap<String, serde_json::Value>>(json).ok()?,
    )
    .ok()?;
    let first = before
        .iter()
        .fold(Line::default(), |line, (tone, text)| line.and(*tone, text))
        .and(*tone, lead)
        .and(*tone, "{");
    Some(
        std::iter::once(first)
            .chain(spread.lines().skip(1).map(|row| Line::new(*tone, format!("         {row}"))))
            .collect(),
    )
}

fn highlight(line: &Line, search: &str) -> Line {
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
