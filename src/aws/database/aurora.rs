//! Shares a database's settings between an Aurora cluster and its members.

use super::engine::Version;
use super::keys::SERVERLESS;
use super::settings::{ClusterMember, Database, Scaling};
use super::{engine_groups, storage};
use crate::support::datastore::{self, number};
use crate::support::declaring::*;

/// The keys that only Aurora has.
pub const OWN_KEYS: &[&str] =
    &["cluster_node_count", "serverless_scaling", "cluster_parameter_group_parameters"];

pub fn member_label(number: usize) -> String {
    format!("instance/{number}")
}

/// Adds the members, and returns what is left for the cluster.
pub fn add_members(scope: &mut Scope, version: &Version, whole: Database<Expr>) -> Database<Expr> {
    let (spec, cluster) = (scope.spec.clone(), scope.address.clone());
    let reason = "is not for Aurora, which manages its own storage and options; leave it out";
    scope.forbid(&spec, storage::OWN_KEYS, reason);
    if spec.has("storage") {
        let message = "`storage` has no effect on Aurora, whose storage grows by itself";
        scope.warn(spec.get("storage"), message);
    }
    let count = spec.get("cluster_node_count").as_int().unwrap_or(2) as usize;
    if storage::has_standby(&spec) && count == 1 {
        scope.error(
            spec.get("cluster_node_count"),
            "a cluster in several zones needs two instances",
        );
    }
    if whole.backup_days == Some(0) {
        scope.error(spec.get("backup_retention_period"), "Aurora keeps backups for at least a day");
    }
    let size = size(scope, &whole);
    let recorded = scope.all_recorded::<ClusterMember>();
    let had_group = recorded.iter().any(|member| member.0.parameter_group.is_some());
    let member = Database {
        engine: whole.engine.clone(),
        cluster: Some(output(&cluster, NAME)),
        size: size.clone(),
        publicly_accessible: whole.publicly_accessible,
        upgrades_minor: whole.upgrades_minor,
        maintenance_window: whole.maintenance_window.clone(),
        parameter_group: engine_groups::parameter_group(scope, version, false, had_group),
        parameters: whole.parameters.clone().or(had_group.then(String::new)),
        apply_immediately: whole.apply_immediately,
        ..Database::default()
    };
    let mut previous = None;
    // The first that is made is the writer. Later they change in turn, so that one always serves.
    for number in 1..=count {
        let (address, name) =
            (scope.at(&member_label(number)), datastore::name(scope, &number.to_string(), 63));
        let earlier =
            previous.replace(address.clone()).filter(|_| scope.record(&address).is_some());
        scope.part(&address, ClusterMember(member.clone())).named(name).after(earlier);
    }
    let is_serverless = size.is_some_and(|size| size.as_literal() == Some(SERVERLESS));
    if !is_serverless {
        scope.forbid(&spec, &["serverless_scaling"], "needs `size: db.serverless`");
    }
    Database {
        scaling: is_serverless.then(|| scaling(scope, spec.get("serverless_scaling"))),
        member_parameter_group: member.parameter_group,
        size: None,
        publicly_accessible: None,
        upgrades_minor: None,
        parameters: None,
        ..whole
    }
}

fn size(scope: &mut Scope, whole: &Database<Expr>) -> Option<Expr> {
    let mode = scope.spec.get("cluster_mode").clone();
    match mode.as_text() {
        Some("serverless") => {
            if whole.size.as_ref().is_some_and(|size| size.as_literal() != Some(SERVERLESS)) {
                scope.warn(
                    &scope.spec.get("size").clone(),
                    "`size` has no effect on a serverless cluster",
                );
            }
            return Some(SERVERLESS.into());
        }
        Some(other) if other != "provisioned" => {
            scope.error(&mode, format!("the mode `{other}` is Mu's, and mudeck does not offer it"));
        }
        _ => {}
    }
    whole.size.clone()
}

fn scaling(scope: &mut Scope, written: &Node) -> Scaling {
    let capacity = |key| written.get(key).as_text().and_then(|text| text.parse().ok());
    let least =
        if written.flag("auto_pause") { 0.0 } else { capacity("min_capacity").unwrap_or(0.5) };
    let most = capacity("max_capacity").unwrap_or(4.0);
    if !(1.0..=256.0).contains(&most) || most < least {
        let message = "`max_capacity` is from 1 to 256, and no less than `min_capacity`";
        scope.error(written.get("max_capacity"), message);
    }
    if least > 0.0 && written.is_given() {
        scope.forbid(written, &["seconds_until_auto_pause"], "needs `min_capacity: 0`");
    } else if capacity("min_capacity").is_some_and(|given: f64| given > 0.0) {
        scope.warn(written.get("min_capacity"), "a cluster that pauses has a `min_capacity` of 0");
    }
    let pause = number(written, "seconds_until_auto_pause").unwrap_or(300);
    Scaling {
        min_capacity: least,
        max_capacity: most,
        seconds_until_auto_pause: (least == 0.0).then_some(pause),
    }
}
