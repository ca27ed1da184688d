//! The keys of a database.

use mudeck_provider::compile::{region_shape, secret_name};

use super::engine;
use crate::support::datastore::{maintenance, parameters};
use crate::support::declaring::*;
use crate::support::{groups, kms, network};
use crate::{alarm, dnszone};

pub const SERVERLESS: &str = "db.serverless";

pub fn keys() -> Vec<Key> {
    let size = pattern(
        r"db\.(serverless|[a-z][a-z0-9-]*(\.[a-z0-9-]+)+)",
        "a class in lower case that begins with `db.`, such as db.t4g.micro",
    );
    let licences = &[
        "license-included",
        "bring-your-own-license",
        "general-public-license",
        "postgresql-license",
    ];
    let mut keys = vec![
        key(
            "engine",
            Shape::OneOf(engine::WORDS),
            "The engine. `oracle` is oracle-se2, and `aurora` is aurora-mysql.",
        )
        .required(),
        key(
            "engine_version",
            pattern(
                "[0-9][0-9A-Za-z._-]*",
                "a version such as 17 or 17.6: a digit, and then letters, digits, `.`, `_` and `-`",
            ),
            "`17` means the newest 17, and none the newest of all. That is chosen once.",
        ),
        key(
            "allow_major_version_upgrade",
            Shape::Bool,
            "Let `engine_version` move to another major version.",
        )
        .default("false"),
        key("size", size, "The instance class. For Aurora, `db.serverless` is Serverless v2."),
        key(
            "license_model",
            Shape::OneOf(licences),
            "Without it, the licence is included where AWS offers that.",
        ),
        network::placement_key(
            "all_private",
            "The network, with subnets in two zones. Without it, the default VPC.",
            [],
        ),
        key(
            "publicly_accessible",
            Shape::Bool,
            "Give it a public address. Its rules still say who may connect.",
        )
        .default("false"),
        key("port", Shape::Int(1150, 65_535), "Without it, the engine's usual one."),
        key("multi_az", Shape::Bool, "Keep a standby in another zone.").default("false"),
        key("multi_az_on_create", Shape::Bool, "The same."),
        key("multi_az_on_deploy", Shape::Bool, "The same.").alias(&["multi_az_on_groom"]),
        key(
            "backup_retention_period",
            Shape::Int(0, 35),
            "Days to keep backups: 7 if not given, and 0 for a replica.",
        ),
        key(
            "preferred_backup_window",
            maintenance::daily_window(),
            "In UTC. Without it, AWS picks one.",
        ),
        key(
            "db_parameter_group_parameters",
            parameters::shape(),
            "Parameters, for a group of its own.",
        ),
        key("parameter_group_family", text(), "Without it, that of the version."),
        key("option_group", text(), "An option group that exists."),
        key("option_group_options", list(text()), "Or options, for a group of its own."),
        key(
            "cloudwatch_logs",
            list(pattern(
                "[a-z][a-z-]*",
                "a log's name in lower-case letters and `-`, such as error",
            )),
            "Logs to export. They are kept for 14 days, and `mudeck logs` reads the first by name.",
        ),
        alarm::inline_key(),
        dnszone::inline_key(),
        key("run_sql_on_deploy", list(text()), "")
            .lacking("does not connect to databases; run the SQL from a server's `run_list`"),
        key("groomer", text(), "").no_effect("passwords are kept in the deploy's own vault"),
        key("dns_sync_wait", Shape::Bool, "")
            .no_effect("there is no master's DNS zone to wait for"),
        key("add_cluster_node", Shape::Bool, "")
            .no_effect("`cluster_node_count` says how many instances a cluster has"),
        key("db_family", text(), "").no_effect("`engine` says the same"),
    ];
    keys.extend(
        storage_keys().into_iter().chain(login_keys()).chain(copy_keys()).chain(cluster_keys()),
    );
    keys.extend(maintenance::keys().into_iter().chain(groups::keys()));
    keys
}

