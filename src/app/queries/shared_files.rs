//! The code, uploads, roles and cookbooks that a basket names. A remote store keeps a copy with
//! each revision, so that any machine can resume its run or groom to it again.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use mudeck_basket::SavedFiles;
use mudeck_model::clock::blocking;
use mudeck_model::text::fingerprint;
use mudeck_model::{DeployId, Order};
use mudeck_store::PLAN_FILES;
use serde::{Deserialize, Serialize};

use super::enclosed::{self, Enclosed, PARENT};
use crate::Backend;

/// Within the deploy's folder. It has a folder for each set of files, named by its digest.
const FOLDER: &str = "keys/shared-files";

#[derive(Serialize, Deserialize)]
struct Index {
    digest: String,
    /// The files and folders, as the revision's order names them.
    read: Vec<PathBuf>,
}

fn index_name(revision: u32) -> String {
    format!("files/{revision}.json")
}

/// The path that a file had where it was first read, even if this is the path of a copy. So a set
/// of files keeps its digest from machine to machine.
fn original(path: &Path) -> PathBuf {
    let mut original = PathBuf::from("/");
    for component in path.components() {
        match component {
            Component::Normal(name) if name != PARENT => original.push(name),
            Component::Normal(_) | Component::ParentDir => _ = original.pop(),
            _ => {}
        }
        let is_of_a_set = original.parent().is_some_and(|folder| folder.ends_with(FOLDER));
        if is_of_a_set || original.ends_with(PLAN_FILES) {
            original = PathBuf::from("/");
        }
    }
    original
}

fn within(folder: &Path, path: &Path) -> PathBuf {
    folder.join(original(path).components().skip(1).collect::<PathBuf>())
}

/// Stores the files for a revision. The caller has the deploy's lease.
pub(crate) async fn share(
    backend: &Backend,
    id: &DeployId,
    revision: u32,
    read: &[PathBuf],
) -> Result<()> {
    let stored = backend.stored(id);
    if stored.store.remote().is_none() || read.is_empty() {
        return Ok(());
    }
    let Some(mut files) = blocking(|| enclosed::read_all(read))? else {
        (backend.access.notify)(&format!(
            "warning: the basket's files pass {} MiB, so the store keeps no copy; another machine \
             needs them at the same paths to resume this run",
            enclosed::MOST_BYTES >> 20
        ));
        return Ok(());
    };
    files.iter_mut().for_each(|file| file.path = original(&file.path));
    files.sort_by(|one, other| one.path.cmp(&other.path));
    let content = serde_json::to_vec(&files)?;
    let (digest, vault) = (fingerprint(&content), stored.private_files());
    if !vault.items().await?.contains(&digest) {
        vault.write_bytes(&digest, content).await?;
    }
    stored.put_json(&index_name(revision), &Index { digest, read: read.to_vec() }).await
}

/// Puts a revision's files on this machine. Returns their folder, and what they stand for.
async fn fetch(
    backend: &Backend,
    id: &DeployId,
    revision: u32,
) -> Result<Option<(PathBuf, Vec<PathBuf>)>> {
    let (stored, folder) = (backend.stored(id), backend.access.home.deploy(id));
    if stored.store.remote().is_none() {
        return Ok(None);
    }
    let Some(Index { digest, read }) = stored.get_json(&index_name(revision)).await? else {
        return Ok(None);
    };
    let (vault, set) = (stored.private_files(), folder.path(FOLDER).join(&digest));
    // A cleanup erases the files, and leaves the index.
    if !vault.items().await?.contains(&digest) {
        return Ok(None);
    }
    let is_whole = set.with_extension("whole");
    if !is_whole.exists() {
        let content = vault.read_bytes(&digest).await?.context("the basket's files have gone")?;
        let files: Vec<Enclosed> = serde_json::from_slice(&content)?;
        blocking(|| files.iter().try_for_each(|it| it.write(&folder, &within(&set, &it.path))))?;
        folder.write(&is_whole, b"")?;
    }
    Ok(Some((set, read)))
}

/// Has a stored basket read the files that it was approved with.
pub(super) async fn use_for_basket(
    backend: &Backend,
    id: &DeployId,
    revision: u32,
    basket: &mut SavedFiles,
) -> Result<()> {
    if let Some((set, _)) = fetch(backend, id, revision).await? {
        for folder in &mut basket.folders {
            *folder = within(&set, folder);
            // A path such as `../code` leads nowhere from a folder that is missing.
            backend.access.home.deploy(id).make_folder(folder)?;
        }
    }
    Ok(())
}

/// The same for an order that is being resumed.
pub(crate) async fn use_for_order(backend: &Backend, order: &mut Order) -> Result<()> {
    if !order.parts.is_empty()
        && let Some((set, read)) = fetch(backend, &order.deploy.id, order.approval.revision).await?
    {
        enclosed::redirect(order, &read, |path| within(&set, path));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_a_copy_has_the_path_of_the_original() {
        for path in [
            "/work/site/../code/main.py",
            "/home/stores/1/SHOP/keys/shared-files/ab12/work/code/main.py",
            "/home/stores/1/SHOP/plan-files/work/site/__parent/code/main.py",
            "/../work/code/main.py",
        ] {
            assert_eq!(original(Path::new(path)), Path::new("/work/code/main.py"));
        }
    }
}
