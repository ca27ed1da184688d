//! A view of a log: following, scrolling back, filtering, wrapping.

use std::ops::Range;

use mudeck_app::report::{Line, Tone};
use mudeck_model::Address;
use mudeck_model::clock::Time;
use mudeck_model::text::inert;
use ratatui::layout::Rect;

use super::log_buffer::{Entry, LogBuffer, Position};
use crate::looks::Theme;
use crate::paint::{Painter, highlight, shortened, wrap};

/// A line that is older than this many milliseconds shows its date.
const DATED_AFTER: i64 = 12 * 3_600_000;
const WIDEST_ORIGIN: usize = 44;
/// With less room than this beside its time and origin, a line wraps under them.
const NARROWEST_COLUMN: usize = 40;

/// Whose events are shown.
#[derive(Clone, Default, PartialEq)]
pub enum Subject {
    #[default]
    All,
    Resources(Vec<Address>),
    Part(Address),
}

#[derive(Default)]
pub struct LogView {
    /// The line at the bottom. None follows.
    bottom: Option<Position>,
    subject: Subject,
    pub search: String,
    /// The lines that do not match the search are shown too.
    pub has_context: bool,
    pub wraps: bool,
    pub is_pretty: bool,
    height: usize,
}

impl Subject {
    fn covers(&self, entry: &Entry) -> bool {
        let is_under = |resource: &Address| {
            let rest = entry.origin.strip_prefix(resource.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ' ']))
        };
        match self {
            Self::All => true,
            Self::Part(part) => **part == *entry.origin,
            Self::Resources(resources) => resources.iter().any(is_under),
        }
    }
}

fn holds(entry: &Entry, needle: &str) -> bool {
    let texts = entry.line.spans().iter().map(|(_, text)| text.as_str());
    texts.chain([&*entry.origin]).collect::<String>().to_ascii_lowercase().contains(needle)
}

impl LogView {
    pub fn wrapping() -> Self {
        Self { wraps: true, ..Self::default() }
    }

    pub fn set_subject(&mut self, subject: Subject) {
        if self.subject != subject {
            (self.subject, self.bottom) = (subject, None);
        }
    }

    pub fn is_following(&self) -> bool {
        self.bottom.is_none()
    }

    pub fn stop_at(&mut self, position: Option<Position>) {
        self.bottom = position;
    }

    /// Those of these entries that are not hidden.
    fn shown<'a>(
        &self,
        buffer: &'a LogBuffer,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &'a Entry> {
        let needle =
            if self.has_context { String::new() } else { self.search.to_ascii_lowercase() };
        let is_shown = move |entry: &&Entry| {
            self.subject.covers(entry) && (needle.is_empty() || holds(entry, &needle))
        };
        buffer.entries.range(range).filter(is_shown)
    }

    /// How many entries there are down to the bottom of the screen, which is kept full.
    fn end(&self, buffer: &LogBuffer) -> usize {
        let all = buffer.entries.len();
        let Some(bottom) = self.bottom else { return all };
        let filling = self.shown(buffer, 0..all).nth(self.screenful() - 1);
        filling.map_or(all, |entry| buffer.count_up_to(bottom.max(entry.position)))
    }

    fn screenful(&self) -> usize {
        if self.wraps || self.is_pretty { 1 } else { self.height.max(1) }
    }

    /// Reaching the end follows again. Returns false if it was at the top already.
    pub fn step(&mut self, buffer: &LogBuffer, lines: isize) -> bool {
        let (end, count) = (self.end(buffer), lines.unsigned_abs());
        if lines >= 0 {
            let mut newer = self.shown(buffer, end..buffer.entries.len());
            let bottom = newer.nth(count.saturating_sub(1)).filter(|_| newer.next().is_some());
            drop(newer);
            self.bottom = bottom.map(|entry| entry.position);
            return true;
        }
        let above = self.shown(buffer, 0..end).count().saturating_sub(self.screenful());
        let bottom = self.shown(buffer, 0..end).nth_back(count.min(above)).filter(|_| above > 0);
        self.bottom = bottom.map(|entry| entry.position).or(self.bottom);
        above > 0
    }

    pub fn toggle_follow(&mut self, buffer: &LogBuffer) {
        let last = buffer.entries.back().map(|entry| entry.position).unwrap_or_default();
        self.bottom = self.bottom.is_none().then_some(last);
    }

    /// Goes to the nearest match in one direction, if there is one.
    pub fn find(&mut self, buffer: &LogBuffer, older: bool) -> bool {
        let (needle, all) = (self.search.to_ascii_lowercase(), buffer.entries.len());
        let here = self.bottom.map_or(all, |bottom| buffer.count_up_to(bottom));
        let before = here.saturating_sub(self.bottom.is_some().into());
        let found = match older {
            true => self.shown(buffer, 0..before).rfind(|entry| holds(entry, &needle)),
            false => self.shown(buffer, here..all).find(|entry| holds(entry, &needle)),
        };
        self.bottom = found.map(|entry| entry.position).or(self.bottom);
        found.is_some()
    }

