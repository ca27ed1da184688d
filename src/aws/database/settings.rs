//! What is wanted of an instance or a cluster, and what a change to each setting takes.

use std::collections::BTreeSet;

use mudeck_model::CautionKind;
use mudeck_provider::remote::StoredPassword;

use super::engine::Dialect;
use crate::support::datastore::maintenance::Timing;
use crate::support::datastore::versions::{is_same_major, numbers};
use crate::support::prelude::*;

/// A database that is one instance. A cluster, its members and a replica each have some of the same
/// settings, and leave the rest as None.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Database<T: Text = String> {
    #[effect(replaces)]
    pub engine: T,
    #[effect(by = version_effect)]
    pub engine_version: Option<T>,
    #[effect(by = restarts)]
    pub size: Option<T>,
    #[effect(in_place, key = "serverless_scaling")]
    pub scaling: Option<Scaling>,
    #[effect(by = storage_effect, key = "storage", about = "in GiB")]
    pub storage: Option<i32>,
    /// Zero if it does not grow by itself.
    #[effect(in_place)]
    pub max_storage: Option<i32>,
    #[effect(by = changes_storage)]
    pub storage_type: Option<T>,
    #[effect(by = changes_storage)]
    pub iops: Option<i32>,
    #[effect(replaces)]
    pub storage_encrypted: Option<bool>,
    #[effect(replaces, key = "kms_key_id")]
    pub kms_key: Option<T>,
    #[effect(replaces)]
    pub master_user: Option<T>,
    #[effect(replaces)]
    pub db_name: Option<T>,
    /// The cloud does not show it.
    #[effect(replaces, key = "source restore_time creation_style")]
    pub origin: Option<Origin<T>>,
    /// The source's name, or its ARN if it is in another region.
    #[effect(replaces)]
    pub read_replica_of: Option<T>,
    #[effect(replaces, about = "its cluster")]
    pub cluster: Option<T>,
    #[effect(replaces, key = "vpc", about = "its subnet group")]
    pub subnet_group: Option<T>,
    #[effect(in_place, key = "add_firewall_rules", about = "with its own")]
    pub group_ids: Option<BTreeSet<T>>,
    #[effect(by = port_effect)]
    pub port: Option<i32>,
    #[effect(in_place)]
    pub publicly_accessible: Option<bool>,
    #[effect(by = changes_zones)]
    pub multi_az: Option<bool>,
    #[effect(by = backups_effect, key = "backup_retention_period", about = "in days")]
    pub backup_days: Option<i32>,
    #[effect(in_place, key = "preferred_backup_window")]
    pub backup_window: Option<T>,
    #[effect(in_place, key = "preferred_maintenance_window")]
    pub maintenance_window: Option<T>,
    #[effect(in_place, key = "auto_minor_version_upgrade")]
    pub upgrades_minor: Option<bool>,
    #[effect(by = restarts)]
    pub license_model: Option<T>,
    #[effect(by = parameters_effect, about = "its parameter group")]
    pub parameter_group: Option<T>,
    /// A cluster's major upgrade has to name the new group of its members too.
    #[effect(in_place, unobserved, internal = "its members' parameter group")]
    pub member_parameter_group: Option<T>,
    /// A digest of them, which says when a restart may be due.
    #[effect(by = parameters_effect, internal = "its parameters")]
    pub parameters: Option<String>,
    #[effect(by = changes_options)]
    pub option_group: Option<T>,
    #[effect(in_place, key = "cloudwatch_logs")]
    pub logs: Option<BTreeSet<T>>,
    #[effect(by = password_effect, key = "manage_master_user_password")]
    pub is_password_managed: Option<bool>,
    #[effect(in_place, unobserved, internal = "where its password is kept")]
    pub password: Option<StoredPassword>,
    #[effect(by = password_effect, internal = "its password")]
    pub password_version: Option<T>,
    #[effect(in_place, about = "deletion protection")]
    pub deletion_protection: Option<bool>,
    #[effect(in_place, unobserved)]
    pub apply_immediately: bool,
    /// The keys whose changes wait for the window. It is only ever observed.
    #[effect(in_place, internal = "what waits for its window")]
    pub waiting: Option<Vec<String>>,
}

