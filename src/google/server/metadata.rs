//! An instance's metadata, which others write too. mudeck changes only its own keys, and its own lines of `ssh-keys`.

use std::collections::BTreeMap;

use crate::support::prelude::*;
use mudeck_provider::remote::public_key;

pub const SSH_KEYS: &str = "ssh-keys";
pub const WINDOWS_KEYS: &str = "windows-keys";
pub const SCRIPTS: [&str; 2] = ["startup-script", "windows-startup-script-ps1"];
const DEPLOY_KEY: &str = " mudeck-deploy";
const ADMIN_KEY: &str = " mudeck-admin";

pub type Metadata = BTreeMap<String, String>;

pub fn of(instance: &Json) -> Metadata {
    instance
        .items("metadata/items")
        .iter()
        .map(|item| (item.text("key").to_owned(), item.text("value").to_owned()))
        .collect()
}

pub fn items(metadata: &Metadata) -> Json {
    metadata
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect()
}

pub fn lines<'a>(metadata: &'a Metadata, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    metadata
        .get(key)
        .into_iter()
        .flat_map(|text| text.lines())
        .filter(|line| !line.trim().is_empty())
}

/// The keys that are ours now, or were at the last groom.
fn own_keys(target: &Target) -> Vec<String> {
    [&target.spec, &target.last_want]
        .into_iter()
        .flat_map(|spec| spec.map("metadata"))
        .map(|(key, _)| key)
        .collect()
}

/// Adds to `spec` the settings that are kept in metadata.
pub fn observe(target: &Target, metadata: &Metadata, spec: &mut Json) {
    let marked = |mark| {
        lines(metadata, SSH_KEYS)
            .filter(move |line| line.ends_with(mark))
            .filter_map(|line| line.split_once(':'))
    };
    spec["ssh_user"] = marked(DEPLOY_KEY).next().unwrap_or_default().0.into();
    spec["admin_keys"] = marked(ADMIN_KEY).map(|(_, key)| key).collect();
    spec["user_data"] =
        SCRIPTS.iter().find_map(|key| metadata.get(*key)).cloned().unwrap_or_default().into();
    spec["metadata"] = Json::Object(
        own_keys(target)
            .into_iter()
            .filter_map(|key| Some((key.clone(), json!(metadata.get(&key)?))))
            .collect(),
    );
}

/// Our lines of `ssh-keys`. None for an adopted server, which has no login of ours.
pub async fn ssh_keys(cx: &Context, want: &Json) -> Result<Vec<String>> {
    let user = want.text("ssh_user");
    if user.is_empty() {
        return Ok(Vec::new());
    }
    let own = format!("{}{DEPLOY_KEY}", public_key(cx, false).await?.trim());
    let admins = want.items("admin_keys").iter().filter_map(Json::as_str);
    Ok(std::iter::once(&*own).chain(admins).map(|key| format!("{user}:{key}")).collect())
}

pub fn merged(target: &Target, mut metadata: Metadata, ssh_keys: &[String]) -> Metadata {
    own_keys(target).iter().for_each(|key| _ = metadata.remove(key));
    metadata.extend(
        target
            .spec
            .map("metadata")
            .into_iter()
            .map(|(key, value)| (key, value.as_str().unwrap_or_default().to_owned())),
    );
    let others = lines(&metadata, SSH_KEYS)
        .filter(|line| !line.ends_with(DEPLOY_KEY) && !line.ends_with(ADMIN_KEY));
    let all_keys = others.chain(ssh_keys.iter().map(String::as_str)).collect::<Vec<_>>().join("\n");
    metadata.insert(SSH_KEYS.into(), all_keys);
    metadata.insert(
        SCRIPTS[usize::from(target.spec.flag("is_windows"))].into(),
        target.spec.text("user_data").into(),
    );
    metadata
}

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
