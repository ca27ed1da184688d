//! Holds a tree against its shape: converts scalars, fills in defaults, and reports every mistake.

use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;

use super::diagnostics::Diagnostics;
use super::node::{Entry, Node, Value};
use super::shape::{Key, Null, Shape, Support};
use crate::text::{fit, suggestion};

/// The result has every key of the shape. What was wrong is `Invalid`, so that checking can go on.
pub fn conform(node: &Node, shape: &Shape, name: &str, diagnostics: &mut Diagnostics) -> Node {
    let converted = match (&node.value, shape) {
        (Value::Null | Value::Invalid, _) => Ok(node.value.clone()),
        (Value::List(items), Shape::List(item)) => Ok(conform_items(items, item, name, diagnostics)),
        (Value::Map(_), Shape::Map(keys) | Shape::MapOrText(keys, _)) => Ok(conform_map(node, keys, diagnostics)),
        (Value::Text(_), Shape::MapOrText(keys, only)) => {
            let mut longhand = Node::new(Value::Map(Arc::default()), node.span);
            longhand.set(only, node.clone());
            Ok(conform_map(&longhand, keys, diagnostics))
        }
        (Value::Map(_), Shape::Free) => {
            check_free_keys(node, diagnostics);
            Ok(node.value.clone())
        }
        (_, Shape::List(_)) => Err("must be a list; begin each item with `- `".to_owned()),
        (_, Shape::Map(_) | Shape::MapOrText(..) | Shape::Free) => Err("must be a map of keys and values".to_owned()),
        (Value::List(_) | Value::Map(_), _) => Err("must be a single value".to_owned()),
        (Value::Text(text), _) => scalar(text, shape),
        (Value::Bool(flag), _) => scalar(&flag.to_string(), shape),
        (Value::Int(number), _) => scalar(&number.to_string(), shape),
    };
    let value = converted.unwrap_or_else(|complaint| {
        diagnostics.error(node.span, format!("`{name}` {complaint}"));
        Value::Invalid
    });
    Node::new(value, node.span)
}

fn conform_items(items: &[Node], shape: &Shape, name: &str, diagnostics: &mut Diagnostics) -> Value {
    let mut conformed = Vec::with_capacity(items.len());
    for item in items {
        if item.is_given() {
            conformed.push(conform(item, shape, name, diagnostics));
        } else {
            diagnostics.warn(item.span, format!("this item of `{name}` is empty, and is left out"));
        }
    }
    if conformed.is_empty() { Value::Null } else { Value::List(Arc::new(conformed)) }
}

fn conform_map(node: &Node, keys: &[Key], diagnostics: &mut Diagnostics) -> Value {
    let mut given: Vec<Option<&Entry>> = vec![None; keys.len()];
    let mut misspelt = Vec::new();
    for entry in node.entries() {
        let name = entry.key.replace('-', "_");
        match keys.iter().position(|key| key.name == name || key.aliases.contains(&name.as_str())) {
            Some(index) => match given[index] {
                Some(first) => {
                    diagnostics.error(entry.key_span, format!("`{}` repeats `{}`; keep one", entry.key, first.key))
                }
                None => given[index] = Some(entry),
            },
            None if diagnostics.is_full() => {}
            None => {
                let hint = suggestion(&name, keys.iter().map(|key| key.name));
                diagnostics.error(entry.key_span, format!("unknown key `{}`{hint}", fit(&entry.key, 80)));
                misspelt.push(hint);
            }
        }
    }
    let conform_key = |(key, entry): (&Key, Option<&Entry>)| {
        let mut value =
            entry.map_or_else(|| Node::new(Value::Null, node.span), |entry| conform_entry(entry, key, diagnostics));
        if !value.is_given() {
            if let Some(default) = key.default {
                value.value = scalar(default, &key.shape).unwrap_or(Value::Invalid);
            } else if key.required {
                if !misspelt.iter().any(|hint| hint.contains(&format!("`{}`", key.name))) {
                    diagnostics.error(value.span, format!("`{}` is missing", key.name));
                }
                value.value = Value::Invalid;
            }
        }
        Entry { key: key.name.into(), key_span: entry.map_or(node.span, |entry| entry.key_span), node: value }
    };
    Value::Map(Arc::new(keys.iter().zip(given).map(conform_key).collect()))
}

