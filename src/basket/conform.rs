//! Holds a tree against its shape: fills in defaults, and reports every mistake.

use std::sync::Arc;

use mudeck_model::text::{quoted, suggestion};

use super::braces::{Referent, find_braces};
use super::diagnostics::Diagnostics;
use super::node::{Entry, Node, Value};
use super::scalars::{parse_bool, scalar};
use super::shape::{Key, Null, Shape, Support};

/// The result has every key of the shape. What was wrong is `Invalid`, so that checking can go on.
pub fn conform(node: &Node, shape: &Shape, name: &str, diagnostics: &mut Diagnostics) -> Node {
    let converted = match (&node.value, shape) {
        (Value::Null | Value::Invalid, _) => Ok(node.value.clone()),
        (Value::List(items), Shape::List(item) | Shape::Pairs(item)) => {
            Ok(conform_items(items, item, name, diagnostics))
        }
        (Value::Map(entries), Shape::Pairs(item)) => {
            let items: Vec<_> = entries.iter().map(|entry| as_pair(entry, item)).collect();
            Ok(conform_items(&items, item, name, diagnostics))
        }
        (Value::Map(_), Shape::Map(keys) | Shape::MapOrText(keys, _)) => {
            Ok(conform_map(node, keys, diagnostics))
        }
        (Value::Text(_), Shape::MapOrText(keys, only)) => {
            let mut longhand = Node::new(Value::Map(Arc::default()), node.span);
            longhand.set(only, node.clone());
            Ok(conform_map(&longhand, keys, diagnostics))
        }
        (Value::Map(_), Shape::Free | Shape::Document) => {
            check_free_keys(node, diagnostics);
            Ok(node.value.clone())
        }
        (Value::List(items), Shape::TextOrList) => {
            with_commas(items).map(|it| Value::Text(it.into()))
        }
        (Value::List(_), Shape::Document) => Err("must be a map, or text".to_owned()),
        (_, Shape::List(_) | Shape::Pairs(_)) => {
            Err("must be a list; begin each item with `- `".to_owned())
        }
        (_, Shape::Map(_) | Shape::MapOrText(..) | Shape::Free) => {
            Err("must be a map of keys and values".to_owned())
        }
        (Value::List(_) | Value::Map(_), _) => Err("must be a single value".to_owned()),
        (Value::Text(text), _) => text_or_reference(text, shape),
        (Value::Bool(flag), _) => scalar(&flag.to_string(), shape),
        (Value::Int(number), _) => scalar(&number.to_string(), shape),
    };
    let value = converted.unwrap_or_else(|complaint| {
        diagnostics.error(node.span, format!("`{name}` {complaint}"));
        Value::Invalid
    });
    Node::new(value, node.span)
}

/// What a reference stands for cannot be held against a shape until it is known.
fn text_or_reference(text: &Arc<str>, shape: &Shape) -> Result<Value, String> {
    scalar(text, shape).or_else(|complaint| {
        let references = find_braces(text).into_iter().filter(|braces| !braces.is_escaped);
        let referents: Vec<_> = references.map(|braces| braces.referent).collect();
        match shape {
            _ if referents.is_empty() => Err(complaint),
            // A plan fills it in before this, or else reports it.
            _ if referents.iter().all(|it| matches!(it, Referent::App { .. })) => {
                Ok(Value::Invalid)
            }
            Shape::Cidr => Ok(Value::Text(text.clone())),
            _ => Err(format!(
                "{complaint}; it is needed before the resource that it refers to exists"
            )),
        }
    })
}

/// A list, as `-p` would give it.
pub(super) fn with_commas(items: &[Node]) -> Result<String, String> {
    let texts = items.iter().map(|item| item.as_text().filter(|text| !text.contains(',')));
    let texts: Option<Vec<_>> = texts.collect();
    Ok(texts.ok_or("must list single values, with no comma in any")?.join(","))
}

fn as_pair(entry: &Entry, shape: &Shape) -> Node {
    let mut pair = Node::new(Value::Map(Arc::default()), entry.key_span);
    if let Shape::Map(keys) = shape {
        let name = Node::new(Value::Text(entry.key.clone()), entry.key_span);
        keys.iter()
            .zip([name, entry.node.clone()])
            .for_each(|(key, node)| pair.set(key.name, node));
    }
    pair
}

fn conform_items(
    items: &[Node],
    shape: &Shape,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Value {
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
                Some(first) => diagnostics.error(
                    entry.key_span,
                    format!("`{}` repeats `{}`; keep one", entry.key, first.key),
                ),
                None => given[index] = Some(entry),
            },
            None if diagnostics.is_full() => {}
            None if name.is_empty() => diagnostics.error(entry.key_span, "this key is empty"),
            None => {
                let hint = suggestion(&name, keys.iter().map(|key| key.name));
                diagnostics
                    .error(entry.key_span, format!("unknown key {}{hint}", quoted(&entry.key)));
                misspelt.push(hint);
            }
        }
    }
    let conform_key = |(key, entry): (&Key, Option<&Entry>)| {
        let mut value = entry.map_or_else(
            || Node::new(Value::Null, node.span),
            |entry| conform_entry(entry, key, diagnostics),
        );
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
        Entry {
            key: key.name.into(),
            key_span: entry.map_or(node.span, |entry| entry.key_span),
            node: value,
        }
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
        (_, Null::ListOf(item)) if is_empty_list(node) => {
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
    let read = |text: &str| {
        scalar(text, &key.shape).ok().map(|value| Node::new(value, super::Span::START).to_json())
    };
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

fn is_empty_list(node: &Node) -> bool {
    matches!(&node.value, Value::List(items) if items.is_empty())
}
