//! The values that a template computes with, and the names in its scope.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mudeck_model::text::fit;

use super::operators;
use super::statement::{Expression, Fact, Function, Operator};
use crate::facts::Facts;
use crate::node::{Node, Value};
use crate::yaml::Tree;
use crate::{Span, limits};

const ONLY_AWS: &str = "only `MU::Cloud::AWS` has this method";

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
    Unknown(Arc<str>),
    /// It comes of a mistake that has been reported, and so does whatever is made of it.
    Invalid,
    /// `MU::Cloud::AWS`.
    Cloud,
    /// A file, which is read when it is printed.
    Include(Arc<str>),
}

impl Datum {
    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false) | Self::Unknown(_) | Self::Invalid)
    }

    pub(super) fn of_item(item: &Node) -> Self {
        match &item.value {
            Value::Null => Self::Nil,
            Value::Invalid => Self::Invalid,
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
                Self::Invalid => Value::Invalid,
                _ => Value::Null,
            };
            Node::new(value, span)
        };
        Self::List(Tree::of(Node::new(Value::List(Arc::new(items.map(node).collect())), span)))
    }

    fn list_of_texts(texts: impl IntoIterator<Item = String>, span: Span) -> Self {
        Self::list_of(texts.into_iter().map(|text| Self::Text(text.into())), span)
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
    pub(super) fn cost(&self) -> usize {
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

#[derive(Clone, Debug, Default)]
pub struct Names {
    pub values: BTreeMap<String, Datum>,
    /// The parameters given with `-p`.
    pub passed: BTreeSet<String>,
    pub facts: Facts,
    /// The bytes that the present tag has read or made, which count against the template's limit.
    pub work: Cell<usize>,
    /// The present tag read `cloud`, which had no value.
    pub lacked_cloud: Cell<bool>,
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
            Expression::Invalid => Datum::Invalid,
            Expression::Ask(fact) => self.charged(self.ask(*fact, span))?,
            Expression::Bool(flag) => Datum::Bool(*flag),
            Expression::Int(number) => Datum::Int(*number),
            Expression::Text(text) => Datum::Literal(text.clone()),
            Expression::Name(name) => match self.values.get(name) {
                Some(value) => value.clone(),
                None if name.starts_with('$') => Datum::Nil,
                None => {
                    self.lacked_cloud.update(|lacked| lacked || name == "cloud");
                    Datum::Unknown(fit(name, 80).into())
                }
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
                    _ => self.combine(*operator, left, evaluate(&sides[1])?, span)?,
                }
            }
            Expression::Call(function, argument) => match evaluate(argument)? {
                Datum::Invalid => Datum::Invalid,
                list @ Datum::List(_) => self.charged(self.call(*function, list, span)?)?,
                other => self.charged(self.call(*function, self.charged(other)?, span)?)?,
            },
        })
    }

    fn combine(
        &self,
        operator: Operator,
        left: Datum,
        right: Datum,
        span: Span,
    ) -> Result<Datum, String> {
        match (operator, left, right) {
            (_, Datum::Invalid, _) | (_, _, Datum::Invalid) => Ok(Datum::Invalid),
            (Operator::Index, of, index) => {
                self.charged(operators::index(of, self.charged(index)?)?)
            }
            (Operator::Zones, Datum::Cloud, region) => {
                let region = self.charged(region)?;
                let region = region.as_text().ok_or("`listAZs` has no region; pass `-r REGION`")?;
                if !region.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') {
                    return Err(format!("`{}` is not a region", fit(region, 80)));
                }
                let zones = self.facts.zones(region, span);
                self.charged(Datum::list_of_texts(zones, span))
            }
            (Operator::Zones, ..) => Err(ONLY_AWS.into()),
            (_, left, right) => {
                operators::apply(operator, self.charged(left)?, self.charged(right)?, span)
            }
        }
    }

    fn ask(&self, fact: Fact, span: Span) -> Datum {
        let text = match fact {
            Fact::Clouds => return Datum::list_of_texts(self.facts.clouds(span), span),
            Fact::Region => self.facts.region(span),
            Fact::HostCloud => self.facts.host(span).map(|[cloud, _]| cloud),
            Fact::HostNetwork => self.facts.host(span).map(|[_, network]| network),
        };
        text.map_or(Datum::Nil, |text| Datum::Text(text.into()))
    }

    fn charged(&self, value: Datum) -> Result<Datum, String> {
        self.work.set(self.work.get() + value.cost());
        if self.work.get() > limits::BYTES { Err(super::over_budget()) } else { Ok(value) }
    }

    fn call(&self, function: Function, argument: Datum, span: Span) -> Result<Datum, String> {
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
                Err(ONLY_AWS.into())
            }
            Function::AccountNumber => Ok(Datum::Text(self.facts.account(span).account.into())),
            Function::Regions { us_only } => {
                let regions = self.facts.account(span).regions.into_iter();
                Ok(Datum::list_of_texts(
                    regions.filter(|it| !us_only || it.starts_with("us-")),
                    span,
                ))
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
