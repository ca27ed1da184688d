//! Small things that every layer does to text meant for people.

use std::borrow::{Borrow, Cow};
use std::time::Duration;

use sha2::{Digest, Sha256};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Makes outside text safe for a terminal: one line, with no control or direction characters.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_active) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => safe.push_str("    "),
            '\0' => safe.push_str("\\0"),
            '\x1b' => safe.push_str("\\e"),
            _ if is_active(character) => safe.extend(character.escape_default()),
            _ => safe.push(character),
        }
    }
    Cow::Owned(safe)
}

fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Cuts text to a number of terminal cells, marking the cut.
pub fn fit(text: &str, cells: usize) -> Cow<'_, str> {
    if text.width() <= cells {
        return Cow::Borrowed(text);
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= cells
    };
    let mut cut: String = text.chars().take_while(fits).collect();
    if cells > 0 {
        cut.push('…');
    }
    Cow::Owned(cut)
}

/// The most of a value that a message quotes, in terminal cells.
pub const QUOTED_CELLS: usize = 80;

/// A refused value in backticks, and then what cannot be seen of it there.
pub fn quoted(value: &str) -> String {
    quoted_with(value, false, value.chars().find(|it| !is_plain(*it)))
}

/// The same, for a caller that knows whether its length matters, and which character is at fault.
pub fn quoted_with(value: &str, shows_length: bool, culprit: Option<char>) -> String {
    if value.is_empty() {
        return "empty".to_owned();
    }
    let shown = fit(value, QUOTED_CELLS);
    let facts = [
        (shows_length || shown != value).then(|| count(value.chars().count(), "character")),
        value.starts_with(' ').then(|| "a space at its start".to_owned()),
        value.ends_with(' ').then(|| "a space at its end".to_owned()),
        culprit.and_then(|culprit| {
            let place = value.chars().position(|it| it == culprit)? + 1;
            Some(format!("character {place} is {}", name_of(culprit)))
        }),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    if facts.is_empty() {
        format!("`{shown}`")
    } else {
        format!("`{shown}` ({})", facts.join("; "))
    }
}

/// Whether a character can be told for what it is by looking at it.
pub fn is_plain(character: char) -> bool {
    character == ' ' || character.is_ascii_graphic()
}

fn name_of(character: char) -> String {
    let code = format!("U+{:04X}", u32::from(character));
    match character {
        ' ' => "a space".to_owned(),
        '\t' => "a tab".to_owned(),
        '\n' => "a line break".to_owned(),
        '\r' => "a carriage return".to_owned(),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => format!("a no-break space, {code}"),
        _ if is_plain(character) => format!("`{character}`"),
        _ if character.is_control() => format!("the control character {code}"),
        _ if character.is_whitespace() || character.width() == Some(0) => {
            format!("the invisible {code}")
        }
        _ => format!("`{character}`, {code}, which is not ASCII"),
    }
}

/// Whether two words have different numbers in them. Neither is then a slip for the other.
fn differ_in_number(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|word| word.chars().filter(char::is_ascii_digit).collect::<String>());
    !one.is_empty() && !other.is_empty() && one != other
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 128;
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let typed = typed.to_lowercase();
    let tolerance = typed.len().div_ceil(3).min(4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= tolerance)
        .filter(|candidate| !differ_in_number(&typed, candidate))
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// "; did you mean `x`?", or nothing.
pub fn suggestion<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(typed, candidates).map_or_else(String::new, |best| format!("; did you mean `{best}`?"))
}

/// The innermost error, which says what happened; the outer ones say only where.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}

pub fn is_loopback(endpoint: &str) -> bool {
    let url = url::Url::parse(endpoint).ok();
    let host =
        url.as_ref().and_then(|url| url.host_str()).unwrap_or_default().trim_matches(['[', ']']);
    let is_local = |ip: std::net::IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    host.parse().map_or_else(|_| host.split('.').any(|label| label == "localhost"), is_local)
}

/// `0.4s`, `12s`, `4m12s`, `1h05m`.
pub fn brief(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 => format!("{}.{}s", duration.as_secs(), duration.subsec_millis() / 100),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ 3600..172_800 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// `1 part`, `2 parts`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a or b`, `a, b or c`.
pub fn alternatives(words: &[impl Borrow<str>]) -> String {
    match words {
        [earlier @ .., last] if !earlier.is_empty() => {
            format!("{} or {}", earlier.join(", "), last.borrow())
        }
        _ => words.concat(),
    }
}

/// Sixteen hex digits that stand for some content.
pub fn fingerprint(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_visible() {
        assert_eq!(inert("a\x1b]52;c;x\x07\r\n\u{202e}"), "a\\e]52;c;x\\u{7}\\r\\n\\u{202e}");
    }

    #[test]
    fn text_is_cut_by_display_width() {
        assert_eq!(fit("日本語です", 6), "日本…");
        assert_eq!(fit("abc", 3), "abc");
        assert_eq!(fit("abc", 0), "");
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(closest("mian", ["main", "edge"]), Some("main"));
        assert_eq!(closest("zebra", ["main", "edge"]), None);
    }

    #[test]
    fn another_version_or_number_is_never_suggested() {
        assert_eq!(closest("tls1.3", ["tls1.0", "tls1.2"]), None);
        assert_eq!(closest("gp4", ["gp2", "gp3"]), None);
        assert_eq!(closest("tsl1.2", ["tls1.0", "tls1.2"]), Some("tls1.2"));
        assert_eq!(closest("tls12", ["tls1.0", "tls1.2"]), Some("tls1.2"));
        assert_eq!(closest("i0ps", ["iops"]), Some("iops"));
    }
}
