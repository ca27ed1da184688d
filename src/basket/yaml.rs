//! YAML, and so JSON, to nodes: resolves aliases and merges, and fills a template's slots.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError};

use super::diagnostics::{Diagnostics, Span};
use super::node::{Entry, Node, Value};
use super::template::{Piece, Rendered, Slot};
use super::{limits, slips};

/// A node with what it would cost to copy it out in full.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub node: Node,
    weight: Weight,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Tree {
    pub fn of(node: Node) -> Self {
        let mut weight = Weight { values: 1, bytes: node.as_text().map_or(0, str::len), depth: 0 };
        for child in node.items().iter().chain(node.entries().iter().map(|entry| &entry.node)) {
            weight.hold(Self::of(child.clone()).weight);
        }
        weight.bytes += node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
        Self { node, weight }
    }

    /// Its text, and a byte for each value.
    pub fn cost(&self) -> usize {
        self.weight.bytes + self.weight.values
    }

    pub fn weight(&self) -> Weight {
        self.weight
    }

    pub fn depth(&self) -> usize {
        self.weight.depth
    }
}

impl Weight {
    pub fn of_text(text: &str) -> Self {
        Self { bytes: text.len(), ..Self::default() }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            values: self.values.max(other.values),
            bytes: self.bytes.max(other.bytes),
            depth: self.depth.max(other.depth),
        }
    }

    pub fn check(self) -> Result<(), String> {
        let (values, bytes) = (limits::VALUES, limits::EXPANDED_BYTES);
        if self.values <= values && self.bytes <= bytes {
            return Ok(());
        }
        Err(format!(
            "with aliases and includes expanded, the basket passes the limit of {values} values \
             or {} MiB",
            bytes >> 20
        ))
    }

    pub fn hold(&mut self, child: Self) {
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

/// How a finished child joins its parent.
#[derive(Clone, Copy, PartialEq)]
enum Joins {
    Whole,
    /// An included list or map, whose contents become the parent's.
    Spliced,
    /// The key `<<`.
    Merging,
}

struct Open {
    is_map: bool,
    anchor: usize,
    span: Span,
    weight: Weight,
    children: Vec<(Node, Joins)>,
}

struct Loader<'a> {
    rendered: &'a Rendered,
    diagnostics: &'a mut Diagnostics,
    open: Vec<Open>,
    anchors: BTreeMap<usize, Tree>,
    total: Weight,
    root: Option<Tree>,
}

type Failure = (Span, String);

pub fn load(rendered: &Rendered, diagnostics: &mut Diagnostics) -> Option<Tree> {
    let (open, anchors, total) = Default::default();
    let mut loader = Loader { rendered, diagnostics, open, anchors, total, root: None };
    match loader.run() {
        Ok(Ok(())) => Some(loader.root.unwrap_or_default()),
        Ok(Err(error)) => {
            let (span, cause) = match slips::behind(&error, &rendered.text) {
                Some((offset, cause)) => (rendered.origin(offset), cause.to_owned()),
                None => (loader.locate(error.marker()), error.info()),
            };
            diagnostics.broken_yaml(span, format!("this is not valid YAML: {cause}"));
            None
        }
        Err((span, message)) => {
            diagnostics.error(span, message);
            None
        }
    }
}

