//! A Windows server's SSH and its administrator.
//!
//! With one key in the metadata, Google's agent makes an administrator of each login in
//! `ssh-keys`. A package of Google's brings the SSH server that asks the agent for those keys.

use std::collections::BTreeMap;

use mudeck_model::OutputValue;
use mudeck_provider::grooming::{self, windows};
use mudeck_provider::remote::Login;

use super::metadata::Metadata;
use super::password::Password;
use crate::support::declaring::*;

const ENABLES_SSH: &str = "enable-windows-ssh";
/// Google's guide installs it in Sysprep, which a server that exists, or one from an image of
/// ours, never runs. This runs at every boot, after the basket's own script.
const AT_BOOT: &str = "windows-startup-script-cmd";
const INSTALL: &str = "googet -noconfirm=true install google-compute-engine-ssh";
const LONGEST_NAME: usize = 20;

/// Whether this metadata has the SSH server installed at boot.
pub fn installs_ssh(metadata: &Metadata) -> bool {
    metadata.get(AT_BOOT).is_some_and(|script| script.contains(INSTALL))
}

/// Adds what SSH needs to the metadata, and returns whether it is to have SSH. A server that was
/// made without stays as it is until it has to be groomed.
pub fn enable_ssh(scope: &mut Scope, metadata: &mut BTreeMap<String, Expr>) -> bool {
    let (spec, is_groomed) = (scope.spec.clone(), grooming::is_groomed(&scope.spec));
    let written = |key: &str| {
        let item = spec.list("metadata").iter().find(|item| item.text("key") == key);
        item.map(|item| item.get("value"))
    };
    let is_off = |it: &&Node| it.as_text().is_some_and(|it| it.eq_ignore_ascii_case("false"));
    if let Some(switch) = written(ENABLES_SSH).filter(is_off) {
        if is_groomed {
            scope.error(
                switch,
                format!("it is groomed over SSH, so `{ENABLES_SSH}` cannot be false"),
            );
        }
        return false;
    }
    let is_from_before = scope.record(&scope.address).is_some_and(|record| {
        !record.want["login"].as_str().and_then(Login::decode).is_some_and(|it| it.is_windows)
    });
    if is_from_before && !is_groomed {
        return false;
    }
    check_name(scope, "ssh_user");
    let script = match written(AT_BOOT).and_then(Node::as_text) {
        Some(own) if own.contains(INSTALL) => own.to_owned(),
        Some(own) => format!("{INSTALL}\r\n{own}"),
        None => INSTALL.to_owned(),
    };
    metadata.insert(AT_BOOT.into(), script.into());
    metadata.entry(ENABLES_SSH.into()).or_insert("TRUE".into());
    true
}

/// Adds the step that fetches the administrator's password, unless the basket supplies one.
pub fn add_password(scope: &mut Scope) {
    let (spec, server) = (scope.spec.clone(), scope.address.clone());
    if windows::fetches_password(&spec) || spec.has("windows_auth_vault") {
        check_name(scope, "windows_admin_username");
    }
    if windows::fetches_password(&spec) {
        let password = Password {
            instance_id: Some(id_of(&server)),
            instance: link_of(&server),
            username: Some(spec.text("windows_admin_username").into()),
            item: windows::password_item(scope).into(),
        };
        scope.part(&scope.at("password"), password).within(&server).late();
    }
}

fn check_name(scope: &mut Scope, key: &str) {
    let written = scope.spec.get(key).clone();
    if written.as_text().is_some_and(|name| name.len() > LONGEST_NAME) {
        scope.error(&written, format!("on Windows `{key}` has at most {LONGEST_NAME} characters"));
    }
}
