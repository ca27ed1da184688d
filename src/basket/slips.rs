//! Slips of the keyboard and the clipboard that YAML takes for text, or blames on something else.

use std::sync::LazyLock;

use granit_parser::{ErrorKind, ScanError};
use regex::Regex;

const TAB: &str = "here is a tab; indent with spaces";
const NO_BREAK_SPACE: &str = "here is a no-break space; type a plain one";
const COMMENT: &str = "`//` and `/*` begin no comment in JSON or YAML; write `#`, or drop the note";
const FENCE: &str = "here is a Markdown code fence; drop this line";

/// An offset, and what is wrong there.
pub type Slip = (usize, &'static str);

/// The offset of a no-break space that stands in an indent, or after a dash or a key.
fn no_break_space(line: &str) -> Option<usize> {
    #[expect(clippy::expect_used, reason = "the pattern is a constant")]
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^[ -]*(?:["']?[A-Za-z0-9_-]+["']?: *)?\x{a0}"#).expect("a valid pattern")
    });
    let found = line.contains('\u{a0}').then(|| BEFORE.find(line))??;
    Some(found.end() - '\u{a0}'.len_utf8())
}

fn begins_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*")
}

/// Why the parser failed, if a slip is the cause. It often fails a line or two away from one.
pub fn behind(error: &ScanError, text: &str) -> Option<Slip> {
    let failed_at = text.floor_char_boundary(error.marker().byte_offset()?);
    if text[failed_at..].starts_with("```") {
        return Some((failed_at, FENCE));
    }
    let lines = text
        .split_inclusive('\n')
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)));
    let mut lines = lines.filter(|(_, line)| !line.trim_ascii().is_empty());
    if is_about_a_tab(error.kind()) {
        let mut later = lines.skip_while(|(start, line)| start + line.len() <= failed_at);
        return later.find_map(|(start, line)| {
            let rest = line.trim_start_matches([' ', '-']);
            rest.starts_with('\t').then_some((start + line.len() - rest.len(), TAB))
        });
    }
    let first = lines.next()?;
    let mut near = [first; 3];
    for line in lines.take_while(|(start, _)| *start <= failed_at) {
        near = [near[1], near[2], line];
    }
    let comment = |(start, line): (usize, &str)| {
        let rest = line.trim_ascii_start();
        begins_comment(rest).then_some((start + line.len() - rest.len(), COMMENT))
    };
    let space = |(start, line)| Some((start + no_break_space(line)?, NO_BREAK_SPACE));
    comment(first)
        .or_else(|| near.into_iter().find_map(|line| space(line).or(comment(line))))
        .or_else(|| comment((failed_at, &text[failed_at..])))
}

fn is_about_a_tab(kind: &ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabAtBlockScalarStart
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar
    )
}

/// A slip in a scalar with no quotes, which is valid YAML and hardly what was meant. `before` is
/// all the text ahead of it.
pub fn within(scalar: &str, is_key: bool, before: &str) -> Option<Slip> {
    if is_key && begins_comment(scalar) && scalar.contains(' ') {
        return Some((before.len(), COMMENT));
    }
    let offset = no_break_space(scalar)?;
    // In `title: Note:` and a no-break space, the second colon is prose.
    let is_prose = offset > 0 && before.trim_end_matches(' ').ends_with(':');
    (!is_prose).then_some((before.len() + offset, NO_BREAK_SPACE))
}
