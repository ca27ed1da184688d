use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mudeck_app::hiera::{self, Config, Resolution};
use mudeck_app::report::Line;
use mudeck_model::failure::{DONE, FAILED, usage};
use serde_json::Value as Json;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Lookup {
    /// What to look up
    #[arg(required_unless_present = "level")]
    key: Option<String>,
    /// A Hiera 3 hiera.yaml [default: the one here, else in /etc]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Set a fact; may be repeated
    #[arg(long = "fact", value_name = "NAME=VALUE", value_parser = parse_fact)]
    given: Vec<(String, String)>,
    /// Read facts from a YAML or JSON file
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// How the levels' answers are joined
    #[arg(long, value_enum, default_value = "priority")]
    merge: Resolution,
    /// The same as --merge array
    #[arg(short, long, conflicts_with_all = ["merge", "hash"])]
    array: bool,
    /// The same as --merge hash
    #[arg(long, conflicts_with = "merge")]
    hash: bool,
    /// Show each level that is tried
    #[arg(long)]
    explain: bool,
    /// Instead, print all that this one level holds, as Puppet's backend does; needs no config
    #[arg(long, conflicts_with = "key")]
    level: Option<String>,
    /// Turn a metadata's true, false, null and whole numbers from text into values
    #[arg(long)]
    parse_metadata: bool,
}

fn parse_fact(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as name=value")
}

impl Lookup {
    /// Only a miss exits 1, so that no error is ever taken for one.
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let Some(answer) =
            self.answer(globals).await.map_err(|error| usage(format!("{error:#}")))?
        else {
            output::progress([Line::plain(format!(
                "No level has `{}`.",
                self.key.unwrap_or_default()
            ))]);
            return Ok(FAILED);
        };
        match answer {
            _ if globals.json => output::json_line(&answer),
            Json::String(text) => output::result(text.lines().map(Line::plain)),
            other => output::json(&other),
        };
        Ok(DONE)
    }

    async fn answer(&self, globals: &Globals) -> Result<Option<Json>> {
        let mut config = if self.level.is_some() && self.config.is_none() {
            Config::default()
        } else {
            Config::find(self.config.as_deref())?
        };
        config.parses_metadata |= self.parse_metadata;
        let facts = hiera::read_facts(self.facts.as_deref(), &self.given)?;
        let mut lookup =
            hiera::Lookup::new(globals.backend()?, config, facts, globals.region.clone());
        let Some(key) = &self.key else {
            return lookup.level(self.level.as_deref().unwrap_or_default()).await.map(Some);
        };
        let resolution = [(self.array, Resolution::Array), (self.hash, Resolution::Hash)]
            .into_iter()
            .find(|(is_asked, _)| *is_asked)
            .map_or(self.merge, |(_, way)| way);
        let answer = lookup.find(key, resolution).await;
        let explanation = lookup.explanation.iter().filter(|_| self.explain).map(Line::plain);
        if globals.json {
            output::progress(explanation)
        } else {
            _ = output::result(explanation)
        }
        answer
    }
}
