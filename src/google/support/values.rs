//! Reading Google's JSON, which leaves out whatever is empty, false or zero.

use serde_json::{Map, Value as Json};

/// Each takes a field's name, or a path such as `a/b/0`.
pub trait Fields {
    fn at(&self, path: &str) -> &Json;

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn flag(&self, path: &str) -> bool {
        *self.at(path) == true
    }

    /// Large numbers are written as text.
    fn number(&self, path: &str) -> i64 {
        self.at(path).as_i64().or(self.text(path).parse().ok()).unwrap_or_default()
    }

    fn items(&self, path: &str) -> &[Json] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// In order, each once.
    fn texts(&self, path: &str) -> Vec<&str> {
        sorted(self.items(path).iter().filter_map(Json::as_str))
    }

    fn map(&self, path: &str) -> Map<String, Json> {
        self.at(path).as_object().cloned().unwrap_or_default()
    }
}

impl Fields for Json {
    fn at(&self, path: &str) -> &Json {
        self.pointer(&format!("/{path}")).unwrap_or(&Json::Null)
    }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A link from `projects/` on, which every API takes and which no host or version changes.
pub fn relative(link: &str) -> &str {
    link.find("projects/").map_or(link, |start| &link[start..])
}

pub fn last_word(link: &str) -> &str {
    link.rsplit('/').next().unwrap_or(link)
}

/// A request's body without its nulls, empty texts and empty lists, which mean "not given" in a want.
pub fn given(value: Json) -> Json {
    let is_blank = |value: &Json| {
        value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
    };
    match value {
        Json::Object(map) => map
            .into_iter()
            .filter(|(_, item)| !is_blank(item))
            .map(|(key, item)| (key, given(item)))
            .collect(),
        Json::Array(items) => items.into_iter().map(given).collect(),
        other => other,
    }
}

/// The region of a zone, or a region itself.
pub fn region_of(location: &str) -> &str {
    location
        .rsplit_once('-')
        .filter(|(_, letter)| letter.len() == 1)
        .map_or(location, |(region, _)| region)
}
