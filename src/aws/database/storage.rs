//! The disk, the standby and the licence of a database that is one instance.

use super::engine::Dialect;
use super::settings::Database;
use crate::support::datastore::{number, word};
use crate::support::declaring::*;

/// The keys that Aurora cannot honour.
pub const OWN_KEYS: &[&str] = &[
    "max_storage",
    "storage_type",
    "iops",
    "license_model",
    "option_group",
    "option_group_options",
];
const MULTI_AZ_KEYS: [&str; 3] = ["multi_az", "multi_az_on_create", "multi_az_on_deploy"];

pub fn has_standby(spec: &Node) -> bool {
    MULTI_AZ_KEYS.iter().any(|key| spec.flag(key))
}

pub fn add(scope: &mut Scope, had: &Database, want: &mut Database<Expr>) {
    let spec = scope.spec.clone();
    let engine = want.engine.as_literal().unwrap_or_default().to_owned();
    // A copy starts with the disk of its source.
    let is_copy = want.origin.is_some() || want.read_replica_of.is_some();
    let is_new = !is_copy && had.engine != engine;
    let volume_type = spec.get("storage_type").as_text().or(is_new.then_some("gp3"));
    want.storage_type = volume_type.or(had.storage_type.as_deref()).map(Expr::from);
    want.storage = number(&spec, "storage").or(is_new.then_some(20)).or(had.storage);
    want.max_storage = number(&spec, "max_storage").or(had.max_storage.map(|_| 0));
    want.iops = number(&spec, "iops");
    want.multi_az = Some(has_standby(&spec));
    let is_included =
        matches!(&*engine, "oracle-se2") || Dialect::of(&engine) == Dialect::SqlServer;
    want.license_model =
        word(&spec, "license_model").or((is_included && is_new).then(|| "license-included".into()));
    if has_standby(&spec) && engine == "sqlserver-ex" {
        scope.forbid(&spec, &MULTI_AZ_KEYS, "is not offered for sqlserver-ex");
    }
    check(scope, &engine, want);
}

fn check(scope: &mut Scope, engine: &str, want: &Database<Expr>) {
    let (spec, dialect) = (scope.spec.clone(), Dialect::of(engine));
    let volume_type = want.storage_type.as_ref().and_then(Expr::as_literal).unwrap_or_default();
    let is_provisioned = volume_type.starts_with("io");
    let least = match volume_type {
        "standard" => 5,
        _ if is_provisioned && dialect != Dialect::SqlServer => 100,
        _ => 20,
    };
    if want.storage.is_some_and(|size| size < least) {
        let message = format!("{volume_type} storage must have at least {least} GiB");
        scope.error(spec.get("storage").or(spec.get("storage_type")), message);
    }
    if number(&spec, "max_storage")
        .zip(want.storage)
        .is_some_and(|(most, size)| most * 10 < size * 11)
    {
        scope.error(spec.get("max_storage"), "this must be at least a tenth more than `storage`");
    }
    let tunable_from = match dialect {
        Dialect::SqlServer => 20,
        Dialect::Oracle => 200,
        _ => 400,
    };
    match volume_type {
        _ if is_provisioned && want.iops.is_none() => {
            scope.error(spec.get("storage_type"), format!("{volume_type} storage needs `iops`"));
        }
        "gp3" if want.storage.is_some_and(|size| size < tunable_from) => {
            scope.forbid(&spec, &["iops"], &format!("is fixed for gp3 below {tunable_from} GiB"));
        }
        "gp2" | "standard" => scope.forbid(&spec, &["iops"], "is only for gp3, io1 and io2"),
        _ => {}
    }
}
