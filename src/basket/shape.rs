//! What a key may hold. One definition drives checking, the JSON Schema and the reference pages.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use regex::Regex;

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    /// Text that matches, with the rule in words.
    Pattern(Arc<Pattern>, &'static str),
    OneOf(&'static [&'static str]),
    Bool,
    Int(i64, i64),
    IntOf(&'static [i64]),
    /// Seconds within a range, written as a number or as `2 hours`.
    Seconds(i64, i64),
    Cidr,
    List(Box<Shape>),
    Map(Vec<Key>),
    /// A map, or text that stands for the map with only this key.
    MapOrText(Vec<Key>, &'static str),
    /// A list of maps, or one map whose keys and values stand for the first two keys of each.
    Pairs(Box<Shape>),
    /// Text, or a list that stands for its items with commas between them.
    TextOrList,
    /// A map of anything, or text.
    Document,
    /// A map of anything, whose keys and text are kept as typed.
    Free,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub shape: Shape,
    pub about: &'static str,
    pub default: Option<&'static str>,
    pub required: bool,
    pub null: Null,
    pub support: Support,
}

/// What it means when the key is there with no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Null {
    Absent,
    EmptyText,
    Mistake(&'static str),
    /// Absent; but an empty list stands for the list of this one item.
    ListOf(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    Works,
    /// Mu has it and it would change what is built: a mistake, unless it is false or empty.
    Lacking(&'static str),
    /// Mu has it and it changes nothing that is built: a warning, with this reason.
    NoEffect(&'static str),
}

pub fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key {
        name,
        aliases: &[],
        shape,
        about,
        default: None,
        required: false,
        null: Null::Absent,
        support: Support::Works,
    }
}

/// Keys of Mu's that mudeck is not going to have.
pub fn not_offered(names: &'static [&'static str]) -> impl Iterator<Item = Key> {
    names.iter().map(|name| key(name, Shape::Free, "").lacking("does not offer it"))
}

impl Key {
    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }

    pub fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub fn nullable(self) -> Self {
        Self { null: Null::EmptyText, ..self }
    }

    pub fn when_empty(self, item: &'static str) -> Self {
        Self { null: Null::ListOf(item), ..self }
    }

    pub fn never_null(self, hint: &'static str) -> Self {
        Self { null: Null::Mistake(hint), ..self }
    }

    pub fn lacking(self, reason: &'static str) -> Self {
        Self { support: Support::Lacking(reason), ..self }
    }

    pub fn no_effect(self, reason: &'static str) -> Self {
        Self { support: Support::NoEffect(reason), ..self }
    }
}

pub fn text() -> Shape {
    Shape::Text
}

/// Compiling every pattern would be most of a `check`, so each is compiled once, when it is first
/// used.
#[derive(Debug)]
pub struct Pattern {
    pub expression: String,
    /// It holds a quantity, so a number that is spelt in another way is tried in its plain form.
    pub(super) is_numeric: bool,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    #[expect(clippy::expect_used, reason = "patterns are constants, and a test compiles them all")]
    pub fn is_match(&self, text: &str) -> bool {
        self.compiled
            .get_or_init(|| Regex::new(&self.expression).expect("a valid pattern"))
            .is_match(text)
    }

    /// Whether one of its repetitions allows fewer than this, and too many to count at a glance.
    pub(super) fn is_over_a_bound(&self, length: usize) -> bool {
        const AT_A_GLANCE: usize = 8;
        let bounds = self.expression.split('}').filter_map(|it| it.rsplit(['{', ',']).next());
        bounds.filter_map(|it| it.parse().ok()).any(|most| (AT_A_GLANCE..length).contains(&most))
    }
}

pub fn pattern(expression: &str, rule: &'static str) -> Shape {
    Shape::Pattern(shared(expression, false), rule)
}

/// A pattern for a quantity, for which `2.0` is `2`, as it is not for a version or a name.
pub fn numeric(expression: &str, rule: &'static str) -> Shape {
    Shape::Pattern(shared(expression, true), rule)
}

fn shared(expression: &str, is_numeric: bool) -> Arc<Pattern> {
    static KNOWN: Mutex<BTreeMap<(String, bool), Arc<Pattern>>> = Mutex::new(BTreeMap::new());
    let new = || {
        let expression = format!("^(?:{expression})$");
        Arc::new(Pattern { expression, is_numeric, compiled: OnceLock::new() })
    };
    KNOWN.lock().entry((expression.to_owned(), is_numeric)).or_insert_with(new).clone()
}

pub fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item))
}

pub fn map(keys: impl IntoIterator<Item = Key>) -> Shape {
    Shape::Map(keys.into_iter().collect())
}

pub fn pairs(name: Key, value: Key) -> Shape {
    Shape::Pairs(Box::new(map([name, value])))
}
