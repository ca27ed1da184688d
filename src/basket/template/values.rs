//! The values that a template computes with, and the names in its scope.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::operators;
use super::statement::{Expression, Function, Operator};
use crate::node::{Node, Value};
use crate::yaml::Tree;
use crate::{Span, limits};

#[derive(Clone, Debug)]
pub enum Datum {
    Nil,
    Bool(bool),
    Int(i64),
    /// Written by the basket's author, and printed as YAML.
    Literal(Arc<str>),
    /// Came from outside, and is printed as data.
    Text(Arc<str>),
    /// A list, or a map that is an item of one.
    List(Tree),
    Range(std::ops::Range<i64>),
    Unknown(String),
    /// `MU::Cloud::AWS`.
    Cloud,
    /// A file, which is read when it is printed.
    Include(Arc<str>),
}

impl Datum {
    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false) | Self::Unknown(_))
    }

    pub(super) fn of_item(item: &Node) -> Self {
        match &item.value {
            Value::Null | Value::Invalid => Self::Nil,
            Value::Text(text) => Self::Text(text.clone()),
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Int(*number),
            Value::List(_) | Value::Map(_) => Self::List(Tree::of(item.clone())),
        }
    }

    /// `span` is where a mistake in the list is reported.
    pub(super) fn list_of(items: impl Iterator<Item = Self>, span: Span) -> Self {
        let node = |item| {
            let value = match item {
                Self::Literal(text) | Self::Text(text) => Value::Text(text),
                Self::Bool(flag) => Value::Bool(flag),
                Self::Int(number) => Value::Int(number),
                Self::List(list) => list.node.value,
                _ => Value::Null,
            };
            Node::new(value, span)
        };
        Self::List(Tree::of(Node::new(Value::List(Arc::new(items.map(node).collect())), span)))
    }

    /// How many items a loop over it has. None if it is no list or range.
    pub(super) fn count(&self) -> Option<usize> {
        match self {
            Self::List(Tree { node: Node { value: Value::List(items), .. }, .. }) => {
                Some(items.len())
            }
            Self::Range(range) => {
                Some(usize::try_from(range.end.saturating_sub(range.start)).unwrap_or(0))
            }
            _ => None,
        }
    }

    /// Nil past either end.
    pub(super) fn item(&self, index: usize) -> Self {
        match self {
            Self::List(list) => list.node.items().get(index).map_or(Self::Nil, Self::of_item),
            Self::Range(range) => range.clone().nth(index).map_or(Self::Nil, Self::Int),
            _ => Self::Nil,
        }
    }

    /// About how many bytes it holds.
    fn cost(&self) -> usize {
        match self {
            Self::List(list) => list.cost(),
            _ => self.as_text().map_or(0, |text| text.len()),
        }
    }

    pub(super) fn as_text(&self) -> Option<&Arc<str>> {
        match self {
            Self::Literal(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil | Self::Unknown(_), Self::Nil) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Int(left), Self::Int(right)) => left == right,
            _ => self.as_text().is_some() && self.as_text() == other.as_text(),
        }
    }
}

/// What a template may ask of the cloud.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct CloudFacts {
    pub account: String,
    pub regions: Vec<String>,
}

