//! A VPC's address block and zones, and the arithmetic of cutting the block up.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use mudeck_basket::Node;
use mudeck_model::Address;
use mudeck_provider::compile::Scope;

use crate::support::Tolerate;
use crate::support::network::Network;
use crate::support::refusing::refuse_if_new;
use crate::support::regions::list_zones;

pub fn overlap(left: &Ipv4Net, right: &Ipv4Net) -> bool {
    left.contains(right) || right.contains(left)
}

/// The first `count` of the largest equal blocks that are smaller than `whole`.
pub fn split(whole: Ipv4Net, count: usize) -> Option<Vec<Ipv4Net>> {
    let bits = u8::try_from(count.checked_next_power_of_two()?.trailing_zeros().max(1)).ok()?;
    let prefix = Some(whole.prefix_len() + bits).filter(|prefix| *prefix <= 28)?;
    Some(whole.subnets(prefix).ok()?.take(count).collect())
}

/// A block that AWS takes for a VPC or a subnet.
pub fn parse(scope: &mut Scope, node: &Node) -> Option<Ipv4Net> {
    let block = node
        .as_text()?
        .parse::<Ipv4Net>()
        .ok()
        .filter(|block| (16..=28).contains(&block.prefix_len()));
    if block.is_none() {
        scope.error(node, "AWS takes IPv4 blocks from /16 to /28 here");
    }
    block
}

/// `10.NUMBER.0.0/16`.
fn default_block(number: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(10, number, 0, 0), 16)
}

/// The numbers of the default blocks that overlap a block.
fn defaults_under(block: Ipv4Net) -> impl Iterator<Item = u8> {
    let numbers = match block.prefix_len() {
        ..=8 => 0..=255,
        _ => block.network().octets()[1]..=block.broadcast().octets()[1],
    };
    numbers.filter(move |number| overlap(&default_block(*number), &block))
}

/// Where the VPCs publish which default blocks are taken, so that only one searches the others.
fn tally() -> Address {
    Address::new("vpc", "#blocks")
}

fn taken_by_siblings(scope: &mut Scope) -> BTreeSet<u8> {
    scope.published(&tally()).unwrap_or_else(|| {
        let block_of = |(address, other): (Address, Node)| {
            let settled = scope.published::<Network>(&address).map(|network| network.ip_block);
            let block = settled.or(scope.chosen(&address, "block"));
            block.as_deref().unwrap_or(other.text("ip_block")).parse::<Ipv4Net>().ok()
        };
        let blocks = scope.siblings("vpc").into_iter().filter_map(block_of);
        let taken = blocks.flat_map(defaults_under).collect();
        scope.publish_at(tally(), &taken);
        taken
    })
}

/// The block that is written, else the /16 around its first subnet, else one that is free.
pub fn of_vpc(scope: &mut Scope) -> Ipv4Net {
    let block = written_or_free(scope);
    if let Some(mut taken) = scope.published::<BTreeSet<u8>>(&tally()) {
        taken.extend(defaults_under(block));
        scope.publish_at(tally(), &taken);
    }
    if matches!(block.network().octets(), [0 | 127 | 224..=239, ..] | [169, 254, ..]) {
        let (vpc, spec) = (scope.address.clone(), scope.spec.clone());
        let message = format!(
            "AWS takes no block inside 0.0.0.0/8, 127.0.0.0/8, 169.254.0.0/16 or 224.0.0.0/4, and \
             this VPC's is {block}"
        );
        refuse_if_new(scope, &vpc, spec.get("ip_block").or(spec.get("subnets")), message);
    }
    block
}

fn written_or_free(scope: &mut Scope) -> Ipv4Net {
    let spec = scope.spec.clone();
    if spec.has("ip_block") {
        return parse(scope, spec.get("ip_block")).unwrap_or(default_block(0));
    }
    if let Some(first) = spec
        .list("subnets")
        .iter()
        .find_map(|subnet| subnet.text("ip_block").parse::<Ipv4Net>().ok())
    {
        return Ipv4Net::new_assert(first.addr(), 16).trunc();
    }
    let choose = |scope: &mut Scope| {
        let site = scope.site.clone();
        let local: Option<Vec<Ipv4Net>> =
            scope.ask(&site, "local networks", &spec, |_| async { Ok(local_networks()) });
        let mut taken = taken_by_siblings(scope);
        taken.extend(local.into_iter().flatten().flat_map(defaults_under));
        (0..=255).find(|number| !taken.contains(number)).map(default_block)
    };
    scope.choose("block", |_| true, choose).unwrap_or(default_block(0))
}

