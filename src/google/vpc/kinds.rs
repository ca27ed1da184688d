//! A network, its subnets, and the routers that give them NAT.

use ipnet::IpNet;

use crate::support::compute::Plain;
use crate::support::prelude::*;

pub static NETWORK: Plain = Plain::new(
    &KindInfo {
        fixed: &["autoCreateSubnetworks"],
        ..KindInfo::new("google.network", "network", Ownership::Named)
    },
    "networks",
    |network| json!({"autoCreateSubnetworks": network.flag("autoCreateSubnetworks")}),
);

pub static SUBNET: Plain = Plain {
    is_regional: true,
    // So that a private server reaches Google's own services with no NAT.
    extra: || json!({"privateIpGoogleAccess": true}),
    collides: |old, new| {
        let blocks = [old, new].map(|subnet| subnet.text("ipCidrRange").parse::<IpNet>());
        old["network"] == new["network"]
            && matches!(blocks, [Ok(old), Ok(new)] if old.contains(&new) || new.contains(&old))
    },
    ..Plain::new(
        &KindInfo {
            fixed: &["network", "ipCidrRange"],
            ..KindInfo::new("google.subnet", "subnet", Ownership::Named)
        },
        "subnetworks",
        |subnet| json!({"network": relative(subnet.text("network")), "ipCidrRange": subnet["ipCidrRange"]}),
    )
};

pub static ROUTER: Plain = Plain {
    is_regional: true,
    collides: |old, new| old["network"] == new["network"] && old["region"] == new["region"],
    ..Plain::new(
        &KindInfo {
            fixed: &["network"],
            ..KindInfo::new("google.router", "NAT gateway", Ownership::Named)
        },
        "routers",
        |router| {
            let nat = |nat: &Json| {
                ["name", "natIpAllocateOption", "sourceSubnetworkIpRangesToNat"]
                    .map(|field| (field, nat[field].clone()))
            };
            let nats: Json =
                router.items("nats").iter().map(|each| Json::from_iter(nat(each))).collect();
            json!({"network": relative(router.text("network")), "nats": nats})
        },
    )
};
