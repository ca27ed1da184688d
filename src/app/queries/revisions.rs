//! A deploy's stored baskets, as they may be shown.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_model::DeployId;
use mudeck_model::failure::usage;
use mudeck_store::Revision;
use serde::Serialize;

use super::secrets::secrets_of;
use crate::Backend;
use crate::report::diff::unified_diff;
use crate::report::mask::Mask;

/// The fields of `show --json`.
#[derive(Serialize)]
pub struct Shown {
    pub revision: u32,
    /// The name of the basket among `files`.
    pub basket: String,
    pub files: BTreeMap<String, String>,
    pub parameters: BTreeMap<String, String>,
}

pub struct Revisions<'a> {
    pub backend: &'a Backend,
    pub id: DeployId,
    /// The operator has asked to see secrets.
    pub reveals: bool,
}

impl Revisions<'_> {
    /// None is the latest.
    async fn read(&self, number: Option<u32>) -> Result<(u32, Revision)> {
        let (stored, id) = (self.backend.stored(&self.id), &self.id);
        let latest = stored.ledger().await?.run.approval.revision;
        match number.unwrap_or(latest) {
            _ if latest == 0 => {
                Err(usage(format!("{id} is known only by its tags, and has no basket")))
            }
            number if (1..=latest).contains(&number) => {
                Ok((number, stored.revision(number).await?))
            }
            _ => Err(usage(format!("{id} has revisions 1 to {latest}"))),
        }
    }

    /// What has since become a secret is hidden in an earlier revision too.
    async fn mask(&self, shown: &[&Revision]) -> Mask {
        if self.reveals {
            return Mask::NOTHING;
        }
        let latest = self.read(None).await.ok().map(|(_, revision)| revision);
        let mut secrets = BTreeSet::new();
        for revision in shown.iter().copied().chain(latest.iter().filter(|it| !shown.contains(it)))
        {
            secrets.extend(secrets_of(self.backend, revision).await);
        }
        Mask::new(&secrets)
    }

    pub async fn show(&self, number: Option<u32>) -> Result<Shown> {
        let (number, revision) = self.read(number).await?;
        let mask = self.mask(&[&revision]).await;
        let Revision { files, inputs, .. } = revision;
        let parameter =
            |(name, value): (String, String)| (name.clone(), mask.value_of(&name, &value));
        Ok(Shown {
            revision: number,
            basket: files.main,
            files: files.texts.into_iter().map(|(name, text)| (name, mask.apply(&text))).collect(),
            parameters: inputs.parameters.into_iter().map(parameter).collect(),
        })
    }

    /// The lines of a unified diff, from one revision to another.
    pub async fn diff(&self, from: u32, to: Option<u32>) -> Result<Vec<String>> {
        let ((from, old), (to, new)) = (self.read(Some(from)).await?, self.read(to).await?);
        let mask = self.mask(&[&old, &new]).await;
        let (old, new) = (sections(&old), sections(&new));
        let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let mut lines = Vec::new();
        for name in names {
            let [before, after] =
                [&old, &new].map(|side| side.get(name).map_or("", String::as_str));
            if before != after {
                lines.extend([
                    format!("--- {name} (revision {from})"),
                    format!("+++ {name} (revision {to})"),
                ]);
                lines.extend(unified_diff(before, after, &mask));
            }
        }
        Ok(lines)
    }
}

/// The basket is compared with the basket, whatever its file was called each time.
fn sections(revision: &Revision) -> BTreeMap<String, String> {
    let Revision { files, inputs, .. } = revision;
    let named =
        |name: &String| if *name == files.main { "the basket".to_owned() } else { name.clone() };
    let texts = files.texts.iter().map(|(name, text)| (named(name), text.to_string()));
    let parameters = inputs.parameters.iter().map(|(name, value)| format!("{name}={value}\n"));
    texts.chain([("the parameters".to_owned(), parameters.collect())]).collect()
}
