//! A field's change, down to the keys and items that differ.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::Change;
use serde_json::Value as Json;

use super::diff::masked_diff;
use super::line::{Line, Tone};
use super::mask::Mask;

const DIFF_INDENT: &str = "  ";

pub fn change_lines(change: &Change, indent: usize) -> Vec<Line> {
    let wording = change.wording.as_deref().cloned().unwrap_or_default();
    let label = match (wording.key.as_str(), wording.about.as_str()) {
        ("", _) | (_, "") => change.label(),
        (key, about) => format!("{key} ({about})"),
    };
    let mut lines = Vec::new();
    if wording.is_internal {
        lines.push(Line::new(Tone::Muted, format!("{label} changes")));
    } else if !change.diff.is_empty() {
        add_diff_lines(&label, &change.diff, &mut lines);
    } else if wording.inner_keys.is_empty() {
        let [from, to] = [&change.from, &change.to].map(|it| respelt(it, &wording.spellings));
        add_change_lines(&label, &from, &to, &mut lines);
    } else {
        for inner in keys_of(&change.from, &change.to) {
            let key = wording.inner_keys.get(inner).unwrap_or(inner);
            add_change_lines(key, &change.from[inner], &change.to[inner], &mut lines);
        }
    }
    let finish = |line: Line| {
        let is_of_diff = line.to_string().starts_with(DIFF_INDENT);
        let line = Line::plain(" ".repeat(indent)).then(line);
        if change.replaces && !is_of_diff {
            line.and(Tone::Bad, "  (needs a new one)")
        } else {
            line
        }
    };
    lines.into_iter().map(finish).collect()
}

/// Whether a basket's key sets it. The settings of a new object are shown only if one does.
pub fn has_key(change: &Change) -> bool {
    change.wording.as_ref().is_none_or(|it| !it.key.is_empty() || !it.inner_keys.is_empty())
}

/// A line of a diff, in the tone of its sign.
pub fn diff_line(text: &str) -> Line {
    let tone = match text.chars().next() {
        Some('+') => Tone::Good,
        Some('-') => Tone::Bad,
        Some('~') => Tone::Warning,
        _ => Tone::Muted,
    };
    Line::new(tone, text)
}

fn add_diff_lines(label: &str, diff: &[String], lines: &mut Vec<Line>) {
    lines.push(Line::new(Tone::Muted, format!("{label}:")));
    lines.extend(diff.iter().map(|text| Line::plain(DIFF_INDENT).then(diff_line(text))));
}

fn respelt(value: &Json, spellings: &BTreeMap<String, String>) -> Json {
    let Some(fields) = value.as_object() else { return value.clone() };
    // Two names may have one spelling, and then only one of them has a value.
    let given = fields.iter().filter(|(_, inner)| !inner.is_null());
    given
        .map(|(name, inner)| (spellings.get(name).unwrap_or(name), respelt(inner, spellings)))
        .collect()
}

fn keys_of<'a>(from: &'a Json, to: &'a Json) -> BTreeSet<&'a String> {
    [from, to].into_iter().filter_map(Json::as_object).flat_map(|map| map.keys()).collect()
}

fn add_change_lines(path: &str, from: &Json, to: &Json, lines: &mut Vec<Line>) {
    let label = || Line::new(Tone::Muted, format!("{path}: "));
    match (from, to) {
        _ if from == to || is_empty(from) && is_empty(to) => {}
        _ if [from, to].iter().all(|side| side.get("Statement").is_some()) => {
            let [old, new] = [from, to].map(|side| serde_yaml::to_string(side).unwrap_or_default());
            add_diff_lines(path, &masked_diff(&old, &new, &Mask::NOTHING), lines);
        }
        _ if [from, to].iter().all(|side| side.is_object() || is_empty(side)) => {
            for key in keys_of(from, to) {
                add_change_lines(&format!("{path}.{key}"), &from[key], &to[key], lines);
            }
        }
        _ if [from, to].iter().all(|side| side.is_array() || is_empty(side)) => {
            let [old, new] = [from, to].map(|side| side.as_array().map_or(&[][..], Vec::as_slice));
            lines.extend(
                old.iter()
                    .filter(|item| !new.contains(item))
                    .map(|item| label().and(Tone::Bad, format!("- {}", compact(item)))),
            );
            lines.extend(
                new.iter()
                    .filter(|item| !old.contains(item))
                    .map(|item| label().and(Tone::Good, format!("+ {}", compact(item)))),
            );
        }
        (Json::Null, _) => lines.push(label().and(Tone::Good, compact(to))),
        _ => lines.push(
            label()
                .and(Tone::Bad, compact(from))
                .and(Tone::Muted, " -> ")
                .and(Tone::Good, compact(to)),
        ),
    }
}

fn is_empty(value: &Json) -> bool {
    value.is_null() || *value == ""
}

fn compact(value: &Json) -> String {
    match value {
        _ if is_empty(value) => "(none)".to_owned(),
        Json::String(text) => text.clone(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(compact).collect::<Vec<_>>().join(", "))
        }
        Json::Object(map) => format!(
            "{{{}}}",
            map.iter()
                .map(|(key, item)| format!("{key}: {}", compact(item)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        other => other.to_string(),
    }
}
