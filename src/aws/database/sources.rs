//! What a database is a copy of: a snapshot, an earlier time, or the source of a replica.

use super::engine::{Dialect, is_aurora, named_in};
use super::settings::{LATEST, Origin};
use super::snapshot::Snapshot;
use crate::support::declaring::*;
use crate::support::final_snapshot::SOURCE_LABEL;
use crate::support::{arn, datastore};

/// A database of this basket, or the name or ARN of what exists.
pub enum Source {
    Sibling(Address),
    Outside(String),
}

fn locate(scope: &mut Scope, reference: &Node) -> Option<Source> {
    let name = reference.get("name").as_text().filter(|_| !reference.has("deploy_id"));
    let id = match name {
        Some(name) if scope.sibling(&Address::new("database", name)).is_none() => name.to_owned(),
        _ => match scope.locate(reference, "database") {
            Found::Sibling(address) if address != scope.address => {
                return Some(Source::Sibling(address));
            }
            Found::Outside(Selector::Id(id), site)
                if site.region != scope.site.region && !id.starts_with("arn:") =>
            {
                let account = arn::account_at(scope, &site);
                arn::build("rds", &site.region, &account, &format!("db:{id}"))
            }
            Found::Outside(Selector::Id(id), _) => id,
            Found::Unknown => return None,
            _ => {
                scope.error(
                    reference,
                    "name another database of this basket, or give a name or an ARN",
                );
                return None;
            }
        },
    };
    // Once it has been copied, only a replica still needs its source.
    if scope.spec.has("read_replica_of") {
        scope.rely_on(&id);
    }
    Some(Source::Outside(id))
}

/// None for a database that starts empty.
pub fn origin(scope: &mut Scope, engine: &str) -> Option<Origin<Expr>> {
    let spec = scope.spec.clone();
    let (style, written) = (spec.text("creation_style"), spec.get("source"));
    if style != "point_in_time" {
        scope.forbid(&spec, &["restore_time"], "needs `creation_style: point_in_time`");
    }
    if matches!(style, "new" | "") {
        scope.forbid(&spec, &["source"], "needs a `creation_style` other than `new`");
        return None;
    }
    scope.forbid(
        &spec,
        &["master_user", "db_name", "storage_encrypted"],
        "cannot differ from its source's; leave it out",
    );
    if !is_aurora(engine) {
        scope.forbid(&spec, &["kms_key_id"], "cannot differ from its source's; leave it out");
    }
    scope.needs(
        "rds:RestoreDBInstanceFromDBSnapshot rds:RestoreDBInstanceToPointInTime
         rds:RestoreDBClusterFromSnapshot rds:RestoreDBClusterToPointInTime",
    );
    if !written.is_given() {
        scope.error(spec.get("creation_style"), "this needs a `source`");
        return Some(Origin::default());
    }
    let source = match locate(scope, written) {
        Some(Source::Sibling(address)) => {
            if style == "existing_snapshot" {
                scope.error(
                    written,
                    format!("{address} is a database, and no snapshot; use `new_snapshot`"),
                );
            } else if let Some((_, site)) = scope.sibling(&address) {
                scope.require_same_site(written, &address, &site);
            }
            output(&address, NAME)
        }
        Some(Source::Outside(id)) if id.starts_with("arn:") || scope.holds_reference(&id) => {
            id.into()
        }
        Some(Source::Outside(id)) => id.to_lowercase().into(),
        None => Expr::default(),
    };
    Some(match style {
        "existing_snapshot" => Origin { source, restore_time: None },
        "point_in_time" => {
            Origin { source, restore_time: Some(restore_time(scope, spec.get("restore_time"))) }
        }
        _ => {
            let (address, name) = (scope.at(SOURCE_LABEL), datastore::name(scope, "source", 63));
            let snapshot =
                Snapshot { source, is_of_cluster: is_aurora(engine), ..Snapshot::default() };
            scope.part(&address, snapshot).named(name);
            Origin { source: output(&address, NAME), restore_time: None }
        }
    })
}

fn restore_time(scope: &mut Scope, written: &Node) -> Expr {
    let time = written.as_text().unwrap_or(LATEST);
    let origin = Origin { source: String::new(), restore_time: Some(time.to_owned()) };
    if time != LATEST && origin.time().is_none() {
        scope.error(
            written,
            "write the time with its zone, as in 2026-03-01T12:00:00Z, or as `latest`",
        );
    }
    time.into()
}

/// The source of a replica, and the words by which AWS knows it here.
pub fn of_replica(scope: &mut Scope, engine: &str) -> Option<(Source, Expr)> {
    let spec = scope.spec.clone();
    let written = spec.get("read_replica_of");
    let inherited =
        ["master_user", "db_name", "auth_vault", "manage_master_user_password", "source"];
    scope.forbid(&spec, &inherited, "is not for a replica, which has that of its source");
    scope.needs("rds:CreateDBInstanceReadReplica rds:CrossRegionCommunication");
    require_replicable(scope, written, engine);
    let source = locate(scope, written)?;
    let (words, is_elsewhere) = match &source {
        Source::Sibling(address) => {
            let (keys, site) = scope.sibling(address)?;
            let complaint = match () {
                _ if named_in(&keys) != engine => Some("has another engine"),
                _ if keys.get("backup_retention_period").as_int() == Some(0) => {
                    Some("keeps no backups, which a replica needs")
                }
                _ if keys.flag("manage_master_user_password")
                    && Dialect::of(engine) != Dialect::SqlServer =>
                {
                    Some("has a password that RDS manages, and so can have no replica")
                }
                _ => None,
            };
            complaint.into_iter().for_each(|it| scope.error(written, format!("{address} {it}")));
            let is_elsewhere = site.region != scope.site.region;
            (output(address, if is_elsewhere { ARN } else { NAME }), is_elsewhere)
        }
        // AWS gives back the bare name of a source in the same region.
        Source::Outside(id) if id.contains(&format!(":{}:", scope.site.region)) => {
            (arn::last_word(id).into(), false)
        }
        Source::Outside(id) => (id.into(), id.starts_with("arn:")),
    };
    // Only these two want the call to carry a presigned URL, which the SDK does not make.
    if is_elsewhere && ["aws-us-gov", "aws-cn"].contains(&arn::partition(&scope.site.region)) {
        let message = "mudeck cannot make a replica across regions in GovCloud or China; put it \
                       in its source's region";
        scope.error(written, message);
    }
    Some((source, words))
}

fn require_replicable(scope: &mut Scope, written: &Node, engine: &str) {
    if is_aurora(engine) {
        scope.error(written, "Aurora's replicas are its members; raise `cluster_node_count`");
    } else if ["sqlserver-ex", "sqlserver-web", "oracle-se2"].contains(&engine) {
        scope.error(written, format!("AWS makes no replicas of {engine}"));
    }
}
