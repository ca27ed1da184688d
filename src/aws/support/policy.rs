//! IAM documents, held in one spelling so that equal meaning compares equal.

use std::collections::BTreeSet;

use mudeck_model::Expr;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

pub const VERSION: &str = "2012-10-17";

/// The empty policy is the empty string, as AWS has it. A document that holds references is kept
/// as it is, and takes the one spelling when they have been resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Json")]
pub struct Policy(Json);

impl Default for Policy {
    fn default() -> Self {
        Self("".into())
    }
}

impl From<Json> for Policy {
    fn from(document: Json) -> Self {
        if holds_expression(&document) {
            return Self(document);
        }
        let mut statements: Vec<_> =
            one_or_many(&document["Statement"]).iter().map(statement).collect();
        if statements.is_empty() {
            return Self::default();
        }
        statements.sort_by_cached_key(Json::to_string);
        statements.dedup();
        let version = document["Version"].as_str().unwrap_or(VERSION);
        let mut canonical = json!({"Version": version, "Statement": statements});
        if let Some(id) = document.get("Id") {
            canonical["Id"] = id.clone();
        }
        Self(canonical)
    }
}

/// Whether there is an expression other than a literal at any depth. A join of literals is one.
fn holds_expression(value: &Json) -> bool {
    match value {
        Json::Object(fields) => {
            fields.len() == 1 && Expr::deserialize(value).is_ok()
                || fields.values().any(holds_expression)
        }
        Json::Array(items) => items.iter().any(holds_expression),
        _ => false,
    }
}

impl Policy {
    pub fn of(statements: Vec<Json>) -> Self {
        json!({"Statement": statements}).into()
    }

    /// Empty if there is no text, or if it is not JSON.
    pub fn parse(text: Option<&str>) -> Self {
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// As IAM returns it.
    pub fn parse_encoded(text: Option<&str>) -> Self {
        Self::parse(Some(
            &percent_encoding::percent_decode_str(text.unwrap_or_default()).decode_utf8_lossy(),
        ))
    }

    /// As a request holds it.
    pub fn text(&self) -> String {
        if self.is_empty() { String::new() } else { self.0.to_string() }
    }

    pub fn is_empty(&self) -> bool {
        self.statements().is_empty()
    }

    pub fn statements(&self) -> &[Json] {
        one_or_many(&self.0["Statement"])
    }

    pub fn statement(&self, sid: &str) -> Option<&Json> {
        self.statements().iter().find(|statement| statement["Sid"] == sid)
    }

    /// Whether its statement with this id says the same as ours.
    pub fn has_exactly(&self, sid: &str, ours: Json) -> bool {
        Self::of(vec![ours]).statement(sid) == self.statement(sid)
    }

    /// The same document with our one statement put in, changed or taken out.
    pub fn with_statement(&self, sid: &str, ours: Option<Json>) -> Self {
        let statements: Vec<_> = self
            .statements()
            .iter()
            .filter(|statement| statement["Sid"] != sid)
            .cloned()
            .chain(ours)
            .collect();
        let mut document = if self.is_empty() { json!({}) } else { self.0.clone() };
        document["Statement"] = statements.into();
        document.into()
    }

    /// The same document with a piece of text replaced throughout.
    pub fn replace(&self, from: &str, to: &str) -> Self {
        Self::parse(Some(&self.text().replace(from, to)))
    }
}

/// The items of a value that may be a list, one item, or null.
pub fn one_or_many(value: &Json) -> &[Json] {
    match value {
        Json::Null => &[],
        Json::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn statement(written: &Json) -> Json {
    let each = |map: &Json, convert: &dyn Fn(&Json) -> Json| -> Json {
        map.as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), convert(value)))
            .collect()
    };
    let mut canonical = Map::new();
    for (key, value) in written.as_object().into_iter().flatten() {
        let value = match key.as_str() {
            "Sid" if *value == "" => continue,
            "Principal" | "NotPrincipal" if *value == "*" => json!({"AWS": "*"}),
            "Principal" | "NotPrincipal" => {
                each(value, &|principals| set(principals, account_of_root))
            }
            "Condition" => each(value, &|tests| each(tests, &|values| set(values, |text| text))),
            _ => set(value, |text| text),
        };
        canonical.insert(key.clone(), value);
    }
    canonical.into()
}

fn set(values: &Json, respell: fn(&str) -> &str) -> Json {
    let text = |value: &Json| {
        value.as_str().map_or_else(|| value.to_string(), |text| respell(text).to_owned())
    };
    let mut texts: BTreeSet<_> = one_or_many(values).iter().map(text).collect();
    if texts.len() == 1 { texts.pop_first().into() } else { texts.into_iter().collect() }
}

/// AWS stores an account id as its root's ARN. The id is the spelling that suits every partition.
fn account_of_root(principal: &str) -> &str {
    let account = principal.strip_suffix(":root").and_then(|rest| rest.split_once(":iam::"));
    account.map_or(principal, |(_, account)| account)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn spelt(random: &mut StdRng, mut values: Vec<Json>) -> Json {
        values.shuffle(random);
        if values.len() == 1 && random.random() { values.remove(0) } else { values.into() }
    }

    /// The meaning comes from `meaning`, and the spelling from `random`.
    fn document(meaning: u64, random: &mut StdRng, extra_action: bool) -> Policy {
        let mut meaning = StdRng::seed_from_u64(meaning);
        let statements = (0..meaning.random_range(1..4)).map(|number| {
            let count = meaning.random_range(1..4) + usize::from(extra_action && number == 0);
            let account = format!("{:012}", meaning.random_range(0..999));
            let root = format!("arn:aws-cn:iam::{account}:root");
            let principal = if random.random() { root } else { account };
            let actions = (0..count).map(|action| json!(format!("s3:Get{number}{action}")));
            let secure = if random.random() { json!(true) } else { json!("true") };
            json!({
                "Effect": "Allow",
                "Action": spelt(random, actions.collect()),
                "Principal": {"AWS": spelt(random, vec![principal.into()])},
                "Condition": {"Bool": {"aws:SecureTransport": spelt(random, vec![secure])}},
            })
        });
        let statements = statements.collect();
        json!({"Version": VERSION, "Statement": spelt(random, statements)}).into()
    }

    #[test]
    fn an_expression_survives_until_it_is_resolved() {
        let joined = mudeck_model::expr::join(["arn:aws:s3:::logs".into(), "/*".into()]);
        let document = json!({"Statement": [{"Effect": "Allow", "Resource": [joined]}]});
        assert_eq!(json!(Policy::from(document.clone())), document);
    }

    #[test]
    fn spelling_is_ignored_and_meaning_is_not() {
        let random = &mut StdRng::seed_from_u64(14);
        for meaning in 0..300 {
            let policy = document(meaning, random, false);
            assert_eq!(policy, document(meaning, random, false));
            assert_eq!(policy, Policy::parse(Some(&policy.text())));
            assert_ne!(policy, document(meaning, random, true));
        }
    }
}
