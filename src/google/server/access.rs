//! The way in to a server: its route, the rule that opens it, and its groom.

use super::{Standing, own_rules, own_tag};
use crate::firewall_rule::admit_ssh;
use crate::support::declaring::*;
use crate::support::machine;
use crate::support::network::Network;
use mudeck_provider::grooming::{self, Approach, admins};
use mudeck_provider::remote::{Hop, Login};
use mudeck_provider::SshRoute;

/// This machine's private address, if the network is its own.
fn nearness(scope: &mut Scope, network: &Network) -> Option<String> {
    let (sibling, link, node) = (
        network.sibling.clone(),
        network.link.as_str().map(str::to_owned),
        scope.spec.get("name").clone(),
    );
    let ask = |cx: mudeck_engine::Context| async move {
        let Some((own, address)) = machine::position(&cx).await? else { return Ok(None) };
        let made = sibling
            .and_then(|address| cx.session.folder().ledger().ok()?.output(&address, "_link"));
        Ok((link.or(made) == Some(own)).then_some(address))
    };
    scope.ask(&scope.site.clone(), &format!("nearness to {}", network.link), &node, ask).flatten()
}

fn bastion_of(scope: &mut Scope, network: &Network) -> Option<String> {
    let block = scope.spec.get("vpc").clone();
    let of_vpc = network
        .sibling
        .as_ref()
        .and_then(|vpc| scope.sibling(vpc))
        .map(|(vpc, _)| vpc.get("bastion").get("name").clone());
    let named = of_vpc.unwrap_or_default().or(block.get("nat_host_name")).clone();
    let bastion = if named.is_given() {
        scope.sibling_in_this_cloud("server", &named)
    } else {
        scope.bastion_in(&block)
    };
    bastion.filter(|bastion| *bastion != scope.address)
}

pub fn imply_jump_host(scope: &mut Scope, vpc: &str) {
    let keys = [
        ("size", json!("e2-micro")),
        ("vpc", json!({"name": vpc})),
        ("bastion", json!(true)),
        ("tags", Json::Null),
    ];
    scope.imply(
        "server",
        &format!("{vpc}-natstion"),
        keys.map(|(key, value)| (key, scope.node(&value))),
    );
}

fn is_direct(scope: &Scope) -> bool {
    scope.settings().ssh_route == SshRoute::Direct
}

/// Adds its VPC's jump host, if nothing else would let the server be groomed.
pub fn ensure_way_in(scope: &mut Scope, Standing { network, is_public, .. }: &Standing) {
    let own_vpc = network
        .sibling
        .as_ref()
        .and_then(|vpc| scope.sibling(vpc))
        .filter(|(vpc, _)| !vpc.has("create_bastion"));
    let is_stranded = grooming::is_groomed(&scope.spec)
        && !is_public
        && !scope.spec.flag("bastion")
        && !is_direct(scope);
    if let Some((vpc, _)) = own_vpc.filter(|_| {
        is_stranded && bastion_of(scope, network).is_none() && nearness(scope, network).is_none()
    }) {
        imply_jump_host(scope, vpc.text("name"));
    }
}

pub fn link(scope: &mut Scope) {
    let (spec, server) = (scope.spec.clone(), scope.address.clone());
    let Some(Standing { network, is_public, is_windows }) = scope.published(&server) else {
        return;
    };
    let (is_groomed, is_bastion) =
        (grooming::is_groomed(&spec), spec.flag("bastion") || scope.is_named_as_hop(&scope.name()));
    let (bastion, mut approach, mut hosts) =
        (bastion_of(scope, &network), Approach::default(), Vec::new());
    if is_groomed || is_bastion {
        let near = nearness(scope, &network);
        approach.is_near = near.is_some();
        hosts = admins::remember(scope, "near addresses", near);
        if is_public && (is_bastion || !approach.is_near) || is_direct(scope) && !approach.is_near {
            hosts.extend(admins::operators(scope));
        }
    }
    let (tag, from) =
        (own_tag(scope, &server), bastion.iter().map(|bastion| own_tag(scope, bastion)).collect());
    admit_ssh(scope, &own_rules(&server), &tag, hosts, from);
    approach.needs =
        [&server].into_iter().chain(&bastion).map(|server| own_rules(server)).collect();
    approach.hop = bastion.filter(|_| !is_public).map(Hop::Sibling);
    let login =
        Login { has_rsa_key: false, is_private: false, is_bastion, hop: approach.hop.clone() };
    scope
        .existing_part(&server)
        .into_iter()
        .for_each(|instance| instance.part.want["login"] = json!(login).to_string().into());
    if is_groomed {
        let has_way_in =
            is_public || approach.is_near || approach.hop.is_some() || is_direct(scope);
        grooming::require_groomable(scope, is_windows, has_way_in);
        grooming::add_play(scope, Approach { imported: json!({}), ..approach });
    }
}
