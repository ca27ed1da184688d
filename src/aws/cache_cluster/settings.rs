//! What is wanted of a cache, and what a change to each setting takes.

use std::collections::BTreeSet;

use mudeck_model::CautionKind;

use crate::support::datastore::maintenance::Timing;
use crate::support::datastore::versions::numbers;
use crate::support::prelude::*;

pub const MEMCACHED: &str = "memcached";

/// Valkey or Redis: a replication group, even of one node. Memcached has some of the same settings,
/// and leaves the rest as None.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Cache<T: Text = String> {
    #[effect(replaces)]
    pub engine: T,
    #[effect(by = version_effect)]
    pub engine_version: Option<T>,
    #[effect(by = size_effect)]
    pub size: Option<T>,
    #[effect(by = count_effect)]
    pub node_count: Option<i32>,
    #[effect(in_place, key = "node_count", about = "whether it fails over")]
    pub fails_over: Option<bool>,
    #[effect(in_place)]
    pub multi_az: Option<bool>,
    #[effect(replaces)]
    pub port: Option<i32>,
    #[effect(replaces, key = "vpc", about = "its subnet group")]
    pub subnet_group: Option<T>,
    #[effect(in_place, key = "add_firewall_rules", about = "with its own")]
    pub group_ids: BTreeSet<T>,
    #[effect(replaces)]
    pub transit_encryption: Option<bool>,
    #[effect(replaces)]
    pub at_rest_encryption: Option<bool>,
    #[effect(replaces, key = "kms_key_id")]
    pub kms_key: Option<T>,
    /// A snapshot's name, or the ARN of a file in S3. The cloud does not show it.
    #[effect(replaces, key = "identifier snapshot_arn")]
    pub origin: Option<T>,
    #[effect(by = snapshots_effect, key = "snapshot_retention_limit", about = "in days")]
    pub snapshot_days: Option<i32>,
    #[effect(in_place)]
    pub snapshot_window: Option<T>,
    #[effect(in_place, key = "preferred_maintenance_window")]
    pub maintenance_window: Option<T>,
    #[effect(in_place, key = "auto_minor_version_upgrade")]
    pub upgrades_minor: Option<bool>,
    #[effect(in_place, about = "its parameter group")]
    pub parameter_group: Option<T>,
    /// Empty for none.
    #[effect(in_place, key = "notification_arn")]
    pub topic: Option<T>,
    #[effect(in_place, unobserved)]
    pub apply_immediately: bool,
    /// The keys whose changes wait for the window. It is only ever observed.
    #[effect(in_place, internal = "what waits for its window")]
    pub waiting: Option<Vec<String>>,
}

same_settings! {
    /// A Memcached cluster, which keeps nothing on disk.
    Memcached(Cache)
}

fn timing<'a>(have: &'a Cache, want: &'a Cache) -> Timing<'a> {
    Timing {
        is_immediate: want.apply_immediately,
        window: want.maintenance_window.as_deref().or(have.maintenance_window.as_deref()),
        waiting: have.waiting.as_deref().unwrap_or_default(),
    }
}

fn version_effect(have: &Cache, want: &Cache) -> Effect {
    let [old, new] =
        [have, want].map(|it| numbers(it.engine_version.as_deref().unwrap_or_default()));
    if new < old {
        return Effect::Replace;
    }
    timing(have, want)
        .restarts()
        .and(CautionKind::Irreversible.says("an engine cannot be downgraded"))
}

fn size_effect(have: &Cache, want: &Cache) -> Effect {
    if want.engine == MEMCACHED { Effect::Replace } else { timing(have, want).restarts() }
}

fn count_effect(have: &Cache, want: &Cache) -> Effect {
    match want.engine == MEMCACHED {
        true => timing(have, want).changes("set of nodes"),
        false => Effect::InPlace,
    }
}

fn snapshots_effect(have: &Cache, want: &Cache) -> Effect {
    match want.snapshot_days.filter(|_| want.snapshot_days < have.snapshot_days) {
        Some(days) => Effect::loses_data(format!(
            "its snapshots that are older than {days} days will be lost"
        )),
        None => Effect::InPlace,
    }
}
