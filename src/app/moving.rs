//! Moves a deploy from one store to another.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use mudeck_model::{DeployId, Ledger};
use mudeck_store::{Bundle, LocalStore, Overlap, Vault};
use serde_json::Value as Json;

use crate::Backend;
use crate::queries::check::{compile_input, compile_with_store};
use crate::queries::shared_files;
use crate::status::store_summaries;

/// What a deploy's last basket uses from outside the deploy's folder.
#[derive(Default)]
struct Belongings {
    files: Vec<PathBuf>,
    /// Each as a named vault and an item of it.
    secrets: BTreeSet<(String, String)>,
}

/// The items of named vaults that a part's settings refer to.
fn named_secrets(settings: &Json, found: &mut BTreeSet<(String, String)>) {
    match settings {
        Json::Array(items) => items.iter().for_each(|item| named_secrets(item, found)),
        Json::Object(fields) => {
            let is_named = settings["own_item"].is_null() && settings["credentials"].is_null();
            let names = settings["vault"].as_str().zip(settings["item"].as_str());
            found.extend(names.filter(|_| is_named).map(|(it, item)| (it.into(), item.into())));
            fields.values().for_each(|item| named_secrets(item, found));
        }
        _ => {}
    }
}

async fn belongings(from: &Backend, ledger: &Ledger) -> Result<Belongings> {
    let (stored, approval) = (from.stored(&ledger.deploy.id), &ledger.run.approval);
    // A cleanup may have erased it, and a deploy that was found by its tags has none.
    let Ok(revision) = stored.revision(approval.revision).await else {
        return Ok(Belongings::default());
    };
    let (_, mut input) = compile_input(from, &revision, approval.choices.clone()).await;
    (input.deploy, input.ledger) = (ledger.deploy.clone(), ledger.clone().into());
    let mut parts = compile_with_store(from, &revision, &mut input).await?.parts;
    // Without its files the basket may not compile, and the last order still says what it used.
    parts.extend(stored.order(ledger.run.run).await.map(|it| it.parts).unwrap_or_default());
    let mut secrets = BTreeSet::new();
    parts.iter().for_each(|part| named_secrets(&part.want, &mut secrets));
    Ok(Belongings { files: input.paths_read(), secrets })
}

/// Returns a line about each secret. One that the team has already is left as it is.
async fn copy_secrets(
    from: &Backend,
    to: &Backend,
    secrets: &BTreeSet<(String, String)>,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for (name, item) in secrets {
        let [own, teams] = [from, to].map(|it| Vault::named(&it.access.store, name));
        let (own, teams) = (own?, teams?);
        let Some(content) = own.read_bytes(item).await? else { continue };
        match teams.read_bytes(item).await? {
            None => {
                teams.write_bytes(item, content).await?;
                notes.push(format!("The secret `{item}` of the vault @{name} was copied with it."));
            }
            Some(theirs) if theirs != content => notes.push(format!(
                "warning: the store has another `{item}` in the vault @{name}, and the next groom \
                 will use that one"
            )),
            Some(_) => {}
        }
    }
    Ok(notes)
}

/// Moves a deploy from the home folder to a remote store, and returns what the operator should
/// know. It can be killed at any point and repeated: at most one of the two can ever write.
pub async fn push(from: &Backend, to: &Backend, id: &DeployId) -> Result<Vec<String>> {
    let (local, location) = (from.stored(id), to.access.store.location());
    let _lease = from.lease(id).await?;
    if let Some(store) = local.exported_to().await? {
        if store != location {
            local.require_not_exported().await?;
        }
        // A push that is repeated must not bring back what has left the store since.
        to.stored(id).require_not_exported().await?;
    }
    let ledger = local.ledger().await?;
    let mut bundle = LocalStore { home: from.access.home.clone() }.bundle(id)?;
    if from.access.store.known_owner().as_ref() == Some(&ledger.deploy.owner) {
        bundle.give_up_ownership(&ledger.deploy.owner);
    }
    if to.stored(id).overlap(&bundle).await? == Overlap::Has {
        return local.mark_exported(&location).await.map(|()| Vec::new());
    }
    let belongings = belongings(from, &ledger).await?;
    // The local copy is given up only once the store has shown that it takes this caller's writes.
    let mut lease = to.lease(id).await?;
    to.stored(id).prove_cipher().await?;
    let overlap = to.stored(id).overlap(&bundle).await?;
    local.mark_exported(&location).await?;
    let notes = copy_secrets(from, to, &belongings.secrets).await?;
    if overlap == Overlap::Lacks {
        shared_files::share(to, id, ledger.run.approval.revision, &belongings.files).await?;
        to.stored(id).receive(&mut *lease, bundle).await?;
    }
    store_summaries(to, id).await?;
    lease.release().await;
    Ok(notes)
}

/// Puts an exported deploy into a remote store.
pub async fn import(to: &Backend, bundle: Bundle) -> Result<()> {
    let stored = to.stored(&bundle.id);
    let mut lease = to.lease(&stored.id).await?;
    if stored.overlap(&bundle).await? == Overlap::Has {
        bail!("{} has {} already", to.access.store.location(), stored.id);
    }
    stored.receive(&mut *lease, bundle).await?;
    store_summaries(to, &stored.id).await?;
    lease.release().await;
    Ok(())
}
