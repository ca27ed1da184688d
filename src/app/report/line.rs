//! A line of text that is safe for a terminal.

use std::fmt;

use mudeck_model::RowState;
use mudeck_model::text::inert;
use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

/// What a stretch of text means. A theme gives each a style.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Text,
    Muted,
    Strong,
    Accent,
    Link,
    Good,
    Busy,
    Warning,
    Bad,
    Border,
    Focus,
    Selection,
    Match,
    Header,
    Production,
    Sandbox,
    Banner,
}

impl From<RowState> for Tone {
    fn from(state: RowState) -> Self {
        match state {
            RowState::Waiting => Self::Muted,
            RowState::Working => Self::Busy,
            RowState::Ready | RowState::Deleted => Self::Good,
            RowState::Failed => Self::Bad,
            RowState::Skipped => Self::Warning,
            RowState::Kept => Self::Accent,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<(Tone, String)>);

impl Line {
    pub fn new(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Text, text)
    }

    pub fn and(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        self.0.push((tone, inert(text.as_ref()).into_owned()));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// Adds spaces up to this column, and at least one.
    pub fn pad_to(self, column: usize) -> Self {
        let gap = column.saturating_sub(self.width()).max(1);
        self.and(Tone::Text, " ".repeat(gap))
    }

    /// Without the padding at its end.
    pub fn trimmed(mut self) -> Self {
        while self.0.pop_if(|(_, text)| text.trim().is_empty()).is_some() {}
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    pub fn spans(&self) -> &[(Tone, String)] {
        &self.0
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole: String = self.0.iter().map(|(_, text)| text.as_str()).collect();
        out.write_str(whole.trim_end())
    }
}

/// Lines up rows of cells.
pub fn table<const COLUMNS: usize>(rows: Vec<[Line; COLUMNS]>) -> Vec<Line> {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let join = |row: [Line; COLUMNS]| {
        let (mut line, mut edge) = (Line::default(), 0);
        for (column, (cell, width)) in row.into_iter().zip(widths).enumerate() {
            line = if column == 0 { cell } else { line.pad_to(edge).then(cell) };
            edge += width + 2;
        }
        line
    };
    rows.into_iter().map(join).collect()
}
