//! A Hiera 3 `hiera.yaml`, and a node's facts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mudeck_engine::Keys;
use mudeck_model::Secret;
use serde::Deserialize;
use serde_json::Value as Json;

use super::merge::Behavior;
use super::ruby::as_text;
use super::yaml::{self, Content};

const USUAL_PLACES: [&str; 4] = [
    "hiera.yaml",
    "/etc/puppetlabs/puppet/hiera.yaml",
    "/etc/puppet/hiera.yaml",
    "/etc/hiera.yaml",
];

#[derive(Default)]
pub struct Config {
    pub backends: Vec<String>,
    pub hierarchy: Vec<String>,
    pub datadir: String,
    pub keys: Option<Keys>,
    pub region: Option<String>,
    pub parses_metadata: bool,
    pub merge_behavior: Behavior,
    /// Only a deep merge reads them, so a mistake in them stops no other lookup.
    pub merge_options: Json,
}

fn word(value: &Json) -> Option<String> {
    Some(as_text(value).trim_start_matches(':').to_owned()).filter(|word| !word.is_empty())
}

impl Config {
    pub fn find(named: Option<&Path>) -> Result<Self> {
        let usual = || USUAL_PLACES.into_iter().map(PathBuf::from).find(|path| path.exists());
        let path = named
            .map(Path::to_owned)
            .or_else(usual)
            .context("there is no hiera.yaml here or in /etc; name one with --config")?;
        let tree = yaml::read(&path, Content::Settings)?;
        if tree.get("version").is_some_and(|version| *version != 3) || !tree.is_object() {
            bail!(
                "{} is not a Hiera 3 configuration; for Hiera 5, use mudeck's Puppet module",
                path.display()
            );
        }
        let list = |key, default: &[&str]| {
            Some(words(&tree[key]))
                .filter(|list| !list.is_empty())
                .unwrap_or_else(|| default.iter().map(|&word| word.to_owned()).collect())
        };
        let behavior = word(&tree["merge_behavior"]).unwrap_or("native".into());
        let Ok(merge_behavior) = Behavior::deserialize(Json::from(behavior)) else {
            bail!("{}: `merge_behavior` is native, deep or deeper", path.display());
        };
        let cloud = &tree["cloudformation"];
        let datadir = word(&tree["yaml"]["datadir"])
            .unwrap_or("/etc/puppetlabs/code/environments/%{environment}/hieradata".into());
        let config = Self {
            backends: list("backends", &["yaml"]),
            hierarchy: list("hierarchy", &["nodes/%{::trusted.certname}", "common"]),
            datadir: path.parent().unwrap_or(&path).join(datadir).display().to_string(),
            keys: word(&cloud["access_key_id"])
                .zip(word(&cloud["secret_access_key"]))
                .map(|(id, secret)| Keys { id, secret: Secret::new(secret) }),
            region: word(&cloud["region"]),
            parses_metadata: matches!(
                word(&cloud["parse_metadata"]).as_deref(),
                Some("true" | "yes" | "on")
            ),
            merge_behavior,
            merge_options: tree["deep_merge_options"].clone(),
        };
        if let Some(other) = config
            .backends
            .iter()
            .find(|backend| !matches!(backend.as_str(), "yaml" | "cloudformation"))
        {
            bail!(
                "{} has the backend `{other}`, and mudeck has only yaml and cloudformation, so \
                 its answers could be wrong",
                path.display()
            );
        }
        Ok(config)
    }
}

/// YAML or JSON, as Facter or Puppet writes it.
pub fn read_facts(file: Option<&Path>, given: &[(String, String)]) -> Result<Json> {
    let tree =
        file.map(|file| yaml::read(file, Content::Settings)).transpose()?.unwrap_or_default();
    let all = tree
        .get("values")
        .filter(|_| tree.get("name").is_some())
        .unwrap_or(&tree)
        .as_object()
        .cloned()
        .unwrap_or_default();
    let given = given.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
    Ok(all
        .into_iter()
        .chain(given)
        .map(|(name, value)| (name.trim_start_matches("::").to_owned(), value))
        .collect())
}

/// One word, or those in a list at any depth.
fn words(value: &Json) -> Vec<String> {
    match value {
        Json::Array(items) => items.iter().flat_map(words).collect(),
        one => Vec::from_iter(word(one)),
    }
}