fn storage_keys() -> Vec<Key> {
    let types = Shape::OneOf(&["gp3", "gp2", "io1", "io2", "standard"]);
    vec![
        key(
            "storage",
            Shape::Int(5, 65_536),
            "In GiB; 20 if not given. It can grow, but not shrink.",
        ),
        key("max_storage", Shape::Int(22, 65_536), "Let AWS grow it up to this, as it fills."),
        key("storage_type", types, "gp3 if not given."),
        key("iops", Shape::Int(1000, 256_000), "For io1 and io2, and for gp3 from 400 GiB."),
        key("storage_encrypted", Shape::Bool, "True if not given. A copy is as its source is."),
        kms::kms_key("Encrypt with this KMS key instead of RDS's own."),
    ]
}

fn login_keys() -> Vec<Key> {
    let vault = map([
        key("vault", secret_name(), "A named vault of `mudeck secret`.").default("database"),
        key("item", secret_name(), "The secret.").default("credentials"),
        key("password_field", text(), "Its field that is the password.").default("password"),
    ]);
    vec![
        key(
            "master_user",
            pattern(
                "[A-Za-z][A-Za-z0-9_]{0,15}",
                "a letter, and at most 15 more letters, digits and `_`",
            ),
            "`dbadmin` if not given.",
        ),
        key(
            "db_name",
            pattern(
                "[A-Za-z][A-Za-z0-9_]{0,63}",
                "a letter, and at most 63 more letters, digits and `_`",
            ),
            "The first database; `app` if not given. SQL Server makes none.",
        ),
        key("auth_vault", vault, "Take the password from here. Without it, one is made."),
        key(
            "manage_master_user_password",
            Shape::Bool,
            "Have RDS make the password, keep it and rotate it.",
        )
        .default("false"),
    ]
}

fn copy_keys() -> Vec<Key> {
    let styles = &["new", "existing_snapshot", "new_snapshot", "point_in_time", "existing"];
    let database = || Shape::MapOrText(reference_keys(&["db_name"], &["db_id"]), "name");
    vec![
        key(
            "creation_style",
            Shape::OneOf(styles),
            "Start empty, from a snapshot, from a new snapshot of a database, or from a database \
             as it was at `restore_time`. `existing` is `new_snapshot`.",
        )
        .default("new"),
        key(
            "source",
            database(),
            "That snapshot or database: one of this basket, or its name in AWS.",
        )
        .alias(&["identifier"]),
        key("restore_time", text(), "Such as 2026-03-01T12:00:00Z; `latest` if not given."),
        key(
            "read_replica_of",
            database(),
            "Make it a replica of this database: a sibling, or a name or ARN in AWS.",
        ),
        key("create_read_replica", Shape::Bool, "Also make a replica, `NAME-replica`.")
            .default("false"),
        key(
            "read_replica_region",
            region_shape(),
            "Put that replica in the default VPC of this region.",
        ),
    ]
}

fn cluster_keys() -> Vec<Key> {
    let capacity =
        || numeric(r"[0-9]{1,3}(\.[05])?", "a whole or half number of capacity units, up to 256");
    let scaling = map([
        key(
            "min_capacity",
            capacity(),
            "The least; 0.5 if not given. At 0 it pauses when it is idle.",
        ),
        key("max_capacity", capacity(), "The most.").default("4"),
        key("auto_pause", Shape::Bool, "The same as `min_capacity: 0`.").default("false"),
        key("seconds_until_auto_pause", Shape::Seconds(300, 86_400), "300 if not given."),
    ]);
    let modes = &["provisioned", "serverless", "parallelquery", "global", "multimaster"];
    vec![
        key("create_cluster", Shape::Bool, "Use the Aurora edition of `postgres` or `mysql`.")
            .default("false"),
        key(
            "cluster_node_count",
            Shape::Int(1, 16),
            "Aurora's instances, the writer among them; 2 if not given.",
        ),
        key(
            "cluster_mode",
            Shape::OneOf(modes),
            "`serverless` is `size: db.serverless`. The last three are not offered.",
        ),
        key("serverless_scaling", scaling, "The range of each Serverless v2 instance."),
        key(
            "cluster_parameter_group_parameters",
            parameters::shape(),
            "Parameters of an Aurora cluster as a whole.",
        ),
    ]
}
