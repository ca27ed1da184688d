//! YAML files as Ruby's Psych loads them, which is not as baskets are read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser::{Event, Parser, ScalarStyle, Tag};
use mudeck_basket::{limits, read_text};
use serde_json::{Map, Value as Json};

use super::ruby;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// A configuration or facts, where a symbol stands for its name.
    Settings,
    /// A level. Hiera answers with null for a symbol, and finds only the keys that are text.
    Data,
}

#[derive(Clone)]
enum Node {
    Value(Json),
    Symbol(String),
    /// `<<`.
    MergeKey,
    /// A list that is written in place. Only such a list is merged by `<<`.
    List(Vec<Json>),
}

/// What it costs to copy a node.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// A list or a map whose end has not come yet.
struct Open {
    anchor: usize,
    size: Size,
    children: Vec<Node>,
}

struct Loader {
    content: Content,
    open: Vec<Open>,
    /// Each with its size.
    anchors: BTreeMap<usize, (Node, Size)>,
    total: Size,
}

/// The file's first document. A mistake is given by its line alone, since the file may hold keys.
pub fn read(path: &Path, content: Content) -> Result<Json> {
    let text =
        read_text(path).map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
    load(&text, content).map_err(|(line, cause)| anyhow!("{}:{line}: {cause}", path.display()))
}

fn load(text: &str, content: Content) -> Result<Json, (usize, String)> {
    let (open, anchors, total) = Default::default();
    let mut loader = Loader { content, open, anchors, total };
    let as_libyaml = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        bom_inside_document_as_content: true,
    };
    for next in Parser::new_from_str_with_options(text, as_libyaml) {
        let (event, place) =
            next.map_err(|error| (error.marker().line(), "this is not valid YAML".to_owned()))?;
        if let Some(root) = loader.take(event).map_err(|cause| (place.start.line(), cause))? {
            return Ok(loader.value(root));
        }
    }
    Ok(Json::Null)
}

impl Size {
    fn hold(&mut self, child: Self) {
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

impl Loader {
    /// Returns the root, once it is whole.
    fn take(&mut self, event: Event) -> Result<Option<Node>, String> {
        let (node, size, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = self.spend(Size { values: 1, bytes: value.len(), depth: 0 })?;
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                (scalar(&value, is_plain, tag.as_deref()), size, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let inside = "an alias cannot stand inside its own anchor";
                let (node, size) = self.anchors.get(&anchor_id).cloned().ok_or(inside)?;
                (node, self.spend(size)?, 0)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let size = self.spend(Size { values: 1, bytes: 0, depth: 1 })?;
                self.open.push(Open { anchor: anchor_id, size, children: Vec::new() });
                return Ok(None);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { anchor, size, children }) = self.open.pop() else {
                    return Ok(None);
                };
                let node = if matches!(event, Event::MappingEnd { .. }) {
                    Node::Value(self.map(children).into())
                } else {
                    Node::List(children.into_iter().map(|child| self.value(child)).collect())
                };
                (node, size, anchor)
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            let copy = match node.clone() {
                Node::List(items) => Node::Value(items.into()),
                other => other,
            };
            self.spend(size)?;
            self.anchors.insert(anchor, (copy, size));
        }
        let Some(parent) = self.open.last_mut() else { return Ok(Some(node)) };
        parent.size.hold(size);
        parent.children.push(node);
        Ok(None)
    }

    fn spend(&mut self, size: Size) -> Result<Size, String> {
        use limits::{EXPANDED_BYTES, NESTING, VALUES};
        self.total.hold(size);
        if self.open.len() + size.depth > NESTING {
            return Err(format!("nesting is deeper than the limit of {NESTING} levels"));
        }
        if self.total.values > VALUES || self.total.bytes > EXPANDED_BYTES {
            return Err(format!(
                "with aliases expanded, the file passes the limit of {VALUES} values or {} MiB",
                EXPANDED_BYTES >> 20
            ));
        }
        Ok(size)
    }

    fn value(&self, node: Node) -> Json {
        match node {
            Node::Value(value) => value,
            Node::Symbol(_) if self.content == Content::Data => Json::Null,
            Node::Symbol(name) => name.into(),
            Node::MergeKey => "<<".into(),
            Node::List(items) => items.into(),
        }
    }

    /// A later key wins, even one that `<<` brings. In a list of merged maps the earlier wins.
    fn map(&self, children: Vec<Node>) -> Map<String, Json> {
        let is_level = self.open.is_empty() && self.content == Content::Data;
        let (mut map, mut children) = (Map::new(), children.into_iter());
        while let Some((key, value)) = children.next().zip(children.next()) {
            match (key, value) {
                (Node::MergeKey, Node::Value(Json::Object(merged))) => map.extend(merged),
                (Node::MergeKey, Node::List(maps)) if maps.iter().all(Json::is_object) => {
                    map.extend(maps.iter().rev().filter_map(Json::as_object).flat_map(Map::clone));
                }
                (Node::Symbol(name), value) if !is_level => _ = map.insert(name, self.value(value)),
                (key, value) => {
                    let key = self.value(key);
                    if key.is_string() || !is_level {
                        map.insert(ruby::as_text(&key), self.value(value));
                    }
                }
            }
        }
        map
    }
}

/// Psych reads a scalar with a tag that it does not know as if it had no quotes.
fn scalar(text: &str, is_plain: bool, tag: Option<&Tag>) -> Node {
    match tag.map(Tag::suffix) {
        Some("str" | "ruby/string") => Node::Value(text.into()),
        Some("ruby/sym" | "ruby/symbol") => Node::Symbol(text.into()),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let decoded = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
            Node::Value(decoded.as_deref().unwrap_or(text).into())
        }
        Some("float") => {
            let number = ruby::scalar(text).as_f64().or(text.parse().ok());
            Node::Value(number.map_or_else(|| ruby::scalar(text), ruby::float))
        }
        _ if text == "<<" => Node::MergeKey,
        None if !is_plain => Node::Value(text.into()),
        _ => match ruby::symbol(text) {
            Some(name) => Node::Symbol(name.into()),
            None => Node::Value(ruby::scalar(text)),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_would_grow_past_the_limits_is_refused() {
        let level = |at: usize| format!("a{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9));
        let bomb = "a0: &a0 x\n".to_owned() + &(1..30).map(level).collect::<String>();
        let chain = |at: usize| format!("a{at}: &a{at} [*a{}]\n", at - 1);
        let deep = "a0: &a0 x\n".to_owned() + &(1..200).map(chain).collect::<String>();
        for (text, complaint) in
            [(&*bomb, "500000 values"), (&deep, "64 levels"), ("a: &a [*a]", "its own anchor")]
        {
            let (_, said) = load(text, Content::Data).unwrap_err();
            assert!(said.contains(complaint), "{said}");
        }
    }
}
