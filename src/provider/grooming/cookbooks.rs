//! The cookbooks, roles and data bags beside the basket that a Chef `run_list` needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mudeck_basket::Node;
use mudeck_model::text::suggestion;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::MUS_PREFIX;
use super::roles::digest;
use crate::compile::{Scope, files};
use crate::remote::Repository;

/// Where two have a cookbook of one name, the first wins.
const COOKBOOK_FOLDERS: [&str; 3] = ["site-cookbooks", "cookbooks", "berks-cookbooks"];

#[expect(clippy::expect_used, reason = "the patterns are constants")]
fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^\s*name[\s(]+['"]([\w.-]+)['"]"#));
static DEPENDS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^\s*depends[\s(]+['"]([\w.-]+)['"]"#));
static ENTRY: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:recipe|role)\[[\w.:@-]+\]"));

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Need {
    Cookbook(String),
    Role(String),
}

impl Need {
    fn of(entry: &str) -> Self {
        let inside = entry.trim_end_matches(']');
        match inside.strip_prefix("role[") {
            Some(role) => Self::Role(role.into()),
            None => {
                let recipe = inside.trim_start_matches("recipe[");
                Self::Cookbook(recipe.split([':', '@']).next().unwrap_or_default().into())
            }
        }
    }
}

/// A cookbook or a role, as far as it can be read without running it.
#[derive(Clone, Serialize, Deserialize)]
struct Piece {
    name: String,
    path: PathBuf,
    needs: Vec<Need>,
    /// Every word of its Ruby, which may name cookbooks in a way that `needs` missed.
    words: BTreeSet<String>,
}

impl Piece {
    fn new(path: &Path, name: &str, needs: Vec<Need>, ruby: &str) -> Self {
        let code = ruby.lines().filter(|line| !line.trim_start().starts_with('#'));
        let is_gap = |letter: char| !letter.is_alphanumeric() && !"_.-".contains(letter);
        let words = code.flat_map(|line| line.split(is_gap)).map(str::to_owned).collect();
        Self { name: name.into(), path: path.into(), needs, words }
    }
}

/// None if there is no such file.
fn text_at(path: &Path) -> anyhow::Result<Option<String>> {
    let read = || mudeck_basket::read_text(path).map(|text| text.to_string());
    let text = path.is_file().then(read).transpose();
    text.map_err(|cause| anyhow::anyhow!("cannot read {}: {cause}", path.display()))
}

fn json_at(path: &Path) -> anyhow::Result<Option<Json>> {
    let json = text_at(path)?.map(|text| serde_json::from_str(&text)).transpose();
    json.map_err(|cause| anyhow::anyhow!("{} is not JSON: {cause}", path.display()))
}

fn cookbook_at(path: &Path) -> anyhow::Result<Piece> {
    let folder = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some(metadata) = json_at(&path.join("metadata.json"))? {
        let named = metadata["dependencies"].as_object().into_iter().flatten();
        let needs = named.map(|(name, _)| Need::Cookbook(name.clone())).collect();
        return Ok(Piece::new(path, metadata["name"].as_str().unwrap_or(&folder), needs, ""));
    }
    let ruby = text_at(&path.join("metadata.rb"))?.unwrap_or_default();
    let needs = DEPENDS.captures_iter(&ruby).map(|found| Need::Cookbook(found[1].into()));
    let name = NAME.captures(&ruby).map_or(folder.to_string(), |found| found[1].into());
    Ok(Piece::new(path, &name, needs.collect(), &ruby))
}

fn cookbooks_in(folder: &Path) -> anyhow::Result<Vec<Piece>> {
    let paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let paths: BTreeSet<_> = paths.collect::<anyhow::Result<_>>()?;
    paths.iter().filter(|path| path.is_dir()).map(|path| cookbook_at(path)).collect()
}

fn role_at(path: &Path, name: &str, environment: &str) -> anyhow::Result<Piece> {
    if path.extension().is_some_and(|extension| extension == "json") {
        let role = json_at(path)?.unwrap_or_default();
        let lists = [&role["run_list"], &role["env_run_lists"][environment]];
        let entries = lists.into_iter().filter_map(Json::as_array).flatten();
        return Ok(Piece::new(
            path,
            name,
            entries.filter_map(Json::as_str).map(Need::of).collect(),
            "",
        ));
    }
    let ruby = text_at(path)?.unwrap_or_default();
    let code = ruby.lines().filter(|line| !line.trim_start().starts_with('#'));
    let needs = code.flat_map(|line| ENTRY.find_iter(line)).map(|it| Need::of(it.as_str()));
    Ok(Piece::new(path, name, needs.collect(), &ruby))
}

struct Search {
    /// The folders that may be the top of a Chef repository.
    roots: Vec<PathBuf>,
    environment: String,
    cookbooks: BTreeMap<String, Piece>,
    seen: BTreeSet<Need>,
    sources: BTreeMap<String, PathBuf>,
}

impl Search {
    /// Adds a role or an environment, which may be written in JSON or in Ruby.
    fn add_file(&mut self, folder: &str, name: &str) -> Option<PathBuf> {
        let places = ["json", "rb"].map(|ending| format!("{folder}/{name}.{ending}"));
        let candidates = self
            .roots
            .iter()
            .flat_map(|root| places.iter().map(move |place| (place.clone(), root.join(place))));
        let (place, path) = candidates.into_iter().find(|(_, path)| path.is_file())?;
        self.sources.insert(place, path.clone());
        Some(path)
    }

    fn add(&mut self, need: &Need) -> anyhow::Result<Option<Piece>> {
        match need {
            Need::Cookbook(name) => Ok(self.cookbooks.get(name).cloned().inspect(|cookbook| {
                self.sources.insert(format!("cookbooks/{name}"), cookbook.path.clone());
            })),
            Need::Role(name) => {
                let path = self.add_file("roles", name);
                path.map(|path| role_at(&path, name, &self.environment)).transpose()
            }
        }
    }

    /// Adds all that one entry of the run list leads to.
    fn follow(&mut self, scope: &mut Scope, entry: &Node) {
        let mut due = Vec::from_iter(entry.as_text().map(|text| (Need::of(text), None)));
        while let Some((need, user)) = due.pop() {
            if !self.seen.insert(need.clone()) {
                continue;
            }
            match self.add(&need) {
                Ok(Some(piece)) => {
                    let named = piece.words.iter().filter(|it| self.cookbooks.contains_key(*it));
                    let needs = named.cloned().map(Need::Cookbook).chain(piece.needs);
                    due.extend(needs.map(|need| (need, Some(piece.name.clone()))));
                }
                Ok(None) => scope.error(entry, self.missing(&need, user.as_deref())),
                Err(error) => scope.error(entry, format!("{error:#}")),
            }
        }
    }

    fn missing(&self, need: &Need, user: Option<&str>) -> String {
        let needed = user.map(|user| format!(", which `{user}` needs,")).unwrap_or_default();
        match need {
            Need::Cookbook(name) | Need::Role(name) if name.starts_with(MUS_PREFIX) => format!(
                "`{name}`{needed} is one of Mu's own, and needs a Mu master, which mudeck does not \
                 have; leave it out, or put a cookbook of your own in its place"
            ),
            Need::Cookbook(name) => format!(
                "the cookbook `{name}`{needed} is not in `cookbooks/` beside the basket{}; nothing \
                 is fetched, so put it there, as `berks vendor cookbooks` does",
                suggestion(name, self.cookbooks.keys().map(String::as_str))
            ),
            Need::Role(name) => format!(
                "the role `{name}`{needed} is not beside the basket; write it in \
                 `roles/{name}.json` or `roles/{name}.rb`"
            ),
        }
    }
}

/// What to send to the server, and a digest of each piece of it.
pub fn find(scope: &mut Scope, run_list: &Node) -> (Repository, BTreeMap<String, String>) {
    let roots = scope.folders().iter().flat_map(|folder| [folder.clone(), folder.join("chef")]);
    let mut search = Search {
        roots: roots.filter_map(|root| root.canonicalize().ok()).collect(),
        environment: scope.deploy().environment.to_lowercase(),
        cookbooks: BTreeMap::new(),
        seen: BTreeSet::new(),
        sources: BTreeMap::new(),
    };
    let folders = search.roots.iter().flat_map(|root| COOKBOOK_FOLDERS.map(|it| root.join(it)));
    for folder in folders.filter(|folder| folder.is_dir()) {
        let found = files::read_once(scope, "cookbooks", &folder, cookbooks_in);
        let found = found.map_err(|error| scope.error(run_list, format!("{error:#}")));
        for cookbook in found.unwrap_or_default() {
            search.cookbooks.entry(cookbook.name.clone()).or_insert(cookbook);
        }
    }
    run_list.items().iter().for_each(|entry| search.follow(scope, entry));

    let environment = search.environment.clone();
    let environment = search.add_file("environments", &environment).map(|_| environment);
    let mut data_bags = search.roots.iter().map(|root| root.join("data_bags"));
    let data_bags = data_bags.find(|path| path.is_dir() && files::walk(path).is_ok());
    search.sources.extend(data_bags.map(|path| ("data_bags".to_owned(), path)));
    let digests = search.sources.iter();
    let digests =
        digests.filter_map(|(place, path)| Some((place.clone(), digest(scope, run_list, path)?)));
    let digests = digests.collect();
    (Repository { sources: search.sources, environment }, digests)
}
