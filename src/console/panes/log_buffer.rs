//! Lines that are kept within a bound, counting those that are let go.

use std::collections::VecDeque;

use mudeck_app::report::Line;

const MOST_LINES: usize = 5000;
const MOST_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct LogBuffer {
    lines: VecDeque<Line>,
    bytes: usize,
    /// Also the number of the first line that is kept.
    pub dropped: usize,
}

fn bytes(line: &Line) -> usize {
    line.spans().iter().map(|(_, text)| text.len()).sum()
}

impl LogBuffer {
    pub fn push(&mut self, line: Line) {
        self.bytes += bytes(&line);
        self.lines.push_back(line);
        while self.lines.len() > MOST_LINES || self.bytes > MOST_BYTES {
            self.bytes -= self.lines.pop_front().as_ref().map_or(self.bytes, bytes);
            self.dropped += 1;
        }
    }

    /// The numbers of the lines that are kept.
    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.dropped..self.dropped + self.lines.len()
    }

    pub fn get(&self, number: usize) -> Option<&Line> {
        self.lines.get(number.checked_sub(self.dropped)?)
    }

    pub fn to_text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }
}
