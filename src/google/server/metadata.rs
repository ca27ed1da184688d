//! An instance's metadata, which others write too. mudeck changes only its own keys, and its own
//! lines of `ssh-keys`.

use std::collections::BTreeMap;

use mudeck_provider::remote::public_key;

use super::settings::Instance;
use crate::support::prelude::*;

pub const SSH_KEYS: &str = "ssh-keys";
pub const WINDOWS_KEYS: &str = "windows-keys";
/// The keys of the startup script, on Linux and on Windows.
const SCRIPTS: [&str; 2] = ["startup-script", "windows-startup-script-ps1"];
/// What our own lines of `ssh-keys` end with.
const DEPLOY_KEY: &str = " mudeck-deploy";
const ADMIN_KEY: &str = " mudeck-admin";

pub type Metadata = BTreeMap<String, String>;

/// Whether mudeck writes this key itself, so that a basket's `metadata` cannot.
pub fn is_reserved(key: &str) -> bool {
    [SSH_KEYS, WINDOWS_KEYS].contains(&key) || SCRIPTS.contains(&key)
}

/// The metadata of one of Google's instances.
pub fn of(instance: &Json) -> Metadata {
    instance
        .items("metadata/items")
        .iter()
        .map(|item| (item.text("key").to_owned(), item.text("value").to_owned()))
        .collect()
}

/// As a list of keys and values, without those that are empty.
pub fn items(metadata: &Metadata) -> Json {
    metadata
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect()
}

/// The lines of one key's value that are not blank.
pub fn lines<'a>(metadata: &'a Metadata, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    metadata
        .get(key)
        .into_iter()
        .flat_map(|text| text.lines())
        .filter(|line| !line.trim().is_empty())
}

/// Whether a key is in the basket now, or was at the last groom.
fn is_own(target: &Target<Instance>, key: &str) -> bool {
    target.spec.metadata.contains_key(key) || target.last_want.metadata.contains_key(key)
}

/// The items that are the basket's.
pub fn own_items(target: &Target<Instance>, metadata: &Metadata) -> Metadata {
    let own = metadata.iter().filter(|(key, _)| is_own(target, key));
    own.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// The login and the key in each line of `ssh-keys` that has this ending.
fn logins<'a>(metadata: &'a Metadata, ending: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    lines(metadata, SSH_KEYS)
        .filter(move |line| line.ends_with(ending))
        .filter_map(|line| line.split_once(':'))
}

/// The login that has the deploy's key. Empty if none does.
pub fn ssh_user(metadata: &Metadata) -> String {
    logins(metadata, DEPLOY_KEY).next().unwrap_or_default().0.to_owned()
}

pub fn admin_keys(metadata: &Metadata) -> Vec<String> {
    logins(metadata, ADMIN_KEY).map(|(_, key)| key.to_owned()).collect()
}

/// The startup script. Empty if there is none.
pub fn script(metadata: &Metadata) -> String {
    SCRIPTS.iter().find_map(|key| metadata.get(*key)).cloned().unwrap_or_default()
}

/// Our lines of `ssh-keys`. There are none without a user.
pub async fn ssh_keys(cx: &Context, user: &str, admin_keys: &[String]) -> Result<Vec<String>> {
    if user.is_empty() {
        return Ok(Vec::new());
    }
    let own = format!("{}{DEPLOY_KEY}", public_key(cx, false).await?.trim());
    Ok(std::iter::once(&own).chain(admin_keys).map(|key| format!("{user}:{key}")).collect())
}

/// What an instance has, with our items and lines as the target wants them.
pub fn merged(target: &Target<Instance>, mut metadata: Metadata, ssh_keys: &[String]) -> Metadata {
    let want = &target.spec;
    metadata.retain(|key, _| !is_own(target, key));
    metadata.extend(want.metadata.clone());
    let others = lines(&metadata, SSH_KEYS)
        .filter(|line| !line.ends_with(DEPLOY_KEY) && !line.ends_with(ADMIN_KEY));
    let all_keys = others.chain(ssh_keys.iter().map(String::as_str)).collect::<Vec<_>>().join("\n");
    metadata.insert(SSH_KEYS.into(), all_keys);
    metadata.insert(SCRIPTS[usize::from(want.is_windows)].into(), want.user_data.exposed());
    metadata
}

/// Changes an instance's metadata, again if somebody else has written in between.
pub async fn revise(
    google: &Google,
    instance: &str,
    edit: impl Fn(Metadata) -> Metadata + Sync,
) -> Result<()> {
    let write = |now: &Json| {
        let body =
            json!({"fingerprint": now["metadata"]["fingerprint"], "items": items(&edit(of(now)))});
        Some(Api::Compute.post(format!("{instance}/setMetadata"), body))
    };
    google.revise(Api::Compute.get(instance), write).await
}
