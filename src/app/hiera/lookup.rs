//! Walks the backends and the hierarchy.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;

use super::config::Config;
use super::levels::{self, Levels};
use super::{keys, merge};
use crate::Backend;

/// Lookups that one lookup's interpolations may make, and the bytes that they may find.
const MOST_NESTED: usize = 1000;
const MOST_FOUND: usize = 64 << 20;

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
    pub(super) facts: Json,
    levels: Levels,
    loaded: BTreeMap<(String, String), Option<Result<Json, &'static str>>>,
    /// The keys and facts that are being interpolated, outermost first.
    pub(super) chain: Vec<String>,
    nested: usize,
    found_bytes: usize,
    /// A line for each level that was tried.
    pub explanation: Vec<String>,
}

impl Lookup {
    pub fn new(backend: Backend, config: Config, facts: Json, region: Option<String>) -> Self {
        let (loaded, chain, nested, found_bytes, explanation) = Default::default();
        Self {
            levels: Levels::new(backend, &config, region),
            config,
            facts,
            loaded,
            chain,
            nested,
            found_bytes,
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

    /// Hiera's answer. After a miss, the key is tried as it is spelt, dots and all.
    pub async fn find(&mut self, key: &str, resolution: Resolution) -> Result<Option<Json>> {
        let answer = self.search(key, resolution).await?;
        let is_whole_key = |data: &Json| data.get(key).is_some();
        let has_whole_key = self.loaded.values().flatten().flatten().any(is_whole_key);
        if answer.is_none() && has_whole_key && key.contains('.') {
            return self.search_by_steps(key, &[key], resolution).await;
        }
        Ok(answer)
    }

    pub(super) async fn search(
        &mut self,
        key: &str,
        resolution: Resolution,
    ) -> Result<Option<Json>> {
        self.nested += 1;
        ensure!(
            self.nested <= MOST_NESTED && self.found_bytes <= MOST_FOUND,
            "interpolation passes the limit of {MOST_NESTED} lookups or {} MiB, at `{key}`",
            MOST_FOUND >> 20
        );
        self.search_by_steps(key, &keys::steps(key)?, resolution).await
    }

    /// Each backend joins its own levels' answers, and then the backends' are joined.
    async fn search_by_steps(
        &mut self,
        key: &str,
        steps: &[&str],
        resolution: Resolution,
    ) -> Result<Option<Json>> {
        let mut answers = Vec::new();
        for backend in self.config.backends.clone() {
            let of_levels = self.ask_backend(&backend, key, steps, resolution).await?;
            answers.extend(self.join(of_levels, resolution)?);
            if resolution == Resolution::Priority && !answers.is_empty() {
                break;
            }
        }
        self.join(answers, resolution)
    }

    /// By priority, the first level with the key's first step decides, even if it lacks the rest.
    async fn ask_backend(
        &mut self,
        backend: &str,
        key: &str,
        steps: &[&str],
        resolution: Resolution,
    ) -> Result<Vec<Json>> {
        let mut answers = Vec::new();
        let Some((first, rest)) = steps.split_first() else { return Ok(answers) };
        for level in self.config.hierarchy.clone() {
            let level = self.expand(&level).await?;
            let Some(found) = self.try_level(backend, &level, first).await? else { continue };
            let found = self.interpolate(found).await?;
            let answer = keys::dig(&found, rest, key)?;
            match (resolution, answer) {
                (Resolution::Priority, _) => return Ok(Vec::from_iter(answer.cloned())),
                (Resolution::Array, Some(it)) if !it.is_string() && !it.is_array() => bail!(
                    "{level} answers with something that is neither text nor a list, so it cannot \
                     join an array"
                ),
                (Resolution::Hash, Some(it)) if !it.is_object() => {
                    bail!(
                        "{level} answers with something that is not a hash, so it cannot be merged"
                    )
                }
                _ => answers.extend(answer.cloned()),
            }
        }
        Ok(answers)
    }

    async fn try_level(&mut self, backend: &str, level: &str, key: &str) -> Result<Option<Json>> {
        let source = (backend.to_owned(), level.to_owned());
        let is_file = backend == "yaml" && !level.starts_with("mudeck/");
        if !self.loaded.contains_key(&source) {
            let data = if is_file {
                Some(levels::of_file(&self.expand(&self.config.datadir.clone()).await?, level)?)
            } else if level.starts_with("mudeck/") && backend != self.config.backends[0] {
                // A deploy's level needs no backend of its own, so the first one answers for it.
                None
            } else {
                self.levels.of_cloud(level).await?
            };
            self.loaded.insert(source.clone(), data);
        }
        let Some(data) = &self.loaded[&source] else { return Ok(None) };
        // Hiera takes a null from the stacks' backend for a miss.
        let is_answer = |value: &&Json| is_file || !value.is_null();
        let found = data
            .as_ref()
            .map_err(|reason| *reason)
            .and_then(|data| data.get(key).filter(is_answer).ok_or("it has no such key"));
        let verdict = found.map_or_else(str::to_owned, |value| format!("found {value}"));
        self.found_bytes += verdict.len();
        let indent = "  ".repeat(self.chain.len());
        self.explanation.push(format!("{indent}{key} in {backend} {level}: {verdict}"));
        Ok(found.ok().cloned())
    }

    fn join(&self, mut answers: Vec<Json>, resolution: Resolution) -> Result<Option<Json>> {
        let Config { merge_behavior, merge_options, .. } = &self.config;
        match resolution {
            _ if answers.is_empty() => Ok(None),
            Resolution::Priority => Ok(answers.pop()),
            Resolution::Array => Ok(Some(merge::arrays(answers))),
            Resolution::Hash => merge::hashes(answers, *merge_behavior, merge_options).map(Some),
        }
    }
}