impl Loader<'_> {
    /// The inner error is the parser's own.
    fn run(&mut self) -> Result<Result<(), ScanError>, Failure> {
        for next in Parser::new_from_str(&self.rendered.text) {
            let (event, place) = match next {
                Ok(parsed) => parsed,
                Err(error) => return Ok(Err(error)),
            };
            let span = self.locate(&place.start);
            if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
                let advice = "a template that uses it goes in a file, or in a block after `|`";
                let complaint =
                    format!("the YAML tag `{}` means nothing here; {advice}", tag.original());
                self.diagnostics.error(span, complaint);
            }
            match event {
                Event::Scalar { value, style, anchor_id, .. } => {
                    let is_plain = matches!(style, ScalarStyle::Plain { .. });
                    if is_plain {
                        self.warn_of_slip(&value, &place.start);
                    }
                    let (tree, joins) = self.scalar(&value, is_plain, span)?;
                    self.spend(tree.weight, span)?;
                    self.finish(tree, joins, anchor_id)?;
                }
                Event::Alias { anchor_id, .. } => {
                    let inside =
                        || (span, "an alias cannot stand inside its own anchor".to_owned());
                    let tree = self.anchors.get(&anchor_id).cloned().ok_or_else(inside)?;
                    self.spend(tree.weight, span)?;
                    self.finish(tree, Joins::Whole, 0)?;
                }
                Event::SequenceStart { anchor_id, .. } => self.begin(false, anchor_id, span)?,
                Event::MappingStart { anchor_id, .. } => self.begin(true, anchor_id, span)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end()?,
                _ => {}
            }
        }
        Ok(Ok(()))
    }

    fn warn_of_slip(&mut self, scalar: &str, start: &Marker) {
        let is_key = self.open.last().is_some_and(|it| it.is_map && it.children.len() % 2 == 0);
        let before = start.byte_offset().and_then(|offset| self.rendered.text.get(..offset));
        if let Some((offset, slip)) = before.and_then(|it| slips::within(scalar, is_key, it)) {
            self.diagnostics.warn(self.rendered.origin(offset), slip);
        }
    }

    fn locate(&self, marker: &Marker) -> Span {
        self.rendered.origin(marker.byte_offset().unwrap_or(marker.index()))
    }

    fn spend(&mut self, weight: Weight, span: Span) -> Result<(), Failure> {
        self.total.hold(weight);
        if self.open.len() + weight.depth > limits::NESTING {
            return Err((
                span,
                format!("nesting is deeper than the limit of {} levels", limits::NESTING),
            ));
        }
        self.total.check().map_err(|message| (span, message))
    }

    fn begin(&mut self, is_map: bool, anchor: usize, span: Span) -> Result<(), Failure> {
        let weight = Weight { values: 1, bytes: 0, depth: 1 };
        self.spend(weight, span)?;
        self.open.push(Open { is_map, anchor, span, weight, children: Vec::new() });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Failure> {
        let Some(Open { is_map, anchor, span, weight, children }) = self.open.pop() else {
            return Ok(());
        };
        let value = if is_map { self.map(&children) } else { list(children) };
        self.finish(Tree { node: Node::new(value, span), weight }, Joins::Whole, anchor)
    }

    fn finish(&mut self, tree: Tree, joins: Joins, anchor: usize) -> Result<(), Failure> {
        if anchor != 0 {
            self.anchors.insert(anchor, tree.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.weight.hold(tree.weight);
                parent.children.push((tree.node, joins));
            }
            None if !tree.node.is_given() => {}
            None if self.root.is_none() => self.root = Some(tree),
            None => {
                return Err((
                    tree.node.span,
                    "a second YAML document begins here; a file holds one".into(),
                ));
            }
        }
        Ok(())
    }

    fn scalar(&mut self, written: &str, plain: bool, span: Span) -> Result<(Tree, Joins), Failure> {
        let leaf = |value| Ok((Tree::of(Node::new(value, span)), Joins::Whole));
        match written {
            "" | "~" | "null" | "Null" | "NULL" if plain => return leaf(Value::Null),
            "<<" if plain => return Ok((Tree::of(Node::new(Value::Null, span)), Joins::Merging)),
            _ => {}
        }
        let mut text = String::new();
        for piece in self.rendered.pieces(written) {
            match piece {
                Piece::Text(literal) => text.push_str(literal),
                Piece::Slot(Slot::Text(printed)) => text.push_str(printed),
                Piece::Slot(Slot::Whole(tree)) => return Ok((tree.clone(), Joins::Whole)),
                Piece::Slot(Slot::Spliced(tree)) => return Ok((tree.clone(), Joins::Spliced)),
                Piece::Slot(Slot::Invalid) => return leaf(Value::Invalid),
                Piece::Slot(Slot::Unknown(name)) => {
                    self.diagnostics.warn(span, format!("`{name}` has no value, so this is empty"));
                    return leaf(Value::Null);
                }
            }
            Weight::of_text(&text).check().map_err(|message| (span, message))?;
        }
        leaf(if plain && text.is_empty() { Value::Null } else { Value::Text(text.into()) })
    }

    fn map(&mut self, children: &[(Node, Joins)]) -> Value {
        let (mut own, mut merged) = (Vec::new(), Vec::new());
        for [(key, joins), (node, _)] in children.as_chunks().0 {
            match (joins, &key.value) {
                (Joins::Spliced, _) => own.extend_from_slice(key.entries()),
                (Joins::Merging, _) => {
                    let sources = if node.items().is_empty() {
                        std::slice::from_ref(node)
                    } else {
                        node.items()
                    };
                    for source in sources {
                        if !matches!(source.value, Value::Map(_)) {
                            self.diagnostics.error(key.span, "`<<` merges a map or a list of maps");
                        }
                        merged.extend_from_slice(source.entries());
                    }
                }
                (_, Value::Text(text)) => {
                    // An empty value has no place of its own.
                    let span = if node.is_given() { node.span } else { key.span };
                    own.push(Entry {
                        key: text.clone(),
                        key_span: key.span,
                        node: Node::new(node.value.clone(), span),
                    });
                }
                (_, Value::Invalid) => {}
                _ => self.diagnostics.error(key.span, "a key must be text"),
            }
        }
        let mut taken = BTreeSet::new();
        own.retain(|entry| {
            let first = taken.insert(entry.key.clone());
            if !first {
                self.diagnostics
                    .error(entry.key_span, format!("`{}` is given twice; keep one", entry.key));
            }
            first
        });
        own.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        Value::Map(Arc::new(own))
    }
}

fn list(children: Vec<(Node, Joins)>) -> Value {
    let mut items = Vec::with_capacity(children.len());
    for (node, joins) in children {
        match joins {
            Joins::Spliced => items.extend_from_slice(node.items()),
            _ => items.push(node),
        }
    }
    Value::List(Arc::new(items))
}
