//! Writes a basket as a person would: keys in the order of the reference, no defaults, and short
//! things on one line.

use mudeck_basket::is_default;
use mudeck_basket::shape::Shape;
use serde_json::{Value as Json, json};

const WIDTH: usize = 100;
const NUMBER: &str = "$mudeck:number";

pub enum Document {
    Scalar(String),
    List(Vec<Document>),
    Map(Vec<(String, Document)>),
}

/// A number with more digits than JSON keeps.
pub fn bare_number(digits: &str) -> Json {
    json!({NUMBER: digits})
}

/// Bare only if every reader takes it for this same text. No template tag survives.
fn scalar(text: &str) -> String {
    const WORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "null", "y", "n"];
    let is_plain =
        text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_./:@-".contains(letter))
            && text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
            && !text.ends_with(':')
            && !(text.starts_with(|first: char| first.is_ascii_digit())
                && text.matches('.').count() < 2)
            && !WORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.to_owned();
    }
    let visible = |letter: char| match u32::from(letter) {
        code @ (0x7f..=0x9f | 0x2028..=0x202e | 0x2066..=0x2069 | 0xfeff | 0xfffd..=0xffff) => {
            format!("\\u{code:04x}")
        }
        _ => letter.to_string(),
    };
    json!(text)
        .to_string()
        .chars()
        .map(visible)
        .collect::<String>()
        .replace("<%", "\\u003c%")
        .replace("%>", "%\\u003e")
}

fn whole(value: &Json) -> Document {
    match value {
        Json::String(text) => Document::Scalar(scalar(text)),
        Json::Array(items) => Document::List(items.iter().map(whole).collect()),
        Json::Object(map) => {
            match map
                .get(NUMBER)
                .and_then(Json::as_str)
                .filter(|digits| digits.parse::<f64>().is_ok())
            {
                Some(digits) => Document::Scalar(digits.to_owned()),
                None => Document::Map(
                    map.iter().map(|(key, item)| (scalar(key), whole(item))).collect(),
                ),
            }
        }
        plain => Document::Scalar(plain.to_string()),
    }
}

/// None for what says nothing.
pub fn tidy(value: &Json, shape: &Shape) -> Option<Document> {
    match (value, shape) {
        (Json::Null, _) => None,
        (Json::Array(items), Shape::List(item) | Shape::Pairs(item)) => {
            (!items.is_empty()).then(|| {
                Document::List(
                    items
                        .iter()
                        .map(|each| tidy(each, item).unwrap_or(Document::Map(Vec::new())))
                        .collect(),
                )
            })
        }
        (Json::Object(map), Shape::Map(keys) | Shape::MapOrText(keys, _)) => {
            debug_assert!(
                map.keys().all(|name| keys.iter().any(|key| key.name == name)),
                "the shape lacks a key of {value}"
            );
            let mut keys: Vec<_> =
                keys.iter().filter_map(|key| Some((key, map.get(key.name)?))).collect();
            keys.retain(|(key, item)| {
                key.required || !(is_default(key, item) || **item == "" && key.default.is_none())
            });
            keys.sort_by_key(|(key, _)| key.name != "name");
            let mut entries: Vec<_> = keys
                .iter()
                .filter_map(|(key, item)| Some((key.name.to_owned(), tidy(item, &key.shape)?)))
                .collect();
            match (&entries[..], shape) {
                ([(name, _)], Shape::MapOrText(_, only)) if name == only => {
                    entries.pop().map(|(_, text)| text)
                }
                _ => Some(Document::Map(entries)),
            }
        }
        (Json::Object(map), _) if map.is_empty() => None,
        _ => Some(whole(value)),
    }
}

impl Document {
    fn inline(&self) -> String {
        match self {
            Self::Scalar(text) => text.clone(),
            Self::List(items) => {
                format!("[{}]", items.iter().map(Self::inline).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => format!(
                "{{{}}}",
                entries
                    .iter()
                    .map(|(key, item)| format!("{key}: {}", item.inline()))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        }
    }

    /// On one line, if that fits after `used` columns.
    fn fitted(&self, used: usize) -> Option<String> {
        Some(self.inline()).filter(|line| {
            matches!(self, Self::Scalar(_)) || line.len() <= 2 || used + line.len() <= WIDTH
        })
    }

    /// As a block. `indent` only counts against the width.
    pub fn lines(&self, indent: usize) -> Vec<String> {
        match self {
            Self::Scalar(text) => vec![text.clone()],
            Self::List(items) => {
                let bullet = |(index, line): (usize, String)| {
                    format!("{} {line}", if index == 0 { '-' } else { ' ' })
                };
                let own = |item: &Self| {
                    item.fitted(indent + 2)
                        .map_or_else(|| item.lines(indent + 2), |line| vec![line])
                };
                items
                    .iter()
                    .flat_map(|item| own(item).into_iter().enumerate().map(bullet))
                    .collect()
            }
            Self::Map(entries) => {
                let entry = |(key, item): &(String, Self)| match item.fitted(indent + key.len() + 2)
                {
                    Some(line) => vec![format!("{key}: {line}")],
                    None => {
                        let step = if matches!(item, Self::List(_)) { "" } else { "  " };
                        let below = item
                            .lines(indent + step.len())
                            .into_iter()
                            .map(|line| format!("{step}{line}"));
                        std::iter::once(format!("{key}:")).chain(below).collect()
                    }
                };
                entries.iter().flat_map(entry).collect()
            }
        }
    }
}

/// Some of a resource's keys, as a basket writes them, in lines that suit a narrow screen.
pub fn lines_of_keys(keys: &Json, shape: &Shape) -> Vec<String> {
    tidy(keys, shape).map(|document| document.lines(WIDTH / 2)).unwrap_or_default()
}

pub fn setting(key: &str, value: &Json) -> String {
    format!("{key}: {}", whole(value).inline())
}