/// The placeholders of `check`.
impl Default for CloudFacts {
    fn default() -> Self {
        Self {
            account: "0".repeat(12),
            regions: ["us-east-1", "us-east-2", "us-west-1", "us-west-2"].map(str::to_owned).into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    pub values: BTreeMap<String, Datum>,
    /// The parameters given with `-p`.
    pub passed: BTreeSet<String>,
    pub facts: CloudFacts,
    /// The bytes that the present tag has read or made, which count against the template's limit.
    pub work: Cell<usize>,
}

impl Names {
    /// Defines both `name` and `$name`.
    pub fn define_both(&mut self, name: &str, value: Datum) {
        self.values.insert(format!("${name}"), value.clone());
        self.values.insert(name.to_owned(), value);
    }

    /// `span` is the tag's.
    pub fn evaluate(&self, expression: &Expression, span: Span) -> Result<Datum, String> {
        let evaluate = |inner| self.evaluate(inner, span);
        Ok(match expression {
            Expression::Nil => Datum::Nil,
            Expression::Bool(flag) => Datum::Bool(*flag),
            Expression::Int(number) => Datum::Int(*number),
            Expression::Text(text) => Datum::Literal(text.clone()),
            Expression::Name(name) => match self.values.get(name) {
                Some(value) => value.clone(),
                None if name.starts_with('$') => Datum::Nil,
                None => Datum::Unknown(name.clone()),
            },
            Expression::Not(inner) => Datum::Bool(!evaluate(inner)?.is_true()),
            Expression::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                evaluate(if evaluate(condition)?.is_true() { then } else { otherwise })?
            }
            Expression::List(items) => {
                let items = items.iter().map(|item| self.charged(evaluate(item)?));
                let list = Datum::list_of(items.collect::<Result<Vec<_>, _>>()?.into_iter(), span);
                if matches!(&list, Datum::List(tree) if tree.depth() > limits::NESTING) {
                    return Err(format!("lists nest past the limit of {} levels", limits::NESTING));
                }
                list
            }
            Expression::Binary(operator, sides) => {
                let left = evaluate(&sides[0])?;
                match operator {
                    Operator::Or if left.is_true() => left,
                    Operator::And if !left.is_true() => left,
                    Operator::Or | Operator::And => evaluate(&sides[1])?,
                    Operator::Index => {
                        self.charged(operators::index(left, evaluate(&sides[1])?)?)?
                    }
                    _ => {
                        let right = self.charged(evaluate(&sides[1])?)?;
                        operators::apply(*operator, self.charged(left)?, right, span)?
                    }
                }
            }
            Expression::Call(function, argument) => {
                let argument = evaluate(argument)?;
                let is_list = matches!(argument, Datum::List(_));
                let argument = if is_list { argument } else { self.charged(argument)? };
                self.charged(self.call(*function, argument)?)?
            }
        })
    }

    fn charged(&self, value: Datum) -> Result<Datum, String> {
        self.work.set(self.work.get() + value.cost());
        if self.work.get() > limits::BYTES { Err(super::over_budget()) } else { Ok(value) }
    }

    fn call(&self, function: Function, argument: Datum) -> Result<Datum, String> {
        let text = || argument.as_text().ok_or("this needs text, and the value is not text");
        let recase = |change: fn(&str) -> String| match &argument {
            Datum::Unknown(_) => Ok(argument.clone()),
            Datum::Literal(text) => Ok(Datum::Literal(change(text).into())),
            _ => Ok(Datum::Text(change(text()?).into())),
        };
        match function {
            Function::IsNil => Ok(Datum::Bool(argument.equals(&Datum::Nil))),
            Function::Upcase => recase(str::to_uppercase),
            Function::Downcase => recase(str::to_lowercase),
            Function::CloudNamed
                if argument.as_text().is_none_or(|name| name.eq_ignore_ascii_case("AWS")) =>
            {
                Ok(Datum::Cloud)
            }
            Function::CloudNamed => Err("a template can ask only AWS".into()),
            Function::AccountNumber | Function::Regions { .. }
                if !matches!(argument, Datum::Cloud) =>
            {
                Err("only `MU::Cloud::AWS` has this method".into())
            }
            Function::AccountNumber => Ok(Datum::Text(self.facts.account.as_str().into())),
            Function::Regions { us_only } => {
                let regions = self
                    .facts
                    .regions
                    .iter()
                    .map(String::as_str)
                    .filter(|region| !us_only || region.starts_with("us-"));
                Ok(Datum::List(Tree::of(crate::Node::from_json(
                    &regions.collect(),
                    crate::Span::START,
                ))))
            }
            Function::First | Function::Last => {
                let count =
                    argument.count().ok_or("this needs a list, and the value is not one")?;
                let is_first = matches!(function, Function::First);
                Ok(argument.item(if is_first { 0 } else { count.saturating_sub(1) }))
            }
            Function::Size => operators::size(&argument),
            Function::ToInteger => operators::to_integer(&argument),
            Function::ToText => match argument {
                Datum::Int(number) => Ok(Datum::Literal(number.to_string().into())),
                Datum::Bool(flag) => Ok(Datum::Literal(flag.to_string().into())),
                Datum::Nil => Ok(Datum::Literal("".into())),
                other => Ok(other),
            },
            Function::Include => Ok(Datum::Include(text()?.clone())),
            Function::WasPassed => Ok(Datum::Bool(self.passed.contains(&**text()?))),
        }
    }
}
