//! The values that a template computes with, and the names in its scope.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::syntax::{Expression, Function, Operator};
use crate::yaml::Tree;

#[derive(Clone, Debug)]
pub enum Datum {
    Nil,
    Bool(bool),
    Int(i64),
    /// Written by the basket's author, and printed as YAML.
    Literal(Arc<str>),
    /// Came from outside, and is printed as data.
    Text(Arc<str>),
    List(Tree),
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

    fn as_text(&self) -> Option<&Arc<str>> {
        match self {
            Self::Literal(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    fn equals(&self, other: &Self) -> bool {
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
}

impl Names {
    /// Defines both `name` and `$name`.
    pub fn define_both(&mut self, name: &str, value: Datum) {
        self.values.insert(format!("${name}"), value.clone());
        self.values.insert(name.to_owned(), value);
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Datum, String> {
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
            Expression::Not(inner) => Datum::Bool(!self.evaluate(inner)?.is_true()),
            Expression::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.evaluate(if self.evaluate(condition)?.is_true() { then } else { otherwise })?
            }
            Expression::Binary(operator, sides) => {
                let left = self.evaluate(&sides[0])?;
                match operator {
                    Operator::Or if left.is_true() => left,
                    Operator::And if !left.is_true() => left,
                    Operator::Or | Operator::And => self.evaluate(&sides[1])?,
                    Operator::Equal => Datum::Bool(left.equals(&self.evaluate(&sides[1])?)),
                    Operator::Unequal => Datum::Bool(!left.equals(&self.evaluate(&sides[1])?)),
                }
            }
            Expression::Call(function, argument) => {
                self.call(*function, self.evaluate(argument)?)?
            }
        })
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
                let Datum::List(list) = &argument else {
                    return Err("this needs a list, and the value is not one".into());
                };
                let item = if matches!(function, Function::First) {
                    list.node.items().first()
                } else {
                    list.node.items().last()
                };
                Ok(item
                    .and_then(|item| item.as_text())
                    .map_or(Datum::Nil, |text| Datum::Text(text.into())))
            }
            Function::Include => Ok(Datum::Include(text()?.clone())),
            Function::WasPassed => Ok(Datum::Bool(self.passed.contains(&**text()?))),
        }
    }
}
