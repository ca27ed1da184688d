//! Wanted values that are known only after another part exists.

use serde_json::{Value as Json, json};

const OUTPUT: &str = "$mudeck:output";
const JOIN: &str = "$mudeck:join";
const UNKNOWN: &str = "(known after ";

pub fn output(address: &str, name: &str) -> Json {
    json!({ OUTPUT: [address, name] })
}

pub fn id_of(address: &str) -> Json {
    output(address, "id")
}

pub fn arn_of(address: &str) -> Json {
    output(address, "arn")
}

/// The pieces of text, one after another.
pub fn join(pieces: impl IntoIterator<Item = Json>) -> Json {
    json!({ JOIN: pieces.into_iter().collect::<Vec<_>>() })
}

fn as_output(value: &Json) -> Option<(&str, &str)> {
    let pair = value.get(OUTPUT)?;
    Some((pair[0].as_str()?, pair[1].as_str()?))
}

/// The addresses of the parts that a value refers to.
pub fn sources(value: &Json) -> Vec<&str> {
    match (as_output(value), value) {
        (Some((address, _)), _) => vec![address],
        (_, Json::Array(items)) => items.iter().flat_map(sources).collect(),
        (_, Json::Object(map)) => map.values().flat_map(sources).collect(),
        _ => Vec::new(),
    }
}

/// Replaces each reference with its output, or with words that say what it waits for.
pub fn resolve(value: &Json, lookup: &impl Fn(&str, &str) -> Option<String>) -> Json {
    if let Some((address, name)) = as_output(value) {
        return lookup(address, name).unwrap_or_else(|| format!("{UNKNOWN}{address})")).into();
    }
    if let Some(Json::Array(pieces)) = value.get(JOIN) {
        let text = |piece| resolve(piece, lookup).as_str().unwrap_or_default().to_owned();
        return pieces.iter().map(text).collect::<String>().into();
    }
    match value {
        Json::Array(items) => items.iter().map(|item| resolve(item, lookup)).collect(),
        Json::Object(map) => {
            map.iter().map(|(key, item)| (key.clone(), resolve(item, lookup))).collect()
        }
        other => other.clone(),
    }
}

/// Whether a resolved value still waits for a part.
pub fn is_unknown(value: &Json) -> bool {
    match value {
        Json::String(text) => text.contains(UNKNOWN),
        Json::Array(items) => items.iter().any(is_unknown),
        Json::Object(map) => map.values().any(is_unknown),
        _ => false,
    }
}
