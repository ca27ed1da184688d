//! The way in to a server: its route, the rule that opens it, and its groom.

use mudeck_engine::Context;
use mudeck_model::OutputValue;
use mudeck_provider::SshRoute;
use mudeck_provider::grooming::{self, Approach, admins};
use mudeck_provider::imaging::is_temporary;
use mudeck_provider::remote::{Hop, Login};

use super::settings::Instance;
use super::{Placement, own_rules, own_tag};
use crate::firewall_rule::admit_ssh;
use crate::support::declaring::*;
use crate::support::machine;
use crate::support::network::NetworkInfo;
use crate::support::outputs::LINK;

/// The link of a VPC that this deploy has made already.
async fn recorded_link(cx: &Context, vpc: &Address) -> Option<String> {
    let ledger = cx.session.stored().ledger().await.ok()?;
    ledger.output(vpc, LINK).map(str::to_owned)
}

/// This machine's private address, if the network is its own.
fn host_address_in(scope: &mut Scope, network: &NetworkInfo) -> Option<String> {
    let (sibling, link) = (network.sibling.clone(), network.link.as_literal().map(str::to_owned));
    let ask = |cx: Context| async move {
        let Some(own) = machine::host_interface(&cx).await? else { return Ok(None) };
        let link = match sibling {
            Some(vpc) => recorded_link(&cx, &vpc).await,
            None => link,
        };
        Ok((link == Some(own.network)).then_some(own.private_ip))
    };
    let (site, node) = (scope.site.clone(), scope.spec.get("name").clone());
    scope.ask(&site, &format!("nearness to {}", json!(network.link)), &node, ask).flatten()
}

/// The other server that this one is reached through, if there is one.
fn bastion_of(scope: &mut Scope, network: &NetworkInfo) -> Option<Address> {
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

/// Adds a small public server to the VPC of this name.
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
pub fn ensure_way_in(scope: &mut Scope, Placement { network, is_public, .. }: &Placement) {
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
        is_stranded
            && bastion_of(scope, network).is_none()
            && host_address_in(scope, network).is_none()
    }) {
        imply_jump_host(scope, vpc.text("name"));
    }
}

/// Opens the server to SSH from where it is reached, and adds its groom.
pub fn link(scope: &mut Scope) {
    let (spec, server) = (scope.spec.clone(), scope.address.clone());
    let Some(Placement { network, is_public, is_windows, has_ssh }) = scope.published(&server)
    else {
        return;
    };
    let (is_groomed, is_bastion) =
        (grooming::is_groomed(&spec), spec.flag("bastion") || scope.is_named_as_hop(&scope.name()));
    let (bastion, mut approach, mut hosts) =
        (bastion_of(scope, &network), Approach::default(), Vec::new());
    if is_groomed || is_bastion {
        let near = host_address_in(scope, &network);
        approach.is_near = near.is_some();
        hosts = admins::remember(scope, "near addresses", near);
        if is_public && (is_bastion || !approach.is_near) || is_direct(scope) && !approach.is_near {
            hosts.extend(admins::operators(scope));
        }
    }
    let (tag, from) =
        (own_tag(scope, &server), bastion.iter().map(|bastion| own_tag(scope, bastion)).collect());
    admit_ssh(scope, &own_rules(&server), &tag, hosts, from);
    approach.needs = [&server].into_iter().chain(&bastion).map(own_rules).collect();
    approach.hop = bastion.filter(|_| !is_public).map(Hop::Sibling);
    approach.is_windows = is_windows;
    let login = Login {
        is_bastion,
        is_windows: is_windows && has_ssh,
        hop: approach.hop.clone(),
        ..Login::default()
    };
    if let Some(draft) = scope.existing_part(&server) {
        draft.edit(|instance: &mut Instance<Expr>| instance.login = Some(login.encode()));
    }
    if is_groomed {
        let has_way_in =
            is_public || approach.is_near || approach.hop.is_some() || is_direct(scope);
        grooming::require_groomable(scope, is_windows, has_way_in);
        let (imported, scrubs) = (json!({}), is_temporary(&spec));
        grooming::add_play(scope, Approach { imported, scrubs, can_relay: false, ..approach });
    }
}
