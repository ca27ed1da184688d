//! The tree that a basket becomes.

use std::sync::Arc;

use serde_json::Value as Json;

use super::diagnostics::Span;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

/// Every scalar is read as text, so `7.10` and `012345670123` stay as typed. Only `conform`, which
/// knows what a key holds, makes numbers and booleans.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// A mistake that has been reported, and must not be reported again.
    Invalid,
    Text(Arc<str>),
    Bool(bool),
    Int(i64),
    List(Arc<Vec<Node>>),
    Map(Arc<Vec<Entry>>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    pub key_span: Span,
    pub node: Node,
}

impl Node {
    pub fn new(value: Value, span: Span) -> Self {
        Self { value, span }
    }

    pub fn from_json(json: &Json, span: Span) -> Self {
        let entry = |(key, json): (&String, &Json)| Entry {
            key: key.as_str().into(),
            key_span: span,
            node: Self::from_json(json, span),
        };
        let value = match json {
            Json::Null => Value::Null,
            Json::String(text) => Value::Text(text.as_str().into()),
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => {
                number.as_i64().map_or_else(|| Value::Text(number.to_string().into()), Value::Int)
            }
            Json::Array(items) => Value::List(Arc::new(
                items.iter().map(|item| Self::from_json(item, span)).collect(),
            )),
            Json::Object(map) => Value::Map(Arc::new(map.iter().map(entry).collect())),
        };
        Self { value, span }
    }

    pub fn find(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| &*entry.key == key).map(|entry| &entry.node)
    }

    /// A key of a conformed map, which holds all the keys of its shape. An absent or invalid map
    /// stands for each of its keys.
    pub fn get(&self, key: &str) -> &Node {
        const ABSENT: &Node = &Node { value: Value::Null, span: Span::START };
        if !matches!(self.value, Value::Map(_)) {
            return self;
        }
        let found = self.find(key);
        debug_assert!(found.is_some(), "the shape has no key `{key}`");
        found.unwrap_or(ABSENT)
    }

    pub fn set(&mut self, key: &str, node: Node) {
        let Value::Map(entries) = &mut self.value else { return };
        let entries = Arc::make_mut(entries);
        match entries.iter_mut().find(|entry| &*entry.key == key) {
            Some(entry) => entry.node = node,
            None => entries.push(Entry { key: key.into(), key_span: node.span, node }),
        }
    }

    pub fn is_given(&self) -> bool {
        !matches!(self.value, Value::Null)
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.value, Value::Invalid)
    }

    /// This node if it is given, else the other.
    pub fn or<'a>(&'a self, other: &'a Node) -> &'a Node {
        if self.is_given() { self } else { other }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.value {
            Value::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A key's text, or nothing if it has none.
    pub fn text(&self, key: &str) -> &str {
        self.get(key).as_text().unwrap_or_default()
    }

    pub fn int(&self, key: &str) -> i64 {
        self.get(key).as_int().unwrap_or_default()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).as_bool().unwrap_or_default()
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_given()
    }

    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).items()
    }

    pub fn texts(&self, key: &str) -> Vec<&str> {
        self.list(key).iter().filter_map(Node::as_text).collect()
    }

    /// The same tree, with each text that `change` gives a new value for replaced.
    pub fn with_texts(&self, change: &mut impl FnMut(&str) -> Option<String>) -> Node {
        let value = match &self.value {
            Value::Text(text) => Value::Text(change(text).map_or(text.clone(), Arc::from)),
            Value::List(items) => {
                Value::List(Arc::new(items.iter().map(|item| item.with_texts(change)).collect()))
            }
            Value::Map(entries) => {
                let changed = |it: &Entry| Entry { node: it.node.with_texts(change), ..it.clone() };
                Value::Map(Arc::new(entries.iter().map(changed).collect()))
            }
            other => other.clone(),
        };
        Node::new(value, self.span)
    }

    /// Visits every text in the tree, keys included, with where it is written.
    pub fn each_text(&self, visit: &mut impl FnMut(&str, Span)) {
        self.as_text().into_iter().for_each(|text| visit(text, self.span));
        self.items().iter().for_each(|item| item.each_text(visit));
        for entry in self.entries() {
            visit(&entry.key, entry.key_span);
            entry.node.each_text(visit);
        }
    }

    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null | Value::Invalid => Json::Null,
            Value::Text(text) => Json::from(&**text),
            Value::Bool(flag) => Json::from(*flag),
            Value::Int(number) => Json::from(*number),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .filter(|entry| entry.node.is_given())
                .map(|entry| (entry.key.to_string(), entry.node.to_json()))
                .collect(),
        }
    }
}
