//! Replaces each `%{…}` in an answer or a level's name.

use anyhow::{Result, bail, ensure};
use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::keys;
use super::lookup::{Lookup, Resolution};
use super::ruby::as_text;

const MOST_BYTES: usize = 8 << 20;
const DEEPEST: usize = 32;
/// What Hiera replaces with nothing, and so is used to write `%{` as `%%{}{`.
const BLANKS: [&str; 6] = ["", "::", "''", "\"\"", "'::'", "\"::\""];

/// The text before the first `%{…}`, what is inside it, and the text after.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("%{")?;
    rest.split_once('}').map(|(inner, after)| (before, inner, after))
}

/// `hiera('key')` as its function and its argument. A bare name is `scope`'s.
fn call(inner: &str) -> (&str, &str) {
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let call = inner.trim().strip_suffix(')').and_then(|call| call.split_once('('));
    let Some((function, argument)) = call.filter(|(function, _)| is_word(function)) else {
        return ("scope", inner);
    };
    let within = |quote| argument.strip_prefix(quote)?.strip_suffix(quote);
    (function, within('\'').or(within('"')).unwrap_or(argument))
}

/// Whether some line is one `%{…}` and nothing else.
fn stands_alone(text: &str) -> bool {
    text.lines().any(|line| matches!(split(line), Some(("", _, ""))))
}

impl Lookup {
    pub(super) fn interpolate(&mut self, value: Json) -> BoxFuture<'_, Result<Json>> {
        Box::pin(async move {
            Ok(match value {
                Json::String(text) => self.interpolate_text(&text).await?,
                Json::Array(items) => {
                    let mut expanded = Vec::new();
                    for item in items {
                        expanded.push(self.interpolate(item).await?);
                    }
                    expanded.into()
                }
                Json::Object(map) => {
                    let mut expanded = serde_json::Map::new();
                    for (key, item) in map {
                        expanded.insert(self.expand(&key).await?, self.interpolate(item).await?);
                    }
                    expanded.into()
                }
                other => other,
            })
        })
    }

    pub(super) async fn expand(&mut self, text: &str) -> Result<String> {
        Ok(as_text(&self.interpolate_text(text).await?))
    }

    /// Text, unless an `alias` stands for something else.
    async fn interpolate_text(&mut self, text: &str) -> Result<Json> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, inner, after)) = split(rest) {
            let value = self.evaluate(inner).await?;
            if call(inner).0 == "alias" && !value.is_string() {
                ensure!(stands_alone(text), "`%{{{inner}}}` is not text, so it must stand alone");
                return Ok(value);
            }
            (expanded, rest) = (expanded + before + &as_text(&value), after);
            ensure!(
                expanded.len() <= MOST_BYTES,
                "interpolation passes the limit of {} MiB",
                MOST_BYTES >> 20
            );
        }
        Ok((expanded + rest).into())
    }

    /// What one `%{…}` stands for. As in Hiera, if that is text with another in it, it stands for
    /// that other alone.
    fn evaluate<'a>(&'a mut self, inner: &'a str) -> BoxFuture<'a, Result<Json>> {
        Box::pin(async move {
            let (function, argument) = match call(inner) {
                _ if BLANKS.contains(&inner.trim()) => return Ok("".into()),
                ("literal", text) => return Ok(text.into()),
                (function @ ("scope" | "hiera" | "lookup" | "alias"), key) => (function, key),
                (other, _) => bail!(
                    "`%{{{inner}}}` cannot be expanded: {other} is not scope, hiera, alias or \
                     literal"
                ),
            };
            let is_fact = function == "scope";
            let link = if is_fact { format!("%{{{argument}}}") } else { argument.to_owned() };
            ensure!(
                !self.chain.contains(&link) && self.chain.len() < DEEPEST,
                "interpolation loops, or passes the limit of {DEEPEST} deep: {} -> {link}",
                self.chain.join(" -> ")
            );
            self.chain.push(link);
            let found = match is_fact {
                true => self.fact(argument)?,
                false => self.search(argument, Resolution::Priority).await?,
            };
            let value = match found.as_ref().and_then(Json::as_str).and_then(split) {
                Some((_, inner, _)) => self.evaluate(inner).await?,
                None => found.unwrap_or_default(),
            };
            self.chain.pop();
            Ok(value)
        })
    }

    fn fact(&self, name: &str) -> Result<Option<Json>> {
        let name = name.trim_start_matches("::");
        // `--fact os.family=Debian` gives a name with its dots.
        if let Some(fact) = self.facts.get(name) {
            return Ok(Some(fact.clone()));
        }
        match keys::dig(&self.facts, &keys::steps(name)?, name)? {
            None if let Some(name) = name.strip_prefix("facts.") => {
                self.fact(name.trim_start_matches("facts."))
            }
            found => Ok(found.cloned()),
        }
    }
}
