//! Spreads the servers that share a balancer over its zones.

use std::collections::BTreeMap;

use crate::loadbalancer::members::{Joinable, label};
use crate::support::declaring::*;
use crate::support::network::{Network, Subnet};

/// How many of a balancer's servers each zone has.
type Tally = BTreeMap<String, usize>;

fn tally_address(scope: &Scope, balancer: &Node) -> Address {
    Address::new("zones", &format!("{} {}", scope.site.region, label(balancer)))
}

/// The zone that an earlier plan put a server in.
fn stored_zone<'a>(scope: &Scope, server: &Address, network: &'a Network) -> Option<&'a String> {
    let id: Expr = scope.chosen(server, "subnet")?;
    network.subnets.iter().find(|subnet| subnet.id == id).map(|subnet| &subnet.zone)
}

/// It starts from the servers that earlier plans have placed, wherever they are in the basket.
fn tally(scope: &Scope, balancer: &Node, network: &Network) -> Tally {
    scope.published(&tally_address(scope, balancer)).unwrap_or_else(|| {
        let joins =
            |spec: &Node| spec.list("loadbalancers").iter().any(|it| label(it) == label(balancer));
        let others = scope.siblings("server").into_iter().filter(|(_, spec)| joins(spec));
        let mut tally = Tally::new();
        for server in others.map(|(address, _)| address).chain([scope.address.clone()]) {
            if let Some(zone) = stored_zone(scope, &server, network) {
                *tally.entry(zone.clone()).or_default() += 1;
            }
        }
        tally
    })
}

/// The first candidate that is in a zone of every balancer, and has the fewest of their servers.
pub fn emptiest<'a>(
    scope: &Scope,
    balancers: &[(Node, Joinable)],
    network: &Network,
    candidates: impl Iterator<Item = &'a Subnet>,
) -> Option<&'a Subnet> {
    let tallies: Vec<_> = balancers.iter().map(|(it, _)| tally(scope, it, network)).collect();
    candidates.min_by_key(|Subnet { zone, .. }| {
        let is_unserved = balancers.iter().any(|(_, balancer)| !balancer.zones.contains(zone));
        (is_unserved, tallies.iter().filter_map(|tally| tally.get(zone)).sum::<usize>())
    })
}

/// Notes that this server is in the zone.
pub fn count(scope: &mut Scope, balancers: &[(Node, Joinable)], network: &Network, zone: &str) {
    for (balancer, _) in balancers {
        let mut tally = tally(scope, balancer, network);
        if let Some(count) =
            stored_zone(scope, &scope.address, network).and_then(|it| tally.get_mut(it))
        {
            *count = count.saturating_sub(1);
        }
        *tally.entry(zone.to_owned()).or_default() += 1;
        tally.retain(|_, count| *count > 0);
        scope.publish_at(tally_address(scope, balancer), &tally);
    }
}

/// Warns once of each balancer that has several servers, all in one zone.
pub fn warn_if_together(scope: &mut Scope) {
    for balancer in scope.spec.clone().list("loadbalancers") {
        let address = tally_address(scope, balancer);
        let tally: Tally = scope.published(&address).unwrap_or_default();
        if let [(zone, count @ 2..)] = Vec::from_iter(tally)[..].as_ref() {
            let message = format!(
                "the {count} servers of `{}` are all in one zone, {zone}, and would fail with it; \
                 put one in a subnet of another zone",
                label(balancer)
            );
            scope.warn(balancer, message);
        }
        scope.publish_at(address, &Tally::new());
    }
}
