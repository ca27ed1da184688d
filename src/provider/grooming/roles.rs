//! Where the Ansible roles of a `run_list` are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mudeck_basket::Node;
use mudeck_model::text::fingerprint;

use super::MUS_PREFIX;
use crate::compile::{Scope, files};

#[derive(Default)]
pub struct Roles {
    pub folders: Vec<PathBuf>,
    pub digests: BTreeMap<String, String>,
    pub to_fetch: Vec<String>,
}

pub fn find(scope: &mut Scope, run_list: &Node) -> Roles {
    let beside = ["roles", "ansible/roles"]
        .into_iter()
        .flat_map(|name| scope.folders().iter().map(move |folder| folder.join(name)));
    let own = std::env::home_dir().map(|home| home.join(".ansible/roles"));
    let shared = ["/etc/ansible/roles", "/usr/share/ansible/roles"].map(PathBuf::from);
    let folders = beside.chain(scope.settings().ansible_roles.clone()).chain(own).chain(shared);
    let mut roles = Roles {
        folders: folders.filter_map(|folder| folder.canonicalize().ok()).collect(),
        ..Roles::default()
    };
    for (node, name) in run_list.items().iter().filter_map(|node| Some((node, node.as_text()?))) {
        let path = roles.folders.iter().map(|folder| folder.join(name)).find(|path| path.is_dir());
        match (path, name.matches('.').count()) {
            (Some(path), _) => {
                roles.digests.extend(digest(scope, node, &path).map(|it| (name.to_owned(), it)));
            }
            (None, 1) if scope.spec.flag("groomer_autofetch") => roles.to_fetch.push(name.into()),
            // A collection's, which only Ansible can find.
            (None, 2) => {}
            (None, _) => scope.error(node, missing(name)),
        }
    }
    roles
}

fn missing(name: &str) -> String {
    let remedy = match name.starts_with(MUS_PREFIX) {
        true => "mudeck does not come with Mu's own roles, so copy it there".to_owned(),
        false => format!("a Chef recipe is written `recipe[{name}]`"),
    };
    format!(
        "there is no role `{name}` in `roles/` beside the basket, nor in the setting \
         `ansible_roles`; {remedy}"
    )
}

/// The digest of a file or a folder. One that cannot be read is reported at `node`.
pub(super) fn digest(scope: &mut Scope, node: &Node, path: &Path) -> Option<String> {
    let source = files::read_once(scope, "role", path, files::Source::read);
    let source = source.map_err(|error| scope.error(node, format!("{error:#}"))).ok()?;
    Some(fingerprint(serde_json::json!(source.files).to_string()))
}
