//! The keys of a VPC.

use mudeck_basket::shape::{Key, Shape, key, list, map, pattern, text};

use crate::support::bastion;

pub fn keys() -> Vec<Key> {
    let name = || {
        pattern(
            "[A-Za-z0-9][A-Za-z0-9_.-]{0,39}",
            "1 to 40 letters, digits, `_`, `.` and `-`, beginning with a letter or a digit",
        )
    };
    let gateway = pattern(
        "#INTERNET|#NAT|#DENY|(igw|vgw|nat|tgw|vpce)-[0-9a-f]+",
        "\"#INTERNET\", \"#NAT\", \"#DENY\" or an id such as vgw-0a1b2c3d, of an igw, vgw, nat, \
         tgw or vpce",
    );
    let route = [
        key("destination_network", Shape::Cidr, "Where the traffic is going.").default("0.0.0.0/0"),
        key(
            "gateway",
            gateway,
            "`\"#INTERNET\"`, `\"#NAT\"`, `\"#DENY\"` (no route), or a gateway's id.",
        )
        .never_null(
            "an unquoted `#` begins a comment, so write \"#INTERNET\" or \"#NAT\" in quotes",
        ),
        key(
            "peer_id",
            pattern("pcx-[0-9a-f]+", "a peering's id, such as pcx-0a1b2c3d"),
            "A peering that exists.",
        ),
        key(
            "interface",
            pattern("eni-[0-9a-f]+", "a network interface's id, such as eni-0a1b2c3d"),
            "A network interface that exists.",
        ),
        key(
            "nat_host_id",
            pattern("i-[0-9a-f]+", "an instance's id, such as i-0a1b2c3d"),
            "An instance that exists.",
        ),
        key(
            "nat_host_name",
            text(),
            "A server of this basket, with `src_dst_check: false`. Its own user data must make it \
             forward.",
        ),
    ];
    let table = [
        key("name", name(), "What subnets call it.").required(),
        key("routes", list(map(route)), "Its routes.").required(),
    ];
    let subnet = [
        key("name", name(), "What other resources call it.").required(),
        key("ip_block", Shape::Cidr, "From /16 to /28, inside the VPC's block.").required(),
        key(
            "availability_zone",
            text(),
            "Its zone, or just the letter of one. Without it, the zones are taken in turn.",
        ),
        key("route_table", text(), "Its table. Without it, it can reach only the VPC."),
        key(
            "is_public",
            Shape::Bool,
            "Whether this basket's resources take it as public. Without it, it is if its table \
             routes to an internet gateway or a VPN gateway.",
        ),
        key("map_public_ips", Shape::Bool, "Give instances a public address.").default("false"),
        key("create_nat_gateway", Shape::Bool, "Put a NAT gateway in this public subnet.")
            .default("false"),
    ];
    let zone = Shape::MapOrText(vec![key("zone", text(), "Its name.").required()], "zone");
    let mut keys = vec![
        key(
            "ip_block",
            Shape::Cidr,
            "From /16 to /28. Without it, the first 10.N.0.0/16 that no other VPC of the basket, \
             nor this machine, is in.",
        ),
        key(
            "create_standard_subnets",
            Shape::Bool,
            "With no `subnets`, make one for each zone and table.",
        )
        .default("true"),
        key(
            "zone_count",
            Shape::Int(1, 6),
            "Use only this many of the zones that the account has here.",
        ),
        key("availability_zones", list(zone), "The zones to use. Without it, all of the region's."),
        key(
            "subnets",
            list(map(subnet.into_iter().chain(super::services::flow_log_keys()))),
            "An explicit layout.",
        ),
        key(
            "route_tables",
            list(map(table)),
            "Without it, `internet` (to `#INTERNET`) and `private` (to `#NAT`).",
        ),
        key("create_internet_gateway", Shape::Bool, "Attach an internet gateway.").default("true"),
        key("create_nat_gateway", Shape::Bool, "Make a NAT gateway even if no route uses it.")
            .default("false"),
        key(
            "nat_gateway_multi_az",
            Shape::Bool,
            "A NAT gateway in each zone, used by that zone's subnets.",
        )
        .default("false"),
        key("enable_dns_support", Shape::Bool, "Resolve names inside the VPC.").default("true"),
        key("enable_dns_hostnames", Shape::Bool, "Give instances DNS names.").default("true"),
        key("auto_accept_peers", Shape::Bool, "").no_effect("mudeck has no master to peer with"),
    ];
    keys.extend(
        super::services::keys().chain([super::peers::peers_key()]).chain(bastion::vpc_keys()),
    );
    keys
}
