//! The keys of a search domain.

use mudeck_basket::shape::{Key, Shape, key, list, map, pattern, text};

use crate::support::statements::resource_policy_keys;
use crate::support::{groups, network};

pub fn keys() -> Vec<Key> {
    let instance = || {
        pattern(
            r"[a-z][a-z0-9]*\.[a-z0-9]+(\.search|\.elasticsearch)?",
            "an instance type in lower case, such as t3.small.search",
        )
    };
    let pools = |user_about, identity_about| {
        let user = "a user pool's id: a region, `_`, and letters and digits";
        let identity = "an identity pool's id: a region, `:`, and a UUID in lower case";
        [
            key("user_pool_id", pattern(r"[\w-]+_[0-9a-zA-Z]+", user), user_about),
            key("identity_pool_id", pattern(r"[\w-]+:[0-9a-f-]+", identity), identity_about),
        ]
    };
    let [user_pool, identity_pool] = pools("The user pool.", "The identity pool.");
    let cognito = map([
        user_pool.required(),
        identity_pool.required(),
        key(
            "role_arn",
            pattern("arn:.+:role/.+", "a role's ARN, such as arn:aws:iam::123456789012:role/NAME"),
            "Without it, a role `NAMEcognitorole` is made.",
        ),
    ]);
    let mut keys = vec![
        key(
            "name",
            pattern(
                "[a-z][a-z0-9-]{1,60}",
                "2 to 61 lower-case letters, digits and `-`, beginning with a letter",
            ),
            "Unique among search domains.",
        )
        .required(),
        key(
            "domain_name",
            pattern(
                "[a-z][a-z0-9-]{2,27}",
                "3 to 28 lower-case letters, digits and `-`, beginning with a letter",
            ),
            "Its name in the cloud, which no other domain may have. Without it, one is made up.",
        ),
        key(
            "engine_version",
            text(),
            "Such as `OpenSearch_2.19`, the default for a new domain. A higher one upgrades it.",
        ),
        key("elasticsearch_version", text(), "Or an Elasticsearch version, such as `7.10`."),
        key(
            "instance_type",
            instance(),
            "Of the data nodes; `.search` and `.elasticsearch` both work.",
        )
        .default("t3.small.search"),
        key("instance_count", Shape::Int(1, 1002), "Data nodes; even, with `zone_aware`.")
            .default("1"),
        key(
            "zone_aware",
            Shape::Bool,
            "Spread the nodes over two zones, or over three named subnets.",
        )
        .default("false"),
        key("dedicated_masters", Shape::IntOf(&[0, 3, 5]), "Master nodes.").default("0"),
        key("master_instance_type", instance(), "Without it, `instance_type`."),
        key(
            "ebs_type",
            Shape::OneOf(&["gp3", "gp2", "io1", "standard", "none"]),
            "Without it, gp3 if the instance type allows, else gp2 or none.",
        ),
        key("ebs_size", Shape::Int(10, 36_864), "GiB on each node; 20 if not given."),
        key("ebs_iops", Shape::Int(1000, 80_000), "With no `ebs_type`, this means io1."),
        key(
            "ebs_throughput",
            Shape::Int(125, 2000),
            "For gp3, in MiB a second. Without it, the least for its size.",
        ),
        key("snapshot_hour", Shape::Int(0, 23), "The hour of the daily snapshot, in UTC.")
            .default("23"),
        key("kms_encryption_key_id", text(), "Encrypt at rest with this key instead of AWS's.")
            .alias(&["kms_key_id"]),
        key(
            "slow_logs",
            text(),
            "A log of this basket, or the name or ARN of a group that exists. Without it, a log \
             `NAME-slowlog` is made.",
        ),
        key("advanced_options", Shape::Free, "Cluster settings."),
        key(
            "access_policies",
            Shape::Free,
            "An IAM document. A statement with no `Resource` is about this domain.",
        ),
        key(
            "policies",
            list(map(resource_policy_keys("Who it is for. Without it, this account."))),
            "More statements, in short form. `#SELF` is the domain.",
        ),
        key("cognito", cognito, "Log in to Kibana with Cognito."),
        network::placement_key(
            "all_private",
            "The network. Without it, the endpoint is public, for the domain's whole life.",
            [],
        ),
    ];
    keys.extend(pools("The same as `cognito.user_pool_id`.", "And as `cognito.identity_pool_id`."));
    keys.extend(groups::keys());
    keys
}
