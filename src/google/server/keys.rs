//! A server's keys in a basket.

use mudeck_provider::grooming;

use super::metadata_keys::metadata_key;
use super::{imaging, storage};
use crate::firewall_rule::rule_shape;
use crate::support::declaring::*;
use crate::support::{identity, network};

pub fn keys() -> Vec<Key> {
    let octet = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    let ipv4 = || {
        let rule = "an IPv4 address: four numbers from 0 to 255, with no leading zeros";
        pattern(&format!(r"{octet}(\.{octet}){{3}}"), rule)
    };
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
    let script = vec![
        key("path", text(), "The file, found as an include is.").required(),
        key("use_erb", Shape::Bool, "Render it as a template first.").default("true"),
        key("skip_std", Shape::Bool, "")
            .no_effect("mudeck adds only what it needs in order to log in"),
    ];
    let route = map([
        key("destination_network", Shape::Cidr, "Where to.").default("0.0.0.0/0"),
        key("gateway", Shape::OneOf(&["#INTERNET"]), "Through the internet gateway.")
            .never_null("put `#INTERNET` in quotes"),
        key("nat_host_name", text(), "Or through this server of the basket."),
    ]);
    let mut keys = vec![
        key(
            "size",
            machine_shape(),
            "The machine type, or AWS's nearest. Changing it stops the server for a while.",
        )
        .required(),
        key(
            "image_id",
            pattern(
                "[a-z0-9.:/-]+",
                "an image or a family, in lower-case letters, digits, `.`, `:`, `/` and `-`",
            ),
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
            "The administrator whose password is fetched, or set from `windows_auth_vault`.",
        )
        .alias(&["windows_admin_user"])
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
            "userdata_script",
            Shape::MapOrText(script, "path"),
            "Its startup script, which Google runs at every boot.",
        ),
        metadata_key(
            "Its metadata. What others have put there is kept. The lines of `ssh-keys` stand \
             beside mudeck's own.",
        ),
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
        imaging::image_key(),
    ];
    keys.extend(storage::keys());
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
