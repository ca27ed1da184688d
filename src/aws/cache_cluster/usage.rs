//! What is measured of a cache, and what it is billed for.

use mudeck_model::Record;

use super::nodes::FIRST_CLUSTER;
use super::settings::Cache;
use crate::support::prelude::*;
use crate::support::prices::{LIKELY_USAGE, product};

/// Those of its first node, or of all of Memcached's.
pub fn metrics(record: &Record) -> Vec<Metric> {
    let Some(cluster) = record.outputs.text(FIRST_CLUSTER) else { return Vec::new() };
    let cache = Measured::new("AWS/ElastiCache", "CacheClusterId", cluster);
    vec![
        cache.cpu(),
        cache.average("Free memory", "FreeableMemory", Unit::Bytes),
        cache.average("Connections", "CurrConnections", Unit::Count("")),
        cache.per_minute("Evictions", "Evictions", "a minute"),
    ]
}

pub fn charges(cache: &Cache, at: &Surroundings) -> Vec<Charge> {
    let (size, count) = (cache.size.as_deref().unwrap_or_default(), cache.node_count.unwrap_or(1));
    let engine = match cache.engine.as_str() {
        "valkey" => "Valkey",
        "redis" => "Redis",
        "memcached" => "Memcached",
        other => other,
    };
    let node = product(at, "AmazonElastiCache", "Cache Instance")
        .with("instanceType", size)
        .with("cacheEngine", engine)
        .with(LIKELY_USAGE, format!("NodeUsage:{size}"));
    let mut charges = vec![node.times(count, format!("{count} x {size} with {engine}"))];
    charges.extend((cache.snapshot_days > Some(0)).then_some(Charge::ByUse("backups")));
    charges
}