/// The networks that this machine is in, which a new VPC may one day be peered with.
fn local_networks() -> Vec<Ipv4Net> {
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    interfaces
        .filter_map(|interface| Some(Ipv4Net::from(interface.address?.as_sockaddr_in()?.ip())))
        .collect()
}

/// A lone letter is that zone of whichever region the VPC is in.
pub fn full_zone_name(region: &str, written: &str) -> String {
    if written.len() == 1 { format!("{region}{written}") } else { written.to_owned() }
}

/// The zones to use, never none.
pub fn zones(scope: &mut Scope) -> Vec<String> {
    let spec = scope.spec.clone();
    let (site, region) = (scope.site.clone(), scope.site.region.clone());
    scope.needs("ec2:DescribeAvailabilityZones");
    let listed: Vec<_> =
        spec.list("availability_zones").iter().map(|entry| entry.get("zone")).collect();
    let named: Vec<_> = listed
        .iter()
        .copied()
        .chain(spec.list("subnets").iter().map(|subnet| subnet.get("availability_zone")))
        .collect();
    let offered: Option<Vec<String>> = if listed.is_empty() {
        scope.ask(&site, "zones", &spec, list_zones)
    } else {
        let ask = |cx| async { list_zones(cx).await.if_allowed() };
        scope.ask(&site, "zones, to check those that are named", &spec, ask).flatten()
    };
    for (node, zone) in
        named.into_iter().filter_map(|node| Some((node, full_zone_name(&region, node.as_text()?))))
    {
        let zone = zone.as_str();
        let is_local_zone = zone.strip_prefix(&region).is_some_and(|rest| rest.starts_with('-'));
        if !zone.starts_with(&region) || zone == region {
            scope.error(node, format!("`{zone}` is not a zone of {region}"));
        } else if let Some(offered) = offered
            .as_ref()
            .filter(|offered| !is_local_zone && !offered.iter().any(|known| known == zone))
        {
            scope.error(
                node,
                format!("this account has no zone `{zone}`; it has {}", offered.join(", ")),
            );
        }
    }
    let mut zones: Vec<_> = listed
        .iter()
        .filter_map(|node| node.as_text())
        .map(|zone| full_zone_name(&region, zone))
        .collect();
    if zones.is_empty() {
        let is_here = |zones: &Vec<String>| zones.iter().all(|zone| zone.starts_with(&region));
        zones = scope
            .choose("zones", is_here, |scope| Some(in_use_first(scope, offered?)))
            .unwrap_or_default();
    } else {
        scope.forbid(&spec, &["zone_count"], "cannot go with `availability_zones`");
    }
    if zones.is_empty() {
        zones = ["a", "b", "c"].map(|letter| format!("{region}{letter}")).into();
    }
    if let Some(count) = spec.get("zone_count").as_int().filter(|_| listed.is_empty()) {
        zones.truncate(count.max(1) as usize);
    }
    zones
}

/// So that a VPC that goes from naming its zones to counting them stays where it is.
fn in_use_first(scope: &Scope, mut zones: Vec<String>) -> Vec<String> {
    let mut subnets = scope.all_recorded::<super::Subnet>();
    subnets.sort_by_key(|subnet| subnet.ip_block.parse::<Ipv4Net>().ok());
    zones.sort_by_key(|zone| subnets.iter().position(|it| it.zone == *zone).unwrap_or(usize::MAX));
    zones
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn blocks_are_inside_apart_in_order_and_as_large_as_can_be() {
        let mut random = StdRng::seed_from_u64(3);
        for _ in 0..2000 {
            let whole =
                Ipv4Net::new_assert(random.random::<u32>().into(), random.random_range(16..=28))
                    .trunc();
            let count = random.random_range(1..40);
            let Some(blocks) = split(whole, count) else {
                assert!(
                    1 << (28 - whole.prefix_len()) < count.max(2),
                    "{whole} has room for {count}"
                );
                continue;
            };
            assert_eq!(blocks.len(), count);
            assert!(
                blocks.iter().all(|block| whole.contains(block)
                    && *block != whole
                    && block.prefix_len() <= 28)
            );
            assert!(blocks.windows(2).all(|pair| pair[0].broadcast() < pair[1].network()));
            assert!(count <= 2 || 1 << (blocks[0].prefix_len() - whole.prefix_len() - 1) < count);
        }
    }
}
