//! A field's change, down to the keys and items that differ.

use std::collections::BTreeSet;

use mudeck_model::Change;
use serde_json::Value as Json;

use super::line::{Line, Tone};

pub fn change_lines(change: &Change, indent: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    add_change_lines(&change.field, &change.from, &change.to, &mut lines);
    let finish = |line| {
        let line = Line::plain(" ".repeat(indent)).then(line);
        if change.replaces { line.and(Tone::Bad, "  (needs a new one)") } else { line }
    };
    lines.into_iter().map(finish).collect()
}

fn add_change_lines(path: &str, from: &Json, to: &Json, lines: &mut Vec<Line>) {
    let label = || Line::new(Tone::Muted, format!("{path}: "));
    match (from, to) {
        _ if from == to || is_empty(from) && is_empty(to) => {}
        _ if [from, to].iter().all(|side| side.is_object() || is_empty(side)) => {
            let keys: BTreeSet<_> = [from, to]
                .into_iter()
                .filter_map(Json::as_object)
                .flat_map(|map| map.keys())
                .collect();
            keys.into_iter().for_each(|key| {
                add_change_lines(&format!("{path}.{key}"), &from[key], &to[key], lines)
            });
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
