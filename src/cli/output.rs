//! Results go to standard output, and progress to standard error. A reader that has gone away is
//! not an error: it must never end a run.

use std::io::{IsTerminal, Write};

use mudeck_app::report::{Line, Tone};
use serde::Serialize;

fn joined(lines: impl IntoIterator<Item = Line>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

/// Each of these says whether anyone is still reading.
pub fn result_text(text: &str) -> bool {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).is_ok()
}

pub fn result(lines: impl IntoIterator<Item = Line>) -> bool {
    result_text(&joined(lines))
}

/// A result, in the colours of its tones if it goes to a terminal that wants them.
pub fn coloured(line: &Line) -> bool {
    let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if is_declined || !std::io::stdout().is_terminal() {
        return result_text(&format!("{line}\n"));
    }
    let paint = |(tone, text): &(Tone, String)| match tone {
        Tone::Bad => format!("\x1b[31m{text}\x1b[0m"),
        Tone::Warning => format!("\x1b[33m{text}\x1b[0m"),
        Tone::Muted => format!("\x1b[2m{text}\x1b[0m"),
        _ => text.clone(),
    };
    result_text(&(line.spans().iter().map(paint).collect::<String>() + "\n"))
}

/// Outside text: exactly as it is for a script, and made harmless for a terminal.
pub fn verbatim(text: &str) -> bool {
    if std::io::stdout().is_terminal() {
        result(text.lines().map(Line::plain))
    } else {
        result_text(text)
    }
}

pub fn json(value: &impl Serialize) -> bool {
    result_text(&(inert_json(serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"))
}

pub fn json_line(value: &impl Serialize) -> bool {
    result_text(&(inert_json(serde_json::to_string(value).unwrap_or_default()) + "\n"))
}

/// JSON leaves the control characters above U+007E as they are, and some terminals obey them.
fn inert_json(text: String) -> String {
    let is_active = |letter: char| ('\u{7f}'..='\u{9f}').contains(&letter);
    if !text.contains(is_active) {
        return text;
    }
    text.chars()
        .map(|letter| {
            if is_active(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() }
        })
        .collect()
}

pub fn progress_text(text: &str) {
    std::io::stderr().write_all(text.as_bytes()).ok();
}

pub fn progress(lines: impl IntoIterator<Item = Line>) {
    progress_text(&joined(lines));
}

/// A line of progress, unless the console has the screen.
pub fn notice(text: &str) {
    if !crossterm::terminal::is_raw_mode_enabled().unwrap_or(false) {
        progress([Line::plain(text)]);
    }
}
