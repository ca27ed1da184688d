//! Joins the answers of several levels, as Hiera does with Ruby's `deep_merge`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::Value as Json;

/// `merge_behavior`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    /// Only the top keys are merged, and the earlier level wins.
    #[default]
    Native,
    /// All is merged, and the later level wins.
    Deep,
    /// All is merged, and the earlier level wins.
    Deeper,
}

/// `deep_merge_options`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    knockout_prefix: Option<String>,
    merge_hash_arrays: bool,
    overwrite_arrays: bool,
    sort_merged_arrays: bool,
    /// Where two values cannot be merged, the later level's stays.
    preserve_unmergeables: Option<bool>,
    #[serde(rename = "merge_debug")]
    _debugs: bool,
}

/// Every answer's items in one list, without repeats or nulls.
pub fn arrays(answers: Vec<Json>) -> Json {
    fn flatten_into(all: &mut IndexSet<Json>, answer: Json) {
        match answer {
            Json::Null => {}
            Json::Array(items) => items.into_iter().for_each(|item| flatten_into(all, item)),
            _ => _ = all.insert(answer),
        }
    }
    let mut all = IndexSet::new();
    flatten_into(&mut all, answers.into());
    all.into_iter().collect()
}

/// The answers are hashes, the earliest first.
pub fn hashes(answers: Vec<Json>, behavior: Behavior, options: &Json) -> Result<Json> {
    if behavior == Behavior::Native {
        return Ok(answers
            .iter()
            .rev()
            .filter_map(Json::as_object)
            .flat_map(Clone::clone)
            .collect());
    }
    let Ok(options) = Option::<Options>::deserialize(options) else {
        bail!(
            "`deep_merge_options` may have the text knockout_prefix, and the booleans \
             merge_hash_arrays, overwrite_arrays, sort_merged_arrays and preserve_unmergeables"
        )
    };
    let mut options = options.unwrap_or_default();
    options.preserve_unmergeables.get_or_insert(behavior == Behavior::Deep);
    if options.knockout_prefix.as_ref().is_some_and(|it| it.is_empty() || options.preserves()) {
        bail!("`knockout_prefix` needs `merge_behavior: deeper`, and cannot be empty");
    }
    let mut answers = answers.into_iter();
    let first = answers.next().unwrap_or_default();
    answers.try_fold(first, |earlier, later| options.merge(earlier, later))
}

fn is_unset(value: &Json) -> bool {
    matches!(value, Json::Null | Json::Bool(false))
}

impl Options {
    fn preserves(&self) -> bool {
        self.preserve_unmergeables == Some(true)
    }

    /// The text that an item removes from a later level.
    fn knocked_out<'a>(&self, item: &'a Json) -> Option<&'a str> {
        item.as_str()?.strip_prefix(self.knockout_prefix.as_deref()?)
    }

    fn merge(&self, earlier: Json, later: Json) -> Result<Json> {
        Ok(match (earlier, later) {
            (Json::Null, later) => later,
            (earlier, later) if is_unset(&later) && !self.preserves() => earlier,
            (Json::Object(earlier), Json::Object(mut all)) => {
                for (key, value) in earlier {
                    // What has no counterpart is merged with itself, and so loses its repeats.
                    let other = all.remove(&key).filter(|other| !is_unset(other));
                    let other = other.unwrap_or_else(|| value.clone());
                    all.insert(key, self.merge(value, other)?);
                }
                all.into()
            }
            (Json::Object(earlier), later) if earlier.is_empty() => later,
            (earlier @ Json::Array(_), _) if self.overwrite_arrays => earlier,
            (Json::Array(earlier), Json::Array(later)) => self.merge_lists(earlier, later)?,
            (_, later) if self.preserves() => later,
            (Json::Array(items), _) => {
                items.into_iter().filter(|item| self.knocked_out(item).is_none()).collect()
            }
            (earlier, _) if self.knocked_out(&earlier).is_some() => "".into(),
            (earlier, _) => earlier,
        })
    }

    fn merge_lists(&self, mut earlier: Vec<Json>, mut later: Vec<Json>) -> Result<Json> {
        let removed: BTreeSet<_> = earlier.iter().filter_map(|it| self.knocked_out(it)).collect();
        let is_removed = |item: &Json| {
            let mut names = item.as_str().into_iter().chain(self.knocked_out(item));
            names.any(|name| removed.contains(name))
        };
        // The prefix alone removes everything.
        later.retain(|item| !removed.contains("") && !is_removed(item));
        earlier.retain(|item| self.knocked_out(item).is_none());
        let mut all = Vec::new();
        if self.merge_hash_arrays && earlier.iter().chain(&later).all(Json::is_object) {
            let mut earlier = earlier.into_iter();
            for item in later {
                all.push(self.merge(earlier.next().unwrap_or_default(), item)?);
            }
            all.extend(earlier);
        } else {
            all.extend(later.into_iter().chain(earlier).collect::<IndexSet<_>>());
        }
        if self.sort_merged_arrays {
            sort(&mut all)?;
        }
        Ok(all.into())
    }
}

fn sort(items: &mut [Json]) -> Result<()> {
    let number = |item: &Json| item.as_f64().unwrap_or_default();
    if items.iter().all(Json::is_string) {
        items.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
    } else if items.iter().all(Json::is_number) {
        items.sort_by(|one, other| number(one).total_cmp(&number(other)));
    } else if items.len() > 1 {
        bail!("`sort_merged_arrays` needs each list to hold only text, or only numbers");
    }
    Ok(())
}
