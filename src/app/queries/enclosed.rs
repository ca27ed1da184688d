//! The files that a saved plan takes with it: code, uploads, roles and cookbooks.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use mudeck_model::failure::usage;
use mudeck_model::{Order, Part};
use mudeck_provider::compile::files;
use mudeck_store::{DeployFolder, PLAN_FILES};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// A saved plan is held in memory whole.
pub(super) const MOST_BYTES: u64 = 256 << 20;
/// It stands for `..` in the path of a copy.
pub(super) const PARENT: &str = "__parent";

#[derive(Serialize, Deserialize)]
pub struct Enclosed {
    /// Where it was when the plan was made.
    pub(super) path: PathBuf,
    is_executable: bool,
    base64: String,
}

impl Enclosed {
    /// `copy` is within the deploy's folder.
    pub(super) fn write(&self, folder: &DeployFolder, copy: &Path) -> Result<()> {
        folder.write(copy, &BASE64_STANDARD.decode(&self.base64)?)?;
        if self.is_executable {
            let mode = copy.metadata()?.permissions().mode();
            std::fs::set_permissions(copy, PermissionsExt::from_mode(mode | 0o100))?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Enclosed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(out)
    }
}

fn each_path(value: &mut Json, visit: &mut impl FnMut(&mut String)) {
    match value {
        Json::String(text) if text.starts_with('/') && text.len() > 1 => visit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| each_path(item, visit)),
        Json::Object(fields) => fields.values_mut().for_each(|item| each_path(item, visit)),
        _ => {}
    }
}

fn parts_that_write(order: &mut Order) -> impl Iterator<Item = &mut Part> {
    let steps = order.approval.plan.steps.iter().filter(|step| step.action.writes());
    let rows: BTreeSet<_> = steps.map(|step| &step.row).collect();
    order.parts.iter_mut().filter(move |part| rows.contains(&part.address))
}

/// What a part's setting leads to among the files and folders that the basket read.
fn read_at<'a>(setting: &'a str, read: &'a [PathBuf]) -> impl Iterator<Item = PathBuf> + 'a {
    let setting = Path::new(setting);
    read.iter().filter_map(move |root| match () {
        () if setting.starts_with(root) => Some(setting.to_owned()),
        // Roles are found by the folder that they are in.
        () if root.parent() == Some(setting) && setting.ends_with("roles") => Some(root.clone()),
        () => None,
    })
}

/// The files that the plan's steps will read. `read` has all that the basket names.
pub(super) fn gather(order: &mut Order, read: &[PathBuf]) -> Result<Vec<Enclosed>> {
    let mut roots = BTreeSet::new();
    for part in parts_that_write(order) {
        each_path(&mut part.want, &mut |setting| roots.extend(read_at(setting, read)));
    }
    read_roots(roots)?.ok_or_else(|| {
        usage(format!(
            "a saved plan takes {} MiB of code and uploads, and this one has more; apply the \
             basket itself",
            MOST_BYTES >> 20
        ))
    })
}

/// Every file that the basket names. None if they pass the limit.
pub(super) fn read_all(read: &[PathBuf]) -> Result<Option<Vec<Enclosed>>> {
    // The compiler also looks in places that turn out to have nothing.
    read_roots(read.iter().filter(|root| files::walk(root).is_ok()).cloned().collect())
}

fn read_roots(roots: BTreeSet<PathBuf>) -> Result<Option<Vec<Enclosed>>> {
    let (mut paths, mut size) = (BTreeSet::new(), 0);
    for root in roots {
        paths.extend(files::walk(&root)?.into_iter().map(|(_, path)| path));
    }
    for path in &paths {
        size += files::size(path)?;
    }
    let read = |path: PathBuf| {
        let is_executable = path.metadata()?.permissions().mode() & 0o111 != 0;
        let base64 = BASE64_STANDARD.encode(files::content(&path)?);
        Ok(Enclosed { path, is_executable, base64 })
    };
    (size <= MOST_BYTES).then(|| paths.into_iter().map(read).collect()).transpose()
}

/// Where `unpack` puts a file.
pub(super) fn copy_of(original: &Path, folder: &DeployFolder) -> PathBuf {
    let plain = |component| match component {
        Component::Normal(name) => Some(name),
        Component::ParentDir => Some(PARENT.as_ref()),
        _ => None,
    };
    folder.path(PLAN_FILES).join(original.components().filter_map(plain).collect::<PathBuf>())
}

/// Has the order read a copy of each file that the basket names.
pub(super) fn redirect(order: &mut Order, read: &[PathBuf], copy_of: impl Fn(&Path) -> PathBuf) {
    for part in parts_that_write(order) {
        each_path(&mut part.want, &mut |setting| {
            if read_at(setting, read).next().is_some() {
                *setting = copy_of(Path::new(setting)).display().to_string();
            }
        });
    }
}

/// Replaces the files of any earlier plan. The caller has the deploy's lease.
pub fn unpack(enclosed: &[Enclosed], folder: &DeployFolder) -> Result<()> {
    let write = || {
        if folder.path(PLAN_FILES).exists() {
            std::fs::remove_dir_all(folder.path(PLAN_FILES))?;
        }
        enclosed.iter().try_for_each(|file| file.write(folder, &copy_of(&file.path, folder)))
    };
    write().with_context(|| format!("cannot write into {}", folder.path(PLAN_FILES).display()))
}
