//! Keys with dots, such as `users.0."first.name"`, which reach into a value.

use anyhow::{Result, bail};
use serde_json::Value as Json;

/// The steps between a key's dots. There is at least one.
pub fn steps(key: &str) -> Result<Vec<&str>> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (mut steps, mut rest) = (Vec::new(), key);
    loop {
        let split = match rest.chars().next().filter(|first| QUOTES.contains(first)) {
            Some(quote) => rest[1..].split_once(quote),
            None => rest.split_at_checked(rest.find(['.', '"', '\'']).unwrap_or(rest.len())),
        };
        let Some((step, after)) = split.filter(|(step, _)| !step.is_empty()) else { break };
        steps.push(step);
        match after.strip_prefix('.') {
            Some(more) => rest = more,
            None if after.is_empty() => return Ok(steps),
            None => break,
        }
    }
    bail!("`{key}` is not a key: each step between its dots is a word, or is wholly in quotes")
}

/// What the steps of `key` that are given lead to. None if something on the way is absent.
pub fn dig<'a>(mut value: &'a Json, steps: &[&str], key: &str) -> Result<Option<&'a Json>> {
    for step in steps {
        let is_index = step.bytes().all(|byte| byte.is_ascii_digit());
        let next = match value {
            Json::Null => None,
            Json::Object(map) if !is_index || map.contains_key(*step) => map.get(*step),
            Json::Array(items) if is_index => step.parse().ok().and_then(|at: usize| items.get(at)),
            _ => {
                let needed = if is_index { "list" } else { "hash" };
                bail!("`{key}` asks for `{step}` of something that is not a {needed}")
            }
        };
        let Some(next) = next else { return Ok(None) };
        value = next;
    }
    Ok(Some(value))
}
