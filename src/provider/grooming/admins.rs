//! The people who may log in: their keys, and the addresses that they come from.

use std::net::Ipv4Addr;

use anyhow::Context as _;
use mudeck_basket::Node;
use mudeck_engine::Result;
use mudeck_model::clock::seconds;

use crate::SshRoute;
use crate::compile::Scope;

const CHECKIP: &str = "https://checkip.amazonaws.com/";
const MOST_REMEMBERED: usize = 5;

/// Lines for `authorized_keys`, marked so that the groomer can tell them from anybody else's.
pub fn public_keys(scope: &mut Scope) -> Vec<String> {
    let admins = scope.top().get("admins").clone();
    let keys = admins.items().iter().filter_map(|admin| {
        ssh_key::PublicKey::from_openssh(admin.get("public_key").as_text()?.trim()).ok()
    });
    keys.filter_map(|key| {
        ssh_key::PublicKey::new(key.key_data().clone(), "mudeck-admin").to_openssh().ok()
    })
    .collect()
}

/// The latest few, so that a groom from one place does not lock out the last.
pub fn remember(scope: &mut Scope, key: &str, address: Option<String>) -> Vec<String> {
    let mut known: Vec<String> = scope.chosen(&scope.address, key).unwrap_or_default();
    known.extend(
        address.map(|address| format!("{address}/32")).filter(|block| !known.contains(block)),
    );
    known.drain(..known.len().saturating_sub(MOST_REMEMBERED));
    scope.choose(key, |_| false, |_| Some(known)).unwrap_or_default()
}

/// The blocks that may reach SSH from the internet.
pub fn blocks(scope: &mut Scope, node: &Node) -> Vec<String> {
    let set = &scope.settings().admin_cidrs;
    if !set.is_empty() || scope.is_emulated() {
        return set.iter().map(|block| block.trunc().to_string()).collect();
    }
    let has_custom_endpoint = scope.has_custom_endpoint();
    let own = scope
        .ask(&scope.site.clone(), "own address", node, move |_| own_address(has_custom_endpoint));
    remember(scope, "admin addresses", own)
}

/// The blocks that a server admits SSH from, when mudeck must reach it from outside its network.
pub fn operators(scope: &mut Scope) -> Vec<String> {
    let name = scope.spec.get("name").clone();
    if scope.settings().ssh_route == SshRoute::Direct && scope.settings().admin_cidrs.is_empty() {
        scope.warn(
            &name,
            "with `ssh_route: direct`, set `admin_cidrs` to the private addresses that you come \
             from",
        );
        return Vec::new();
    }
    blocks(scope, &name)
}

async fn own_address(has_custom_endpoint: bool) -> Result<String> {
    let ask = async {
        anyhow::ensure!(!has_custom_endpoint, "it is not asked for with a custom endpoint");
        let reply = reqwest::Client::new()
            .get(CHECKIP)
            .timeout(seconds(10))
            .send()
            .await?
            .error_for_status()?;
        Ok(reply.text().await?.trim().parse::<Ipv4Addr>()?.to_string())
    };
    Ok(ask.await.context(
        "set `admin_cidrs` in settings.yaml, since this machine's public address is not known",
    )?)
}
