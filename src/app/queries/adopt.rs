//! Reads what exists, and writes it down as a basket.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use mudeck_engine::Context;
use mudeck_model::failure::usage;
use mudeck_provider::adoption::{
    self, Content, Inventory, Object, Purpose, Search, Written, adoptable,
};
use regex::Regex;
use serde_json::Value as Json;

use super::range::Range;
use crate::Backend;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub range: Range,
    pub pattern: Option<Regex>,
    /// A key, and any value that it must have.
    pub tags: Vec<(String, Option<String>)>,
    pub with_rows: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Style {
    pub appname: String,
    pub scrubs: bool,
    pub protects: bool,
}

/// The chosen types, and those that they are described with.
pub async fn scan(
    backend: &Backend,
    selection: &Selection,
    progress: &(dyn Fn(String) + Sync),
) -> Result<Inventory> {
    let (chosen, session) = (selection.range.chosen_types(backend.catalogue)?, backend.session());
    let is_needed = |singular| {
        chosen
            .iter()
            .any(|each| each.singular == singular || each.adopter.needs().contains(&singular))
    };
    let types = backend.catalogue.types().filter(|each| is_needed(each.singular)).collect();
    let purpose = Purpose::Adoption { with_rows: selection.with_rows };
    Ok(adoption::scan(&Search {
        catalogue: backend.catalogue,
        sites: selection.range.sites(backend, &session).await?,
        session,
        types,
        purpose,
        is_known: &|_| false,
        progress,
    })
    .await)
}

/// The indexes of what is selected, and a warning for each such thing that cannot be adopted.
pub fn select(inventory: &Inventory, selection: &Selection) -> Result<(Vec<usize>, Vec<String>)> {
    let types = selection.range.chosen_types(inventory.catalogue)?;
    let has_tag = |object: &Object, (key, value): &(String, Option<String>)| {
        object.seen.tags.get(key).is_some_and(|own| value.as_ref().is_none_or(|value| value == own))
    };
    let is_selected = |object: &&Object| {
        types.iter().any(|each| std::ptr::eq(*each, object.of_type))
            && selection.pattern.as_ref().is_none_or(|pattern| pattern.is_match(object.label()))
            && selection.tags.iter().all(|tag| has_tag(object, tag))
    };
    let (mut chosen, mut warnings) = (Vec::new(), Vec::new());
    for object in adoptable(inventory).filter(is_selected) {
        match object.extra["obstacle"].as_str() {
            Some(obstacle) => warnings.push(format!(
                "the {} {} is left out: {obstacle}",
                object.kind.noun,
                object.label()
            )),
            None => chosen.push(object.index),
        }
    }
    Ok((chosen, warnings))
}

pub fn write(
    inventory: &Inventory,
    chosen: &[usize],
    style: &Style,
    profile: Option<&str>,
) -> Written {
    let top = [
        ("credentials", Json::from(profile)),
        ("scrub_mu_isms", style.scrubs.then_some(true).into()),
    ];
    let top: Vec<_> = top.into_iter().filter(|(_, value)| !value.is_null()).collect();
    adoption::write(inventory, chosen, &style.appname, &top, style.protects)
}

/// A basket with the files that it names.
#[derive(Clone)]
pub struct Draft {
    pub written: Written,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What cannot be downloaded is left out, with a note.
pub async fn draft(
    backend: &Backend,
    inventory: &Inventory,
    mut chosen: Vec<usize>,
    style: &Style,
) -> Draft {
    let (session, profile, mut downloads, mut notes) =
        (backend.session(), backend.access.profile.as_deref(), BTreeMap::new(), Vec::new());
    for content in write(inventory, &chosen, style, profile).files.into_values() {
        let Content::Download(index) = content else { continue };
        let object = &inventory.objects[index];
        match object.of_type.adopter.download(&Context::query(&session, &object.site), object).await
        {
            Ok(bytes) => drop(downloads.insert(index, bytes)),
            Err(fault) => {
                notes.push(format!(
                    "the {} {} is left out, since its code cannot be downloaded: {fault}",
                    object.kind.noun,
                    object.label()
                ));
                chosen.retain(|other| *other != index);
            }
        }
    }
    let mut written = write(inventory, &chosen, style, profile);
    written.notes.extend(notes);
    let bytes = |(path, content): (&String, &Content)| match content {
        Content::Text(text) => (path.clone(), text.clone().into_bytes()),
        Content::Download(index) => (path.clone(), downloads.remove(index).unwrap_or_default()),
    };
    Draft { files: written.files.iter().map(bytes).collect(), written }
}

/// They may hold variables, user data or rows, and so are private.
fn save_file(path: &Path, content: &[u8], may_overwrite: bool) -> Result<()> {
    if !may_overwrite && std::fs::read(path).is_ok_and(|there| there != content) {
        return Err(usage(format!(
            "{} exists, and differs; move it, or choose another --output or --appname",
            path.display()
        )));
    }
    let save = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(path)?
            .write_all(content)
    };
    save().with_context(|| format!("cannot write {}", path.display()))
}

impl Draft {
    /// Writes the basket, if it has a path, and its files beside it.
    pub fn save(&self, folder: &Path, basket: Option<&PathBuf>, may_overwrite: bool) -> Result<()> {
        basket
            .map_or(Ok(()), |path| save_file(path, self.written.text.as_bytes(), may_overwrite))?;
        self.files
            .iter()
            .try_for_each(|(path, content)| save_file(&folder.join(path), content, may_overwrite))
    }
}

pub fn parse_appname(text: &str) -> Result<String, String> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    (is_plain && text.len() <= 32)
        .then(|| text.to_owned())
        .ok_or_else(|| "an appname is at most 32 letters, digits, `_` and `-`".into())
}
