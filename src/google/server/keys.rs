//! A server's keys in a basket.

use mudeck_provider::grooming;

use crate::firewall_rule::rule_shape;
use crate::support::declaring::*;
use crate::support::{identity, network};

pub fn metadata_key(about: &'static str) -> Key {
    let item = [
        key("key", pattern("[A-Za-z0-9_-]{1,128}", "letters, digits, `_` and `-`"), "Its name.")
            .required(),
        key("value", text(), "Its value.").nullable().required(),
    ];
    key("metadata", list(map(item)), about)
}

pub fn keys() -> Vec<Key> {
    let ipv4 = || pattern(r"[0-9]{1,3}(\.[0-9]{1,3}){3}", "an IPv4 address");
    let placing = [
        network::subnet_key(),
        key(
            "subnet_pref",
            Shape::OneOf(&["public", "private", "any", "all", "all_public", "all_private"]),
            "`private` means no public address.",
        )
        .default("public"),
        key("nat_host_name", text(), "The bastion: a server of this basket."),
    ];
    let static_ip = map([
        key(
            "ip",
            ipv4(),
            "One that the project has reserved, and that is free. Without it, one is reserved.",
        ),
        key("assign_ip", Shape::Bool, "Whether to have one at all.").default("true"),
    ]);
    let disk = [
        key("size", Shape::Int(10, 65_536), "In GB.").required(),
        key(
            "device",
            pattern("[A-Za-z0-9/_-]{1,63}", "a device's name"),
            "Its last word names it in /dev/disk/by-id.",
        ),
        key(
            "volume_type",
            pattern("(pd|hyperdisk)-[a-z-]+", "a disk type, such as pd-ssd"),
            "Without it, the usual one for its `size`.",
        ),
        key("encrypted", Shape::Bool, "").no_effect("Google encrypts every disk"),
    ];
    let script = vec![
        key("path", text(), "The file, found as an include is.").required(),
        key("use_erb", Shape::Bool, "Render it as a template first.").default("true"),
        key("skip_std", Shape::Bool, "").no_effect("mudeck adds no script of its own"),
    ];
    let route = map([
        key("destination_network", Shape::Cidr, "Where to.").default("0.0.0.0/0"),
        key("gateway", Shape::OneOf(&["#INTERNET"]), "Through the internet gateway.")
            .never_null("put `#INTERNET` in quotes"),
        key("nat_host_name", text(), "Or through this server of the basket."),
    ]);
    let image = [
        key("family", network_tag(), "The image family to put it in."),
        key("copy_to_regions", list(text()), "").no_effect("an image is global"),
    ];
    let mut keys = vec![
        key(
            "size",
            pattern("[a-z0-9.-]+", "a machine type, such as e2-small"),
            "The machine type, or AWS's nearest. Changing it stops the server for a while.",
        )
        .required(),
        key(
            "image_id",
            pattern("[a-z0-9.:/-]+", "an image, or PROJECT/FAMILY"),
            "An image or a family, as `NAME`, `PROJECT/NAME` or a link. The boot disk is as large \
             as it needs.",
        ),
        key(
            "platform",
            text(),
            "A stock image: `debian12`, `debian13`, `ubuntu22`, `ubuntu24`, `rhel9`, `rocky9`, \
             `centos9` or `win2k22`. `linux` is Debian.",
        )
        .default("linux"),
        key("availability_zone", zone_shape(), "Without it, one of its region is chosen."),
        key("ssh_user", grooming::login_name(), "The login, which is made at boot.")
            .default("muadmin"),
        key(
            "windows_admin_username",
            grooming::login_name(),
            "The administrator whose password is fetched.",
        )
        .default("muadmin"),
        network::block_key(placing),
        key(
            "associate_public_ip",
            Shape::Bool,
            "Give it a public address. Without it, as `subnet_pref` says.",
        ),
        key("static_ip", static_ip, "A reserved public address."),
        key("private_ip", ipv4(), "A fixed private address."),
        key("src_dst_check", Shape::Bool, "Drop traffic that is for others.").default("true"),
        key(
            "storage",
            list(map(disk.into_iter().chain(not_offered(&[
                "iops",
                "snapshot_id",
                "delete_on_termination",
            ])))),
            "More disks, which go with it. Changing them replaces the server.",
        ),
        key(
            "userdata_script",
            Shape::MapOrText(script, "path"),
            "Its startup script, which Google runs at every boot.",
        ),
        metadata_key("Its metadata. What others have put there is kept."),
        key("network_tags", list(network_tag()), "What firewall rules and routes know it by."),
        key("routes", list(route), "Routes for this server alone."),
        key(
            "ingress_rules",
            list(rule_shape()),
            "Rules for this server alone, as the firewall_rule `serverNAME`.",
        ),
        key(
            "add_firewall_rules",
            list(Shape::MapOrText(
                vec![key("name", text(), "Its name.").required().alias(&["rule_name"])],
                "name",
            )),
            "Rule sets of this basket, whose `target_tags` it takes.",
        ),
        identity::scopes_key(),
        key(
            "create_image",
            map(image.into_iter().chain(not_offered(&["public", "image_then_destroy"]))),
            "Make an image of its boot disk, once, after it is groomed and while it runs. The \
             image is `image/NAME`, and outlasts a cleanup unless `--only` names it.",
        ),
    ];
    keys.extend(identity::keys());
    keys.extend(not_offered(&[
        "loadbalancers",
        "alarms",
        "dns_records",
        "add_private_ips",
        "existing_deploys",
    ]));
    keys.extend(grooming::keys().into_iter().filter(|key| key.name != "existing_deploys"));
    keys
}
