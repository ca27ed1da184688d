//! Walks the backends and the hierarchy, and interpolates what it finds.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::config::{Config, as_text};
use super::levels::{self, Levels};
use super::merge;
use crate::Backend;

/// Lookups that one lookup's interpolations may make.
const MOST_NESTED: usize = 1000;
const MOST_BYTES: usize = 8 << 20;
const DEEPEST: usize = 32;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Resolution {
    /// The first answer
    Priority,
    /// Every level's text and lists, flattened, without repeats
    Array,
    /// Every level's hash, the earlier winning
    Hash,
}

pub struct Lookup {
    config: Config,
    facts: Json,
    levels: Levels,
    loaded: BTreeMap<(String, String), Option<Result<Json, &'static str>>>,
    /// The keys that are being looked up, outermost first.
    chain: Vec<String>,
    nested: usize,
    /// A line for each level that was tried.
    pub explanation: Vec<String>,
}

/// A key as it is, or else by the steps between its dots.
fn dig<'a>(data: &'a Json, key: &str) -> Option<&'a Json> {
    let step = |value: &'a Json, step: &str| {
        value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
    };
    data.get(key).or_else(|| key.split('.').try_fold(data, step)).filter(|value| !value.is_null())
}

impl Lookup {
    pub fn new(backend: Backend, config: Config, facts: Json, region: Option<String>) -> Self {
        let (loaded, chain, nested, explanation) = Default::default();
        Self {
            levels: Levels::new(backend, &config, region),
            config,
            facts,
            loaded,
            chain,
            nested,
            explanation,
        }
    }

    /// All of one level, as it stands. Empty if it holds nothing.
    pub async fn level(&self, level: &str) -> Result<Json> {
        match self.levels.of_cloud(level).await? {
            Some(data) => Ok(data.unwrap_or(serde_json::json!({}))),
            None => {
                bail!(
                    "`{level}` is not cfstack/STACK/outputs, cfstack/STACK/resources/ID or \
                     mudeck/DEPLOY/TYPE/NAME"
                )
            }
        }
    }

    pub async fn find(&mut self, key: &str, resolution: Resolution) -> Result<Option<Json>> {
        self.nested += 1;
        if self.chain.iter().any(|outer| outer == key)
            || self.chain.len() > DEEPEST
            || self.nested > MOST_NESTED
        {
            bail!(
                "interpolation loops, or passes the limit of {DEEPEST} deep or {MOST_NESTED} in \
                 all: {} -> {key}",
                self.chain.join(" -> ")
            );
        }
        self.chain.push(key.to_owned());
        let mut answer = None;
        'backends: for backend in self.config.backends.clone() {
            for level in self.config.hierarchy.clone() {
                let level = self.expand(&level).await?;
                let Some(found) = self.try_level(&backend, &level, key).await? else { continue };
                let found = self.interpolate(found).await?;
                answer = Some(self.join(answer, found, resolution, &level)?);
                if resolution == Resolution::Priority {
                    break 'backends;
                }
            }
        }
        self.chain.pop();
        Ok(answer)
    }

    async fn try_level(&mut self, backend: &str, level: &str, key: &str) -> Result<Option<Json>> {
        let source = (backend.to_owned(), level.to_owned());
        if !self.loaded.contains_key(&source) {
            // A deploy's level needs no backend of its own, so the first one answers for it.
            let data = match (backend, level.starts_with("mudeck/")) {
                (_, true) if backend != self.config.backends[0] => None,
                ("yaml", false) => {
                    Some(levels::of_file(&self.expand(&self.config.datadir.clone()).await?, level)?)
                }
                _ => self.levels.of_cloud(level).await?,
            };
            self.loaded.insert(source.clone(), data);
        }
        let Some(data) = &self.loaded[&source] else { return Ok(None) };
        let found = data
            .as_ref()
            .map_err(|reason| *reason)
            .and_then(|data| dig(data, key).ok_or("it has no such key"));
        let indent = "  ".repeat(self.chain.len() - 1);
        self.explanation.push(format!(
            "{indent}{key} in {backend} {level}: {}",
            found.map_or_else(str::to_owned, |value| format!("found {value}"))
        ));
        Ok(found.ok().cloned())
    }

    fn join(
        &self,
        earlier: Option<Json>,
        found: Json,
        resolution: Resolution,
        level: &str,
    ) -> Result<Json> {
        match resolution {
            Resolution::Priority => Ok(found),
            Resolution::Array if found.is_string() || found.is_array() => {
                let mut all = Vec::new();
                earlier
                    .into_iter()
                    .chain([found])
                    .for_each(|answer| merge::flatten_into(&mut all, answer));
                Ok(all.into())
            }
            Resolution::Hash if found.is_object() => {
                Ok(earlier.into_iter().fold(found, |later, earlier| {
                    merge::hashes(earlier, later, &self.config.merge_behavior)
                }))
            }
            Resolution::Array => {
                bail!(
                    "{level} answers with something that is neither text nor a list, so it cannot \
                     join an array"
                )
            }
            Resolution::Hash => {
                bail!("{level} answers with something that is not a hash, so it cannot be merged")
            }
        }
    }

    fn interpolate(&mut self, value: Json) -> BoxFuture<'_, Result<Json>> {
        Box::pin(async move {
            Ok(match value {
                Json::String(text) => {
                    match text.strip_prefix("%{").and_then(|rest| call(rest.strip_suffix('}')?)) {
                        Some(("alias", key)) => {
                            self.find(key, Resolution::Priority).await?.unwrap_or_default()
                        }
                        _ => self.expand(&text).await?.into(),
                    }
                }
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

    /// Replaces each `%{…}`. What a fact holds is not expanded again.
    fn expand<'a>(&'a mut self, mut text: &'a str) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let mut expanded = String::new();
            while let Some((before, (inner, after))) = text
                .split_once("%{")
                .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
            {
                let value = match call(inner).unwrap_or(("scope", inner.trim())) {
                    ("literal", literal) => literal.to_owned(),
                    ("hiera" | "lookup", key) => {
                        as_text(&self.find(key, Resolution::Priority).await?.unwrap_or_default())
                    }
                    ("scope", name) => {
                        let name = name.trim_start_matches("::");
                        dig(&self.facts, name)
                            .or_else(|| dig(&self.facts, name.strip_prefix("facts.")?))
                            .map(as_text)
                            .unwrap_or_default()
                    }
                    (other, _) => bail!(
                        "`%{{{inner}}}` cannot be expanded here: {other} is not scope, hiera or \
                         literal, or an alias that stands alone"
                    ),
                };
                (expanded, text) = (expanded + before + &value, after);
                anyhow::ensure!(
                    expanded.len() <= MOST_BYTES,
                    "interpolation passes the limit of {} MiB",
                    MOST_BYTES >> 20
                );
            }
            Ok(expanded + text)
        })
    }
}

/// `hiera('key')` as its function and its argument.
fn call(inner: &str) -> Option<(&str, &str)> {
    let (function, argument) = inner.trim().strip_suffix(')')?.split_once('(')?;
    Some((function, argument.trim_matches(['\'', '"'])))
}
