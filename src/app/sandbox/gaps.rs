//! The Python that gives moto the calls which it lacks.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use mudeck_store::Home;

macro_rules! files {
    ($($name:literal),+) => { [$(($name, include_str!($name))),+] };
}

const FILES: [(&str, &str); 29] = files!(
    "sitecustomize.py",
    "moto_gaps/__init__.py",
    "moto_gaps/balancers.py",
    "moto_gaps/buckets.py",
    "moto_gaps/caches.py",
    "moto_gaps/cdns.py",
    "moto_gaps/databases.py",
    "moto_gaps/ecs.py",
    "moto_gaps/ecs_clock.py",
    "moto_gaps/ecs_clusters.py",
    "moto_gaps/ecs_definitions.py",
    "moto_gaps/ecs_interface.py",
    "moto_gaps/ecs_output.py",
    "moto_gaps/ecs_place.py",
    "moto_gaps/ecs_providers.py",
    "moto_gaps/ecs_records.py",
    "moto_gaps/ecs_scaling.py",
    "moto_gaps/ecs_scheduler.py",
    "moto_gaps/ecs_services.py",
    "moto_gaps/ecs_task.py",
    "moto_gaps/ecs_tasks.py",
    "moto_gaps/file_systems.py",
    "moto_gaps/log_lines.py",
    "moto_gaps/members.py",
    "moto_gaps/pace.py",
    "moto_gaps/pools.py",
    "moto_gaps/prices.py",
    "moto_gaps/service.py",
    "moto_gaps/vitals.py"
);

/// Returns the folder that must be on the emulator's `PYTHONPATH`.
pub fn write(home: &Home) -> Result<PathBuf> {
    let folder = home.path("emulator-gaps");
    fs::create_dir_all(folder.join("moto_gaps"))
        .and_then(|()| FILES.iter().try_for_each(|(name, code)| fs::write(folder.join(name), code)))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(folder)
}
