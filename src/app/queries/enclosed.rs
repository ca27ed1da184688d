//! The files that a saved plan takes with it: code, uploads, roles and cookbooks.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use mudeck_model::failure::usage;
use mudeck_model::{Order, Part};
use mudeck_provider::compile::files;
use mudeck_store::DeployFolder;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// A saved plan is held in memory whole.
const MOST_BYTES: u64 = 256 << 20;
/// Within the deploy's folder.
const FOLDER: &str = "plan-files";

#[derive(Serialize, Deserialize)]
pub struct Enclosed {
    /// Where it was when the plan was made.
    path: PathBuf,
    is_executable: bool,
    base64: String,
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
    let (mut enclosed, mut size) = (Vec::new(), 0);
    for root in roots {
        for (_, path) in files::walk(&root)? {
            size += files::size(&path)?;
            if size > MOST_BYTES {
                return Err(usage(format!(
                    "a saved plan takes {} MiB of code and uploads, and this one has more; apply \
                     the basket itself",
                    MOST_BYTES >> 20
                )));
            }
            let is_executable = path.metadata()?.permissions().mode() & 0o111 != 0;
            let base64 = BASE64_STANDARD.encode(files::content(&path)?);
            enclosed.push(Enclosed { path, is_executable, base64 });
        }
    }
    Ok(enclosed)
}

fn copy_of(original: &Path, folder: &DeployFolder) -> PathBuf {
    let plain = |component| match component {
        Component::Normal(name) => Some(name),
        Component::ParentDir => Some("__parent".as_ref()),
        _ => None,
    };
    folder.path(FOLDER).join(original.components().filter_map(plain).collect::<PathBuf>())
}

/// Has the order read the copies that `unpack` will make.
pub(super) fn redirect(order: &mut Order, read: &[PathBuf], folder: &DeployFolder) {
    for part in parts_that_write(order) {
        each_path(&mut part.want, &mut |setting| {
            if read_at(setting, read).next().is_some() {
                *setting = copy_of(Path::new(setting), folder).display().to_string();
            }
        });
    }
}

/// Replaces the files of any earlier plan. The caller has the deploy's lease.
pub fn unpack(enclosed: &[Enclosed], folder: &DeployFolder) -> Result<()> {
    let write = || {
        if folder.path(FOLDER).exists() {
            std::fs::remove_dir_all(folder.path(FOLDER))?;
        }
        for Enclosed { path, is_executable, base64 } in enclosed {
            let copy = copy_of(path, folder);
            folder.write(&copy, &BASE64_STANDARD.decode(base64)?)?;
            if *is_executable {
                let mode = copy.metadata()?.permissions().mode();
                std::fs::set_permissions(&copy, PermissionsExt::from_mode(mode | 0o100))?;
            }
        }
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write into {}", folder.path(FOLDER).display()))
}
