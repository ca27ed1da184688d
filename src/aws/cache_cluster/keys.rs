//! The keys of a cache.

use super::settings::MEMCACHED;
use crate::support::datastore::{maintenance, parameters};
use crate::support::declaring::*;
use crate::support::{groups, kms, network};
use crate::{alarm, dnszone};

pub fn keys() -> Vec<Key> {
    let styles = &["new", "existing_snapshot", "new_snapshot"];
    let mut keys = vec![
        key("engine", Shape::OneOf(&["valkey", "redis", MEMCACHED]), "The engine.")
            .default("valkey"),
        key(
            "engine_version",
            pattern(
                r"[0-9]+(\.[0-9]+){1,2}|6\.x",
                "two or three numbers with dots between them, such as 8.1; or 6.x",
            ),
            "Without it, the newest when the cache is made.",
        ),
        key(
            "size",
            pattern(
                r"cache\.[a-z][a-z0-9]*\.[a-z0-9]+",
                "a node type in lower case that begins with `cache.`, such as cache.t4g.micro",
            ),
            "The node type.",
        )
        .required(),
        key(
            "node_count",
            Shape::Int(1, 60),
            "For Valkey and Redis, a primary and up to five replicas, which take over if it fails.",
        )
        .default("1"),
        key("multi_az", Shape::Bool, "Spread the nodes over zones. True if there are several."),
        key("port", Shape::Int(1025, 65_535), "Without it, the engine's usual one."),
        network::placement_key(
            "all_private",
            "The network. Without it, the basket's only VPC, or else the default VPC.",
            [],
        ),
        key("transit_encryption", Shape::Bool, "Take only TLS connections. True if not given.")
            .alias(&["transit_encryption_enabled"]),
        key(
            "at_rest_encryption",
            Shape::Bool,
            "Encrypt its disks and its snapshots. True if not given.",
        )
        .alias(&["at_rest_encryption_enabled"]),
        kms::kms_key("Encrypt those with this KMS key instead of ElastiCache's own."),
        key(
            "snapshot_retention_limit",
            Shape::Int(0, 35),
            "Days to keep daily snapshots; 1 if not given.",
        ),
        key("snapshot_window", maintenance::daily_window(), "In UTC. Without it, AWS picks one."),
        key(
            "creation_style",
            Shape::OneOf(styles),
            "Start empty, from a snapshot, or from a new snapshot of a cache.",
        )
        .default("new"),
        key("identifier", text(), "The name in AWS of that snapshot or cache.").alias(&["source"]),
        key(
            "snapshot_arn",
            pattern(
                "arn:.+:s3:::.+",
                "the ARN of a file in S3, such as arn:aws:s3:::bucket/dump.rdb",
            ),
            "Or start from this RDB file.",
        ),
        key(
            "parameter_group_parameters",
            parameters::shape(),
            "Parameters, for a group of its own.",
        ),
        key("parameter_group_family", text(), "Without it, that of the version."),
        key("notification_arn", text(), "The ARN of a topic that is told of its events."),
        key("create_replication_group", Shape::Bool, "")
            .no_effect("Valkey and Redis are always made as one"),
        key("dns_sync_wait", Shape::Bool, "")
            .no_effect("there is no master's DNS zone to wait for"),
        alarm::inline_key(),
        dnszone::inline_key(),
    ];
    keys.extend(maintenance::keys().into_iter().chain(groups::keys()));
    keys
}