same_settings! {
    /// An Aurora cluster, which holds the data.
    Cluster(Database)
}

same_settings! {
    /// One of a cluster's instances.
    ClusterMember(Database)
}

same_settings! {
    /// An instance that follows another, and can only be read.
    Replica(Database)
}

/// The range of an Aurora Serverless v2 cluster, in capacity units.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scaling {
    pub min_capacity: f64,
    pub max_capacity: f64,
    /// Only one whose least is zero pauses.
    pub seconds_until_auto_pause: Option<i32>,
}

/// What a database is restored from.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin<T: Text = String> {
    /// A snapshot, or the database that is wound back.
    pub source: T,
    /// None for a snapshot. Otherwise a time, or `LATEST`.
    pub restore_time: Option<T>,
}

pub const LATEST: &str = "latest";

fn timing<'a>(have: &'a Database, want: &'a Database) -> Timing<'a> {
    Timing {
        is_immediate: want.apply_immediately,
        window: want.maintenance_window.as_deref().or(have.maintenance_window.as_deref()),
        waiting: have.waiting.as_deref().unwrap_or_default(),
    }
}

fn restarts(have: &Database, want: &Database) -> Effect {
    timing(have, want).restarts()
}

fn changes_storage(have: &Database, want: &Database) -> Effect {
    timing(have, want).changes("storage")
}

fn changes_zones(have: &Database, want: &Database) -> Effect {
    timing(have, want).changes("standby")
}

fn changes_options(have: &Database, want: &Database) -> Effect {
    timing(have, want).changes("option group")
}

impl Database {
    /// Whether the wanted version is of another major than this one's.
    pub fn changes_major(&self, want: &Self) -> bool {
        let length = Dialect::of(&self.engine).major_length();
        let versions = self.engine_version.as_ref().zip(want.engine_version.as_ref());
        versions.is_some_and(|(old, new)| !is_same_major(old, new, length))
    }
}

fn version_effect(have: &Database, want: &Database) -> Effect {
    let [old, new] =
        [have, want].map(|it| numbers(it.engine_version.as_deref().unwrap_or_default()));
    if new < old {
        return Effect::Replace;
    }
    restarts(have, want).and(CautionKind::Irreversible.says("an engine cannot be downgraded"))
}

fn storage_effect(have: &Database, want: &Database) -> Effect {
    if want.storage < have.storage {
        return Effect::Replace;
    }
    let caution = CautionKind::Irreversible.says("storage that has grown cannot shrink");
    changes_storage(have, want).and(caution)
}

fn port_effect(_: &Database, _: &Database) -> Effect {
    Effect::interrupts("it restarts now, since a new port does not wait for the window")
}

fn backups_effect(have: &Database, want: &Database) -> Effect {
    let (old, new) = (have.backup_days.unwrap_or_default(), want.backup_days.unwrap_or_default());
    let effect = if old == 0 || new == 0 { restarts(have, want) } else { Effect::InPlace };
    if new >= old {
        return effect;
    }
    effect.and(
        CautionKind::Data.says(format!("its backups that are older than {new} days will be lost")),
    )
}

fn parameters_effect(_: &Database, want: &Database) -> Effect {
    if want.apply_immediately {
        return Effect::interrupts("it restarts now if a parameter needs that");
    }
    Effect::InPlace.and(CautionKind::Note.says(
        "a parameter that needs a restart waits for the next one; `apply_immediately: true` \
         restarts it now",
    ))
}

fn password_effect(_: &Database, _: &Database) -> Effect {
    Effect::interrupts("its password changes now, and a client that keeps the old one is refused")
}
