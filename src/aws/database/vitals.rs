//! The health and the metrics of an instance or a cluster.

use mudeck_model::Record;

use super::engine::is_aurora;
use super::life::{IS_REPLICATION_BROKEN, STATUS};
use crate::support::datastore::ENGINE;
use crate::support::prelude::*;

/// A change that waits for its window is no fault, and the note names it.
pub fn health<K>(observed: &Observed<K>) -> Option<Health> {
    let (status, note) = (observed.get(STATUS), observed.get(NOTE));
    let with_note = || if note.is_empty() { status.into() } else { format!("{status}; {note}") };
    match status {
        "stopped" | "stopping" => Some(HealthState::Down.because(format!("it is {status}"))),
        _ if observed.value(IS_REPLICATION_BROKEN) => Some(HealthState::Degraded.because(note)),
        "backing-up" => Some(HealthState::Ok.because(with_note())),
        _ if observed.phase == Phase::Ready => Some(HealthState::Ok.because(with_note())),
        _ => None,
    }
}

pub fn metrics(record: &Record, dimension: &str) -> Vec<Metric> {
    let database = Measured::new("AWS/RDS", dimension, &record.name);
    let mut metrics = vec![
        database.cpu(),
        database.average("Connections", "DatabaseConnections", Unit::Count("")),
        database.average("Free memory", "FreeableMemory", Unit::Bytes),
    ];
    // Aurora's storage grows by itself.
    if !record.outputs.text(ENGINE).is_some_and(is_aurora) {
        metrics
            .insert(1, database.metric("Minimum", "Free space", "FreeStorageSpace", Unit::Bytes));
    }
    metrics
}
