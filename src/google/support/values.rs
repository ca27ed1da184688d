//! Reading and writing Google's JSON, which leaves out whatever is empty, false or zero.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

/// Each takes a field's name, or a path such as `a/b/0`.
pub trait Fields {
    /// Null if it is absent.
    fn at(&self, path: &str) -> &Json;

    /// Empty if it is absent.
    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// The same as `text`, owned.
    fn string(&self, path: &str) -> String {
        self.text(path).to_owned()
    }

    /// None if it is absent.
    fn optional(&self, path: &str) -> Option<String> {
        self.at(path).as_str().map(str::to_owned)
    }

    /// A link, as `relative` gives it.
    fn link(&self, path: &str) -> String {
        relative(self.text(path)).to_owned()
    }

    /// False if it is absent.
    fn flag(&self, path: &str) -> bool {
        *self.at(path) == true
    }

    /// Large numbers are written as text.
    fn number(&self, path: &str) -> i64 {
        self.at(path).as_i64().or(self.text(path).parse().ok()).unwrap_or_default()
    }

    /// The items of a list, which is empty if it is absent.
    fn items(&self, path: &str) -> &[Json] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// The texts in a list, sorted, each once.
    fn texts(&self, path: &str) -> Vec<&str> {
        sorted(self.items(path).iter().filter_map(Json::as_str))
    }

    /// The same as `texts`, owned.
    fn strings(&self, path: &str) -> Vec<String> {
        self.texts(path).into_iter().map(str::to_owned).collect()
    }

    /// The entries of a map, which is empty if it is absent.
    fn map(&self, path: &str) -> Map<String, Json> {
        self.at(path).as_object().cloned().unwrap_or_default()
    }
}

impl Fields for Json {
    fn at(&self, path: &str) -> &Json {
        self.pointer(&format!("/{path}")).unwrap_or(&Json::Null)
    }
}

/// The items in order, each once.
pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A link from `projects/` on, which every API takes and which no host or version changes.
pub fn relative(link: &str) -> &str {
    link.find("projects/").map_or(link, |start| &link[start..])
}

/// What follows the last slash.
pub fn last_segment(link: &str) -> &str {
    link.rsplit('/').next().unwrap_or(link)
}

/// A request's body without its nulls, empty texts and empty lists, which mean "not given" in a
/// want.
pub fn without_blanks(value: Json) -> Json {
    let is_blank = |value: &Json| {
        value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
    };
    match value {
        Json::Object(map) => map
            .into_iter()
            .filter(|(_, item)| !is_blank(item))
            .map(|(key, item)| (key, without_blanks(item)))
            .collect(),
        Json::Array(items) => items.into_iter().map(without_blanks).collect(),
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

/// Whether an optional setting needs an update. One that is not wanted is left to Google.
pub fn differs<T: PartialEq>(want: &Option<T>, have: &Option<T>) -> bool {
    want.is_some() && want != have
}

/// For `skip_serializing_if`.
pub fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// For `deserialize_with`. A record that was rebuilt from tags has null for a setting that Google
/// does not hold, and an adoption pins empty text in place of one that refers to an absent part.
pub fn blank_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    let stored = Json::deserialize(deserializer)?;
    if stored.is_null() || stored == "" {
        return Ok(T::default());
    }
    T::deserialize(stored).map_err(D::Error::custom)
}
