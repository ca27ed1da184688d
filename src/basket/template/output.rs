//! What a template produces: text, where each stretch of it came from, and slots.
//!
//! A parameter's value never enters the text that is parsed. A mark stands in for it until the YAML
//! has its structure, so no value can add a key or start a comment.

use std::sync::Arc;

use crate::diagnostics::Span;
use crate::yaml::Tree;

/// Private-use characters on either side of a slot's number.
pub const MARKS: [char; 2] = ['\u{f8f0}', '\u{f8f1}'];

#[derive(Debug)]
pub enum Slot {
    Text(Arc<str>),
    /// A name with no value, which makes its scalar null.
    Unknown(Arc<str>),
    /// A tag whose mistake has been reported.
    Invalid,
    /// A list or an included file that replaces its scalar.
    Whole(Tree),
    /// An included file whose items or keys join those around it.
    Spliced(Tree),
}

pub enum Piece<'a> {
    Text(&'a str),
    Slot(&'a Slot),
}

#[derive(Debug)]
struct Stretch {
    start: usize,
    origin: Span,
    /// Copied from the file, so that offsets within it carry over.
    copied: bool,
}

#[derive(Debug, Default)]
pub struct Rendered {
    pub text: String,
    stretches: Vec<Stretch>,
    slots: Vec<Slot>,
}

impl Rendered {
    /// A file that is no template.
    pub fn plain(text: &str) -> Self {
        let mut plain = Self::default();
        plain.copy(text, Span::START);
        plain
    }

    pub(super) fn copy(&mut self, text: &str, origin: Span) {
        self.stretches.push(Stretch { start: self.text.len(), origin, copied: true });
        self.text.push_str(text);
    }

    pub(super) fn print(&mut self, text: &str, origin: Span) {
        self.stretches.push(Stretch { start: self.text.len(), origin, copied: false });
        self.text.push_str(text);
    }

    /// Keeps a value aside, and returns the mark to print in its place.
    pub(super) fn mark(&mut self, slot: Slot) -> String {
        self.slots.push(slot);
        format!("{}{}{}", MARKS[0], self.slots.len() - 1, MARKS[1])
    }

    pub(super) fn at_line_start(&self) -> bool {
        let before = self.text.trim_end_matches(' ');
        before.is_empty() || before.ends_with('\n')
    }

    pub fn origin(&self, offset: usize) -> Span {
        let following = self.stretches.partition_point(|stretch| stretch.start <= offset);
        match self.stretches[..following].last() {
            Some(Stretch { start, origin, copied: true }) => {
                Span { offset: origin.offset + offset - start, ..*origin }
            }
            Some(stretch) => stretch.origin,
            None => Span::START,
        }
    }

    /// A mark that stands for no slot came from an escape in the YAML, and is text.
    pub fn pieces<'a>(&'a self, scalar: &'a str) -> impl Iterator<Item = Piece<'a>> {
        scalar.split_inclusive(MARKS[1]).flat_map(|stretch| {
            let marked = stretch.strip_suffix(MARKS[1]).and_then(|it| it.rsplit_once(MARKS[0]));
            let found = marked.and_then(|(text, number)| {
                Some([
                    Piece::Text(text),
                    Piece::Slot(self.slots.get(number.parse::<usize>().ok()?)?),
                ])
            });
            found.unwrap_or([Piece::Text(stretch), Piece::Text("")])
        })
    }
}