fn conform_entry(entry: &Entry, key: &Key, diagnostics: &mut Diagnostics) -> Node {
    let Entry { node, key_span, .. } = entry;
    let only = |value| Node::new(value, node.span);
    let asks_nothing = match &node.value {
        Value::Text(text) => parse_bool(text) == Some(false),
        _ => node.items().is_empty() && node.entries().is_empty(),
    };
    match (key.support, key.null) {
        (Support::Lacking(_), _) if asks_nothing => only(Value::Null),
        (Support::Lacking(reason), _) => {
            diagnostics.error(*key_span, format!("`{}` is Mu's, and mudeck {reason}", key.name));
            only(Value::Invalid)
        }
        (Support::NoEffect(reason), _) => {
            if node.is_given() {
                diagnostics.warn(*key_span, format!("`{}` has no effect: {reason}", key.name));
            }
            only(Value::Null)
        }
        (_, Null::EmptyText) if !node.is_given() => only(Value::Text("".into())),
        (_, Null::ListOf(item)) if matches!(&node.value, Value::List(items) if items.is_empty()) => {
            only(Value::List(Arc::new(vec![only(Value::Text(item.into()))])))
        }
        (_, Null::Mistake(hint)) if !node.is_given() => {
            diagnostics.error(*key_span, format!("`{}` has no value; {hint}", key.name));
            only(Value::Invalid)
        }
        _ => conform(node, &key.shape, key.name, diagnostics),
    }
}

/// Whether writing this value says no more than leaving the key out.
pub fn is_default(key: &Key, value: &serde_json::Value) -> bool {
    let read = |text: &str| scalar(text, &key.shape).ok().map(|value| Node::new(value, super::Span::START).to_json());
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    key.default.and_then(read).is_some_and(|default| Some(default) == read(&written))
}

fn check_free_keys(node: &Node, diagnostics: &mut Diagnostics) {
    for entry in node.entries() {
        if entry.key.starts_with("$mudeck") {
            diagnostics.error(entry.key_span, "keys that begin with `$mudeck` are reserved");
        }
        check_free_keys(&entry.node, diagnostics);
    }
    node.items().iter().for_each(|item| check_free_keys(item, diagnostics));
}

pub(super) fn scalar(text: &str, shape: &Shape) -> Result<Value, String> {
    let must_be = |rule: &str| format!("is `{}`, and must be {rule}", fit(text, 80));
    let number = || text.trim().replace('_', "").parse::<i64>().ok();
    match shape {
        Shape::Pattern(pattern, rule) if !pattern.is_match(text) => Err(must_be(rule)),
        Shape::OneOf(choices) => match choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)) {
            Some(choice) => Ok(Value::Text((*choice).into())),
            None => {
                Err(must_be(&format!("one of {}{}", choices.join(", "), suggestion(text, choices.iter().copied()))))
            }
        },
        Shape::Bool => parse_bool(text).map(Value::Bool).ok_or_else(|| must_be("true or false")),
        Shape::Int(least, most) => number()
            .filter(|number| (least..=most).contains(&number))
            .map(Value::Int)
            .ok_or_else(|| must_be(&format!("a whole number from {least} to {most}"))),
        Shape::IntOf(choices) => number().filter(|number| choices.contains(number)).map(Value::Int).ok_or_else(|| {
            must_be(&format!("one of {}", choices.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")))
        }),
        Shape::Seconds(least, most) => match parse_seconds(text) {
            None => Err(must_be("a duration in whole seconds, such as 90, 5m or 2 hours")),
            Some(seconds) if seconds > *most => Err(must_be(&format!("at most {}", in_words(*most)))),
            Some(seconds) if seconds < *least => Err(must_be(&format!("at least {}", in_words(*least)))),
            Some(seconds) => Ok(Value::Int(seconds)),
        },
        Shape::Cidr => match text.trim().parse::<IpNet>() {
            Ok(block) => Ok(Value::Text(block.trunc().to_string().into())),
            Err(_) => Err(must_be("an address block, such as 10.0.0.0/16 or 192.0.2.7/32")),
        },
        _ => Ok(Value::Text(text.into())),
    }
}

fn parse_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Bare seconds, or `90s`, `1m`, `2 hours`, `4 days`.
fn parse_seconds(text: &str) -> Option<i64> {
    text.trim().parse().ok().or_else(|| {
        let duration: Duration = humantime::parse_duration(&text.to_lowercase().replace(' ', "")).ok()?;
        i64::try_from(duration.as_secs()).ok().filter(|_| duration.subsec_nanos() == 0)
    })
}

/// The same, for the command line.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const CENTURY: u64 = 100 * 365 * 86_400;
    let seconds =
        parse_seconds(text).and_then(|seconds| u64::try_from(seconds).ok()).filter(|seconds| *seconds <= CENTURY);
    seconds.map(Duration::from_secs).ok_or_else(|| "write a duration as 90s, 10m, 2h or 3d".to_owned())
}

fn in_words(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds > 0 && seconds % size == 0).unwrap_or((1, "second"));
    crate::text::count((seconds / size).unsigned_abs() as usize, unit)
}
