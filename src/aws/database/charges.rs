//! What a database's instance and storage are billed for.

use super::engine::{Dialect, is_aurora};
use super::settings::Database;
use crate::support::prelude::*;
use crate::support::prices::{self, LIKELY_USAGE, product};

const SERVICE: &str = "AmazonRDS";

/// The price list's words for an engine, and for its edition if it has several.
fn listed_engine(engine: &str) -> (&str, Option<&'static str>) {
    match engine {
        "postgres" => ("PostgreSQL", None),
        "mysql" => ("MySQL", None),
        "mariadb" => ("MariaDB", None),
        "aurora" | "aurora-mysql" => ("Aurora MySQL", None),
        "aurora-postgresql" => ("Aurora PostgreSQL", None),
        "oracle-se2" => ("Oracle", Some("Standard Two")),
        "oracle-ee" => ("Oracle", Some("Enterprise")),
        "sqlserver-ee" => ("SQL Server", Some("Enterprise")),
        "sqlserver-se" => ("SQL Server", Some("Standard")),
        "sqlserver-web" => ("SQL Server", Some("Web")),
        "sqlserver-ex" => ("SQL Server", Some("Express")),
        other => (other, None),
    }
}

pub fn of_cluster(cluster: &Database, at: &Surroundings) -> Vec<Charge> {
    let by_use = ["storage", "disk requests", "backups"].map(Charge::ByUse);
    by_use.into_iter().chain(managed_password(cluster, at)).collect()
}

pub fn of_instance(database: &Database, at: &Surroundings) -> Vec<Charge> {
    let mut charges = vec![instance(database, at)];
    if !is_aurora(&database.engine) {
        charges.extend(storage(database, at));
        charges.push(Charge::ByUse("backups"));
    }
    let is_public = database.publicly_accessible == Some(true);
    charges.extend(is_public.then(|| prices::public_addresses(at, 1)));
    charges.extend(managed_password(database, at));
    charges
}

fn managed_password(database: &Database, at: &Surroundings) -> Option<Charge> {
    (database.is_password_managed == Some(true)).then(|| prices::secret(at))
}

fn deployment(database: &Database) -> &'static str {
    if database.multi_az == Some(true) { "Multi-AZ" } else { "Single-AZ" }
}

fn instance(database: &Database, at: &Surroundings) -> Charge {
    let size = database.size.as_deref().unwrap_or_default();
    if size == "db.serverless" {
        return Charge::ByUse("serverless capacity");
    }
    let ((engine, edition), deployment) = (listed_engine(&database.engine), deployment(database));
    let usage = if deployment == "Multi-AZ" { "Multi-AZUsage" } else { "InstanceUsage" };
    let mut listed = product(at, SERVICE, "Database Instance")
        .with("instanceType", size)
        .with("databaseEngine", engine)
        .with("deploymentOption", deployment)
        .with(LIKELY_USAGE, format!("{usage}:{size}"));
    if let Some(edition) = edition {
        let is_included = database.license_model.as_deref() == Some("license-included")
            || Dialect::of(&database.engine) == Dialect::SqlServer;
        let licence = if is_included { "License included" } else { "Bring your own license" };
        listed = listed.with("databaseEdition", edition).with("licenseModel", licence);
    }
    listed.times(1, format!("{size} with {engine}, {deployment}"))
}

fn storage(database: &Database, at: &Surroundings) -> Vec<Charge> {
    let (Some(size), Some(storage_type)) = (database.storage, database.storage_type.as_deref())
    else {
        return vec![Charge::Unknown("the storage that it copies from its source".into())];
    };
    let (volume_type, usage, iops_usage) = match storage_type {
        "gp2" => ("General Purpose", "GP2-Storage", ""),
        "gp3" => ("General Purpose-GP3", "GP3-Storage", "GP3-PIOPS"),
        "io1" => ("Provisioned IOPS", "PIOPS-Storage", "PIOPS"),
        "standard" => ("Magnetic", "StorageUsage", ""),
        other => return vec![Charge::Unknown(format!("{size} GB of {other}"))],
    };
    let deployment = deployment(database);
    let prefix = if deployment == "Multi-AZ" { "RDS:Multi-AZ-" } else { "RDS:" };
    let listed = |family| product(at, SERVICE, family).with("deploymentOption", deployment);
    let space = listed("Database Storage")
        .with("volumeType", volume_type)
        .with(LIKELY_USAGE, format!("{prefix}{usage}"));
    let mut charges = vec![space.times(size, format!("{size} GB of {storage_type}, {deployment}"))];
    let free_iops = match (storage_type, Dialect::of(&database.engine), size) {
        ("gp3", Dialect::SqlServer, _) | ("gp3", Dialect::Oracle, ..200) => 3000,
        ("gp3", Dialect::Oracle, _) | ("gp3", _, 400..) => 12_000,
        ("gp3", ..) => 3000,
        _ => 0,
    };
    let iops = database.iops.unwrap_or_default() - free_iops;
    if iops > 0 && !iops_usage.is_empty() {
        let rate = listed("Provisioned IOPS").with(prices::USAGE, format!("{prefix}{iops_usage}"));
        charges.push(rate.times(iops, format!("{iops} IOPS of {storage_type}")));
    }
    charges.extend((storage_type == "standard").then_some(Charge::ByUse("disk requests")));
    charges
}
