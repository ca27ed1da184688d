//! Text that may depend on other parts' outputs, and so be known only once those parts exist.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::outputs::{ID, Output, plain_name};
use crate::{Address, Secret};

/// What a kind's text fields hold: `Expr` while a basket is compiled, and `String` once every
/// reference is resolved. A kind's settings are declared as `Settings<T: Text = String>`.
pub trait Text: Clone + Debug + Default + Ord + From<String> + Send + Sync + 'static {}

impl Text for String {}
impl Text for Expr {}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Expr {
    /// A part's address, and the stored name of one of its outputs.
    #[serde(rename = "$mudeck:output")]
    Output(Address, String),
    /// The pieces, one after another.
    #[serde(rename = "$mudeck:join")]
    Join(Vec<Expr>),
    /// The inner text, written so that it stays one value in the text around it.
    #[serde(rename = "$mudeck:quoted")]
    Quoted(Quoting, Box<Expr>),
    #[serde(untagged)]
    Literal(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quoting {
    /// One word of a POSIX shell.
    Shell,
    /// A string of JSON, which YAML and Python read too.
    Json,
    /// The same without its quotes, for a place that is inside such a string.
    Escaped,
}

impl Quoting {
    pub fn apply(self, text: &str) -> String {
        let json = || json!(text).to_string();
        match self {
            Self::Shell => format!("'{}'", text.replace('\'', r"'\''")),
            Self::Json => json(),
            Self::Escaped => json()[1..json().len() - 1].to_owned(),
        }
    }
}

impl Default for Expr {
    fn default() -> Self {
        Self::Literal(String::new())
    }
}

impl From<String> for Expr {
    fn from(text: String) -> Self {
        Self::Literal(text)
    }
}

impl From<&String> for Expr {
    fn from(text: &String) -> Self {
        Self::Literal(text.clone())
    }
}

impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        Self::Literal(text.to_owned())
    }
}

/// Free-form settings, such as a policy document, hold expressions as JSON.
impl From<Expr> for Json {
    fn from(expr: Expr) -> Self {
        json!(expr)
    }
}

impl From<&str> for Secret<Expr> {
    fn from(text: &str) -> Self {
        Self::new(text.into())
    }
}

impl Expr {
    /// None if it refers to an output.
    pub fn as_literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Output(..) | Self::Join(_) | Self::Quoted(..) => None,
        }
    }

    /// Whether it is the empty literal.
    pub fn is_empty(&self) -> bool {
        self.as_literal() == Some("")
    }

    /// The expression that a JSON value is, unless that is a literal or no expression at all.
    pub fn reference_in(value: &Json) -> Option<Self> {
        let fields = value.as_object().filter(|fields| fields.len() == 1)?;
        fields.keys().next().filter(|key| key.starts_with('$'))?;
        Self::deserialize(value).ok()
    }

    fn references(self) -> Vec<(Address, String)> {
        match self {
            Self::Output(address, output) => vec![(address, output)],
            Self::Join(pieces) => pieces.into_iter().flat_map(Self::references).collect(),
            Self::Quoted(_, inner) => inner.references(),
            Self::Literal(_) => Vec::new(),
        }
    }

    /// None if an output that it needs is not known.
    pub fn value(&self, lookup: &Lookup) -> Option<String> {
        let mut missing = Vec::new();
        let text = self.clone().resolve(lookup, &mut missing);
        missing.is_empty().then_some(text)
    }

    /// With each reference as a basket would write it.
    pub fn as_written(&self) -> String {
        match self {
            Self::Literal(text) => text.clone(),
            Self::Output(address, output) => format!("{{{{{address}.{}}}}}", plain_name(output)),
            Self::Join(pieces) => pieces.iter().map(Self::as_written).collect(),
            Self::Quoted(Quoting::Escaped, inner) => inner.as_written(),
            Self::Quoted(quoting, inner) => quoting.apply(&inner.as_written()),
        }
    }

    fn resolve(self, lookup: &Lookup, missing: &mut Vec<Missing>) -> String {
        match self {
            Self::Literal(text) => text,
            Self::Join(pieces) => {
                pieces.into_iter().map(|piece| piece.resolve(lookup, missing)).collect()
            }
            Self::Quoted(quoting, inner) => quoting.apply(&inner.resolve(lookup, missing)),
            Self::Output(address, output) => lookup(&address, &output).unwrap_or_else(|| {
                let placeholder = format!("(known after {address})");
                missing.push(Missing { address, output });
                placeholder
            }),
        }
    }
}

