//! A Hiera 3 `hiera.yaml`, and a node's facts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use mudeck_basket::read_text;
use mudeck_engine::Keys;
use mudeck_model::Secret;
use serde_json::Value as Json;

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
    pub merge_behavior: String,
}

/// A mistake is given by its line alone, since the file may hold keys.
pub fn read_yaml(path: &Path) -> Result<Json> {
    let text =
        read_text(path).map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
    let mistake = |error: serde_yaml::Error| {
        anyhow!(
            "{}:{}: this is not valid YAML",
            path.display(),
            error.location().map_or(1, |at| at.line())
        )
    };
    let mut tree: serde_yaml::Value = serde_yaml::from_str(&text).map_err(mistake)?;
    tree.apply_merge().map_err(mistake)?;
    Ok(plain(&tree))
}

/// Without Ruby's tags, and with every key as text.
fn plain(tree: &serde_yaml::Value) -> Json {
    use serde_yaml::Value::{Mapping, Sequence, Tagged};
    match tree {
        Tagged(tagged) => plain(&tagged.value),
        Sequence(items) => items.iter().map(plain).collect(),
        Mapping(map) => {
            map.iter().map(|(key, value)| (as_text(&plain(key)), plain(value))).collect()
        }
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

pub fn as_text(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A key may be a Ruby symbol or not.
fn get<'a>(map: &'a Json, key: &str) -> &'a Json {
    map.get(format!(":{key}")).unwrap_or(&map[key])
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
        let tree = read_yaml(&path)?;
        if tree.get("version").is_some_and(|version| *version != 3) || !tree.is_object() {
            bail!(
                "{} is not a Hiera 3 configuration; for Hiera 5, use mudeck's Puppet module",
                path.display()
            );
        }
        let list = |key, default: &str| {
            Some(one_or_many(get(&tree, key)).iter().filter_map(word).collect::<Vec<_>>())
                .filter(|list| !list.is_empty())
                .unwrap_or(vec![default.to_owned()])
        };
        let cloud = get(&tree, "cloudformation");
        let datadir = word(get(get(&tree, "yaml"), "datadir"))
            .unwrap_or("/etc/puppetlabs/code/environments/%{environment}/hieradata".into());
        let config = Self {
            backends: list("backends", "yaml"),
            hierarchy: list("hierarchy", "common"),
            datadir: path.parent().unwrap_or(&path).join(datadir).display().to_string(),
            keys: word(get(cloud, "access_key_id"))
                .zip(word(get(cloud, "secret_access_key")))
                .map(|(id, secret)| Keys { id, secret: Secret::new(secret) }),
            region: word(get(cloud, "region")),
            parses_metadata: matches!(
                word(get(cloud, "parse_metadata")).as_deref(),
                Some("true" | "yes" | "on")
            ),
            merge_behavior: word(get(&tree, "merge_behavior")).unwrap_or("native".into()),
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
        if !matches!(&*config.merge_behavior, "native" | "deep" | "deeper") {
            bail!("{}: `merge_behavior` is native, deep or deeper", path.display());
        }
        Ok(config)
    }
}

/// YAML or JSON, as Facter or Puppet writes it.
pub fn read_facts(file: Option<&Path>, given: &[(String, String)]) -> Result<Json> {
    let tree = file.map(read_yaml).transpose()?.unwrap_or_default();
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

fn one_or_many(value: &Json) -> &[Json] {
    match value {
        Json::Null => &[],
        Json::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
