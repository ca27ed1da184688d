//! Lines in the order of their times, kept within a bound.

use std::collections::VecDeque;

use mudeck_app::report::Line;
use mudeck_app::report::events::EventView;

use crate::flags::Reader;

const MOST_LINES: usize = 5000;
const MOST_BYTES: usize = 2 << 20;

/// A line's time in milliseconds since the epoch, and then its place among all that have come.
pub type Position = (i64, u64);

#[derive(Default)]
pub struct Entry {
    pub position: Position,
    /// Where a log's line came from, or the part that an event is about.
    pub origin: Box<str>,
    /// It goes on from the line before.
    pub is_continued: bool,
    pub line: Line,
}

impl Entry {
    pub fn at(milliseconds: i64, line: Line) -> Self {
        Self { position: (milliseconds, 0), line, ..Self::default() }
    }

    pub fn of_event(event: &EventView, reader: Reader) -> Option<Self> {
        let [state, message] = event.words()?;
        let line = state.then(reader.line(&message));
        let origin = event.part.as_deref().unwrap_or_default().into();
        Some(Self { origin, ..Self::at(event.at.timestamp_millis(), line) })
    }

    pub fn time(&self, format: &str) -> String {
        let time = chrono::DateTime::from_timestamp_millis(self.position.0).unwrap_or_default();
        time.with_timezone(&chrono::Local).format(format).to_string()
    }

    fn bytes(&self) -> usize {
        self.origin.len() + self.line.spans().iter().map(|(_, text)| text.len()).sum::<usize>()
    }
}

#[derive(Default)]
pub struct LogBuffer {
    pub entries: VecDeque<Entry>,
    bytes: usize,
    taken: u64,
    /// How many of the oldest lines have been let go.
    pub dropped: usize,
}

impl LogBuffer {
    fn insert(&mut self, mut entry: Entry) {
        self.taken += 1;
        entry.position.1 = self.taken;
        self.bytes += entry.bytes();
        self.entries.insert(self.count_up_to(entry.position), entry);
    }

    pub fn count_up_to(&self, position: Position) -> usize {
        self.entries.partition_point(|entry| entry.position <= position)
    }

    fn is_over_full(&self) -> bool {
        self.entries.len() > MOST_LINES || self.bytes > MOST_BYTES
    }

    fn drop_oldest(&mut self) {
        self.bytes -= self.entries.pop_front().map_or(self.bytes, |entry| entry.bytes());
    }

    /// The oldest lines make room for it.
    pub fn push(&mut self, entry: Entry) {
        self.insert(entry);
        while self.is_over_full() {
            self.drop_oldest();
            self.dropped += 1;
        }
    }

    /// These take the place of all that is before `end`, and the newest lines make room for them.
    /// Returns whether any had to.
    pub fn prepend(&mut self, entries: impl Iterator<Item = Entry>, end: i64) -> bool {
        while self.entries.front().is_some_and(|entry| entry.position.0 < end) {
            self.drop_oldest();
        }
        self.dropped = 0;
        entries.for_each(|entry| self.insert(entry));
        let was_over_full = self.is_over_full();
        while self.is_over_full() {
            self.bytes -= self.entries.pop_back().map_or(self.bytes, |entry| entry.bytes());
        }
        was_over_full
    }
}