    /// Its name gives way to what is said of it.
    pub fn title(&self, name: &str, buffer: &LogBuffer, width: usize, theme: &Theme) -> Line {
        let all = buffer.entries.len();
        let motion = match self.bottom {
            None => (Tone::Muted, "following".to_owned()),
            Some(bottom) => {
                let newer = self.shown(buffer, buffer.count_up_to(bottom)..all).count();
                (Tone::Warning, format!("paused, {newer} newer"))
            }
        };
        let search = (!self.search.is_empty()).then(|| match self.has_context {
            true => format!("/{}", self.search),
            false => format!("/{} {} of {all}", self.search, self.shown(buffer, 0..all).count()),
        });
        let dropped = (buffer.dropped > 0).then(|| format!("{} dropped", buffer.dropped));
        let notes = [
            search.map(|it| (Tone::Warning, it)),
            Some(motion),
            dropped.map(|it| (Tone::Muted, it)),
        ];
        let notes = notes.into_iter().flatten();
        let notes =
            notes.fold(Line::default(), |line, (tone, note)| line.and(tone, format!("  {note}")));
        let name = shortened(name, width.saturating_sub(notes.width()).max(12), theme);
        Line::new(Tone::Strong, format!(" {name}")).then(notes)
    }

    /// What it shows, whole, to save in a file.
    pub fn to_text(&self, buffer: &LogBuffer) -> String {
        let line = |entry: &Entry| {
            let origin =
                if entry.origin.is_empty() { String::new() } else { format!("{} ", entry.origin) };
            format!("{} {}{}\n", entry.time("%Y-%m-%d %H:%M:%S"), inert(&origin), entry.line)
        };
        self.shown(buffer, 0..buffer.entries.len()).map(line).collect()
    }

    /// Returns how many rows it filled.
    pub fn draw(
        &mut self,
        painter: &mut Painter,
        area: Rect,
        buffer: &LogBuffer,
        now: Time,
    ) -> usize {
        self.height = area.height.into();
        let width = usize::from(area.width);
        let entries: Vec<_> =
            self.shown(buffer, 0..self.end(buffer)).rev().take(self.height).collect();
        let is_old =
            entries.last().is_some_and(|it| now.timestamp_millis() - it.position.0 > DATED_AFTER);
        let format = if is_old { "%m-%d %H:%M:%S " } else { "%H:%M:%S " };
        let widest = entries.iter().map(|entry| entry.origin.len()).max().unwrap_or(0);
        let origins = widest.min(WIDEST_ORIGIN).min(width * 2 / 5);
        let lead = |entry: &Entry| {
            let time = Line::new(Tone::Muted, entry.time(format));
            let edge = time.width() + origins + 1;
            let origin = shortened(&entry.origin, origins, painter.theme);
            let lead = if entry.origin.is_empty() {
                time
            } else {
                time.and(Tone::Accent, origin).pad_to(edge)
            };
            if entry.is_continued { Line::plain(" ".repeat(lead.width())) } else { lead }
        };
        let rows =
            entries.iter().flat_map(|it| self.rows(lead(it), &it.line, width).into_iter().rev());
        let rows: Vec<_> = rows.take(self.height).collect();
        for (row, line) in rows.iter().rev().enumerate() {
            painter.line(area, row, line);
        }
        rows.len()
    }

    fn rows(&self, lead: Line, line: &Line, width: usize) -> Vec<Line> {
        let spread = self.is_pretty.then(|| pretty(line)).flatten();
        let lines = spread.as_deref().unwrap_or(std::slice::from_ref(line)).iter();
        let lines = lines.map(|line| highlight(line, &self.search));
        let room = width.saturating_sub(lead.width());
        let leads =
            std::iter::successors(Some(lead), |it| Some(Line::plain(" ".repeat(it.width()))));
        let led = |(lead, line): (Line, Line)| lead.then(line);
        match self.wraps {
            false => leads.zip(lines).map(led).collect(),
            true if room >= NARROWEST_COLUMN => {
                leads.zip(lines.flat_map(|it| wrap(&it, room))).map(led).collect()
            }
            true => leads.zip(lines).flat_map(|row| wrap(&led(row).trimmed(), width)).collect(),
        }
    }
}

fn pretty(line: &Line) -> Option<Vec<Line>> {
    let [(tone, text)] = line.spans() else { return None };
    let (lead, json) = text.split_at(text.find('{')?);
    let fields: indexmap::IndexMap<String, serde_json::Value> = serde_json::from_str(json).ok()?;
    let spread = format!("{lead}{}", serde_json::to_string_pretty(&fields).ok()?);
    Some(spread.lines().map(|row| Line::new(*tone, row)).collect())
}
