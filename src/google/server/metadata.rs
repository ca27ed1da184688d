//! An instance's metadata, which others write too. mudeck changes only its own keys, and its own
//! lines of `ssh-keys`.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_provider::remote::public_key;

use super::settings::Instance;
use crate::support::prelude::*;

pub const SSH_KEYS: &str = "ssh-keys";
pub const WINDOWS_KEYS: &str = "windows-keys";
/// The keys of the startup script, on Linux and on Windows.
pub const SCRIPTS: [&str; 2] = ["startup-script", "windows-startup-script-ps1"];
/// What our own lines of `ssh-keys` end with.
const DEPLOY_KEY: &str = " mudeck-deploy";
const ADMIN_KEY: &str = " mudeck-admin";

pub type Metadata = BTreeMap<String, String>;

/// Whether a line of `ssh-keys` is the deploy's key or an admin's.
pub fn is_mudecks(line: &str) -> bool {
    line.ends_with(DEPLOY_KEY) || line.ends_with(ADMIN_KEY)
}

/// The lines of `ssh-keys` for an adopted basket. Google's console adds keys that expire.
pub fn lasting_keys(keys: &str) -> String {
    let lasting =
        lines_of(keys).filter(|line| !is_mudecks(line) && !line.contains(" google-ssh {"));
    lasting.collect::<Vec<_>>().join("\n")
}

/// What belongs in an adopted basket's `metadata`.
pub fn adopted(mut metadata: Metadata) -> Json {
    metadata.retain(|key, _| key != WINDOWS_KEYS && !SCRIPTS.contains(&key.as_str()));
    metadata.entry(SSH_KEYS.into()).and_modify(|keys| *keys = lasting_keys(keys));
    items(&metadata)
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
    lines_of(metadata.get(key).map_or("", String::as_str))
}

pub fn lines_of(value: &str) -> impl Iterator<Item = &str> {
    value.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// The lines of `ssh-keys` that are in the basket now, or were at the last groom.
fn own_lines(target: &Target<Instance>) -> BTreeSet<&str> {
    let (now, before) = (&target.spec.metadata, &target.last_want.metadata);
    lines(now, SSH_KEYS).chain(lines(before, SSH_KEYS)).collect()
}

/// Whether a key is in the basket now, or was at the last groom.
fn is_own(target: &Target<Instance>, key: &str) -> bool {
    target.spec.metadata.contains_key(key) || target.last_want.metadata.contains_key(key)
}

/// The items that are the basket's.
pub fn own_items(target: &Target<Instance>, metadata: &Metadata) -> Metadata {
    let own = metadata.iter().filter(|(key, _)| is_own(target, key) && *key != SSH_KEYS);
    let mut own: Metadata = own.map(|(key, value)| (key.clone(), value.clone())).collect();
    let (written, wanted) = (own_lines(target), &target.spec.metadata);
    let present: BTreeSet<_> =
        lines(metadata, SSH_KEYS).filter(|it| written.contains(it)).collect();
    // The order of the lines, and the space around them, are no difference.
    let keys = match present == lines(wanted, SSH_KEYS).collect() {
        true => wanted.get(SSH_KEYS).cloned(),
        false => Some(Vec::from_iter(present).join("\n")),
    };
    own.extend(keys.map(|keys| (SSH_KEYS.to_owned(), keys)));
    own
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
    let (want, written) = (&target.spec, own_lines(target));
    let others = lines(&metadata, SSH_KEYS).filter(|it| !is_mudecks(it) && !written.contains(it));
    let own = lines(&want.metadata, SSH_KEYS).chain(ssh_keys.iter().map(String::as_str));
    let all_keys = others.chain(own).collect::<Vec<_>>().join("\n");
    metadata.retain(|key, _| !is_own(target, key));
    metadata.extend(want.metadata.clone());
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
