//! The keys of a server.

use mudeck_basket::shape::{Key, Shape, key, list, map, pattern, text};
use mudeck_provider::grooming;

use super::{imaging, storage};
use crate::support::{bastion, groups, kms, network};
use crate::{alarm, dnszone, loadbalancer};

pub fn keys() -> Vec<Key> {
    let ipv4 = || {
        let byte = "(25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])";
        pattern(
            &format!(r"{byte}(\.{byte}){{3}}"),
            "an IPv4 address: four numbers from 0 to 255, such as 10.0.1.25",
        )
    };
    let static_ip = map([
        key(
            "ip",
            ipv4(),
            "One that the account has and that is free. Without it, one is allocated.",
        ),
        key("assign_ip", Shape::Bool, "Whether to have one at all.").default("true"),
    ]);
    let script = vec![
        key("path", text(), "The file, found as an include is.").required(),
        key(
            "use_erb",
            Shape::Bool,
            "Render it as a template first. False sends it as it is, even if it is compressed.",
        )
        .default("true"),
        key("skip_std", Shape::Bool, "")
            .no_effect("mudeck adds only what it needs in order to log in"),
    ];
    let mut keys = vec![
        key("size", text(), "The instance type. Changing it stops the server for a while.")
            .required(),
        key(
            "image_id",
            pattern(
                "ami-[0-9a-f]{8,17}",
                "`ami-` and 8 to 17 of the characters 0-9 and a-f, such as ami-0abc1234",
            ),
            "An image to use instead of a stock one.",
        )
        .alias(&["ami_id"]),
        key(
            "platform",
            text(),
            "A stock image: `amazon2023`, `ubuntu22`, `ubuntu24`, `debian12`, `rhel9`, `rocky9`, \
             `alma9`, `centos9` or `win2k22`. A bare name means the newest.",
        )
        .default("linux"),
        key("ssh_user", grooming::login_name(), "The login. Without it, the platform's."),
        network::placement_key(
            "public",
            "The network and subnet. More subnets of the same zone become more interfaces. \
             Without it, the default VPC.",
            bastion::block_keys(),
        ),
        key(
            "associate_public_ip",
            Shape::Bool,
            "Give it a public address. Without it, true when `subnet_pref` is public.",
        ),
        key("static_ip", static_ip, "An Elastic IP."),
        key("private_ip", ipv4(), "A fixed private address."),
        key("add_private_ips", Shape::Int(0, 49), "How many more private addresses it has."),
        key("src_dst_check", Shape::Bool, "Drop traffic that is for others.").default("true"),
        key("monitoring", Shape::Bool, "Detailed CloudWatch metrics.").default("true"),
        storage::storage_key(),
        kms::kms_key("The KMS key of all its volumes. Changing it replaces the server."),
        key(
            "userdata_script",
            Shape::MapOrText(script, "path"),
            "A script for the first boot. Changing it replaces the server.",
        ),
        key(
            "generate_iam_role",
            Shape::Bool,
            "Make a role of the same name. True unless there is an `iam_role`.",
        ),
        key("iam_role", text(), "A role of this basket, or an instance profile that exists."),
        key("canned_iam_policies", list(text()), "Managed policies for its own role."),
        key(
            "iam_policies",
            list(Shape::Free),
            "IAM documents for its own role, each under its name.",
        ),
        key(
            "windows_admin_username",
            text(),
            "The name that a Windows server's administrator is given at its first boot.",
        )
        .default("Administrator"),
        imaging::image_key(),
    ];
    keys.extend(groups::keys());
    keys.extend([loadbalancer::members::joining_key(), loadbalancer::members::rollout_key()]);
    keys.extend([alarm::inline_key(), dnszone::inline_key()]);
    keys.extend(grooming::keys());
    keys
}
