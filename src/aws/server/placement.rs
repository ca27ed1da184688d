//! Which subnets a server goes in, and whether it gets a public address.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use mudeck_basket::Node;
use mudeck_model::{Address, Expr};
use mudeck_provider::compile::Scope;
use sha2::{Digest, Sha256};

use super::sizes::zones_offering;
use super::zones;
use crate::loadbalancer::members::Joinable;
use crate::support::network::{self, Network, Subnet};

#[derive(Default)]
pub struct Placement {
    pub network: Option<Network>,
    pub is_in_private_subnet: bool,
    pub has_public_address: bool,
    /// One for each interface.
    pub subnets: Vec<Expr>,
    /// As `public_ip` gives it.
    pub public_ip: &'static str,
    pub routes: Vec<Address>,
}

pub fn choose(scope: &mut Scope, size: &str, balancers: &[(Node, Joinable)]) -> Placement {
    let spec = scope.spec.clone();
    let (block, offering) = (spec.get("vpc"), zones_offering(scope, size));
    let Some(network) = network::resolve(scope, block) else { return Placement::default() };
    let mut candidates = if block.is_given() {
        network::candidates(scope, block, &network)
    } else {
        network.subnets.clone()
    };
    let is_named = network::names_subnets(block);
    let others = if is_named { candidates.split_off(candidates.len().min(1)) } else { Vec::new() };
    narrow_to_address(scope, spec.get("private_ip"), &mut candidates);
    if let Some(zones) = offering.filter(|_| !candidates.is_empty()) {
        candidates.retain(|subnet| zones.contains(&subnet.zone));
        if candidates.is_empty() {
            scope.error(
                spec.get("size"),
                format!(
                    "{size} is not offered in this server's zone, only in {}",
                    zones.join(", ")
                ),
            );
        }
    }
    // Servers spread over the zones by their balancers and names, and then stay where they are.
    let by_name = usize::from(Sha256::digest(scope.address.as_str())[0]) % candidates.len().max(1);
    let is_candidate = |id: &Expr| candidates.iter().any(|subnet| subnet.id == *id);
    let chosen = scope.choose("subnet", is_candidate, |scope| {
        let in_turn = candidates.iter().cycle().skip(by_name).take(candidates.len());
        Some(zones::emptiest(scope, balancers, &network, in_turn)?.id.clone())
    });
    let Some(first) = candidates.iter().find(|subnet| Some(&subnet.id) == chosen.as_ref()) else {
        return Placement::default();
    };
    zones::count(scope, balancers, &network, &first.zone);
    if let Some(stray) = others.iter().find(|other| other.zone != first.zone) {
        scope.error(
            block.get("subnets"),
            format!(
                "a server's subnets must share a zone, and `{}` is not in {}",
                stray.name, first.zone
            ),
        );
    }
    let asked = spec.get("associate_public_ip");
    if !others.is_empty() && asked.as_bool() == Some(true) {
        scope.error(
            asked,
            "AWS gives no public address to a server with several interfaces; use `static_ip`",
        );
    }
    if !first.is_public && block.is_given() && spec.get("static_ip").flag("assign_ip") {
        scope.warn(
            spec.get("static_ip"),
            "this server's subnet is private, so its Elastic IP will not be reachable",
        );
    }
    let public_ip = if others.is_empty() { public_ip(&spec) } else { "" };
    let subnets = std::iter::once(first).chain(&others).map(|subnet| subnet.id.clone()).collect();
    let is_in_private_subnet = !first.is_public && block.is_given();
    let is_given_one =
        public_ip == "yes" || public_ip.is_empty() && others.is_empty() && first.maps_public_ips;
    let has_public_address =
        !is_in_private_subnet && (is_given_one || spec.get("static_ip").flag("assign_ip"));
    Placement {
        network: Some(network),
        is_in_private_subnet,
        has_public_address,
        subnets,
        public_ip,
        routes: first.routes.clone(),
    }
}

/// `yes`, `no`, or empty to leave it to the subnet.
pub fn public_ip(spec: &Node) -> &'static str {
    let block = spec.get("vpc");
    let prefers_one =
        !network::names_subnets(block) && block.text("subnet_pref").ends_with("public");
    match spec.get("associate_public_ip").as_bool().or(prefers_one.then_some(true)) {
        Some(true) => "yes",
        Some(false) => "no",
        None => "",
    }
}

fn narrow_to_address(scope: &mut Scope, written: &Node, candidates: &mut Vec<Subnet>) {
    let Some(text) = written.as_text().filter(|_| !candidates.is_empty()) else { return };
    // AWS keeps the first four addresses of a subnet, and the last.
    let holds = |block: Ipv4Net, ip: Ipv4Addr| {
        block.contains(&ip)
            && ip.to_bits() > block.network().to_bits() + 3
            && ip != block.broadcast()
    };
    candidates.retain(|subnet| match (subnet.ip_block.parse(), text.parse()) {
        (Ok(block), Ok(ip)) => holds(block, ip),
        _ => false,
    });
    if candidates.is_empty() {
        scope.error(
            written,
            format!("{text} is not a usable address of any subnet that this server may be in"),
        );
    }
}