pub fn output(address: &Address, output: Output) -> Expr {
    Expr::Output(address.clone(), output.info.name.to_owned())
}

pub fn id_of(address: &Address) -> Expr {
    output(address, ID)
}

pub fn join(pieces: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::Join(pieces.into_iter().collect())
}

/// The address and the output of each reference in a value, at any depth.
pub fn references(value: &Json) -> Vec<(Address, String)> {
    match (Expr::reference_in(value), value) {
        (Some(expr), _) => expr.references(),
        (None, Json::Array(items)) => items.iter().flat_map(references).collect(),
        (None, Json::Object(fields)) => fields.values().flat_map(references).collect(),
        (None, _) => Vec::new(),
    }
}

/// The addresses of the parts that a value refers to.
pub fn sources(value: &Json) -> Vec<Address> {
    references(value).into_iter().map(|(address, _)| address).collect()
}

/// Gives the text of a part's output, by its stored name, if that is known.
pub type Lookup<'a> = dyn Fn(&Address, &str) -> Option<String> + 'a;

/// An output that a value refers to, and that is not known.
#[derive(Clone, Debug, PartialEq)]
pub struct Missing {
    pub address: Address,
    pub output: String,
}

/// A value whose references have been looked up.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolved {
    Known(Json),
    /// `shown` has words in place of each missing output. They are for display, and prove nothing.
    Unknown {
        shown: Json,
        missing: Vec<Missing>,
    },
}

pub fn resolve(value: &Json, lookup: &Lookup) -> Resolved {
    let mut missing = Vec::new();
    let shown = substitute(value, lookup, &mut missing);
    if missing.is_empty() { Resolved::Known(shown) } else { Resolved::Unknown { shown, missing } }
}

fn substitute(value: &Json, lookup: &Lookup, missing: &mut Vec<Missing>) -> Json {
    match (Expr::reference_in(value), value) {
        (Some(expr), _) => expr.resolve(lookup, missing).into(),
        (None, Json::Array(items)) => {
            items.iter().map(|item| substitute(item, lookup, missing)).collect()
        }
        (None, Json::Object(fields)) => fields
            .iter()
            .map(|(key, item)| (key.clone(), substitute(item, lookup, missing)))
            .collect(),
        (None, other) => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shelf() -> Address {
        Address::new("shelf", "top")
    }

    #[test]
    fn expressions_keep_their_stored_form() {
        let expr = join([id_of(&shelf()), "/*".into()]);
        let stored = json!({"$mudeck:join": [{"$mudeck:output": ["shelf/top", "id"]}, "/*"]});
        assert_eq!(json!(expr), stored);
        assert_eq!(Expr::deserialize(&stored).unwrap(), expr);
        assert_eq!(sources(&json!({"deep": [stored]})), [shelf()]);
    }

    #[test]
    fn a_quoted_value_cannot_end_its_quotes() {
        let quoted = |quoting| {
            let expr = Expr::Quoted(quoting, Box::new(id_of(&shelf())));
            expr.value(&|_, _| Some("a'b\"$(c)\n".into())).unwrap()
        };
        assert_eq!(quoted(Quoting::Shell), "'a'\\''b\"$(c)\n'");
        assert_eq!(quoted(Quoting::Json), r#""a'b\"$(c)\n""#);
        assert_eq!(quoted(Quoting::Escaped), r#"a'b\"$(c)\n"#);
    }

    #[test]
    fn a_value_is_unknown_only_if_an_output_is_missing() {
        let value = json!([id_of(&shelf())]);
        assert_eq!(resolve(&value, &|_, _| Some("s-1".into())), Resolved::Known(json!(["s-1"])));
        assert!(matches!(resolve(&value, &|_, _| None), Resolved::Unknown { .. }));
        let lookalike = json!("(known after lunch)");
        assert_eq!(resolve(&lookalike, &|_, _| None), Resolved::Known(lookalike));
    }
}
