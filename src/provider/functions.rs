//! What the functions of every cloud share: their zip, and their variables.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use mudeck_basket::Node;
use mudeck_basket::shape::{Key, key, list, map, pattern, text};
use mudeck_model::{Address, Expr, Secret};
use serde_json::json;

use crate::Catalogue;
use crate::compile::{Scope, files};

/// A zip as it is, or a folder, which is zipped the same way every time.
pub fn archive(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = if path.is_dir() { zipped(path)? } else { files::content(path)? };
    anyhow::ensure!(bytes.starts_with(b"PK"), "{} is not a zip", path.display());
    Ok(bytes)
}

fn zipped(folder: &Path) -> anyhow::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, path) in files::walk(folder)? {
        // A function runs as another user, who must be able to read it.
        let mode = if path.metadata()?.permissions().mode() & 0o111 == 0 { 0o644 } else { 0o755 };
        zip.start_file(
            name,
            zip::write::SimpleFileOptions::default()
                .last_modified_time(zip::DateTime::default())
                .unix_permissions(mode),
        )?;
        zip.write_all(&files::content(&path)?)?;
    }
    Ok(zip.finish()?.into_inner())
}

pub fn variables_key() -> Key {
    let variable = map([
        key("key", pattern("[A-Za-z][A-Za-z0-9_]+", "letters, digits and `_`"), "Its name.")
            .required(),
        key(
            "value",
            text(),
            "Its value. `{{nosqldb/orders}}` is that resource's name in the cloud, and \
             `{{msg_queue/jobs.url}}` another of its outputs.",
        )
        .nullable()
        .required(),
    ]);
    key(
        "environment_variable",
        list(variable),
        "Its environment, which plans and journals never show.",
    )
}

pub fn variables(scope: &mut Scope, most_kb: usize) -> Secret<BTreeMap<String, Expr>> {
    let written = scope.spec.get("environment_variable").clone();
    let pair = |each: &Node| (each.text("key").to_owned(), variable(scope, each.get("value")));
    let variables: BTreeMap<_, _> = written.items().iter().map(pair).collect();
    if json!(variables).to_string().len() > most_kb << 10 || variables.len() < written.items().len()
    {
        scope.error(
            &written,
            format!(
                "a function's variables are each given once, and hold at most {most_kb} kB in all"
            ),
        );
    }
    Secret::new(variables)
}

/// A function cannot guess the names that a deploy chooses.
fn variable(scope: &mut Scope, node: &Node) -> Expr {
    let text = node.as_text().unwrap_or_default();
    let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).map(str::trim);
    let Some((singular, rest)) = inner
        .and_then(|inner| inner.split_once('/'))
        .filter(|(word, _)| Catalogue::is_mu_type(word))
    else {
        return text.into();
    };
    let (name, what) = rest
        .rsplit_once('.')
        .filter(|_| scope.sibling(&Address::new(singular, rest)).is_none())
        .unwrap_or((rest, "name"));
    scope
        .sibling_named(singular, &Node::from_json(&name.into(), node.span))
        .map_or_else(Expr::default, |address| Expr::Output(address, what.to_owned()))
}
