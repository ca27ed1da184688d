//! Turns a database's keys into its parts.

use mudeck_provider::grooming::Offer;
use serde::{Deserialize, Serialize};

use super::credentials::{self, Password};
use super::engine::{self, Dialect, Version, is_aurora};
use super::keys::SERVERLESS;
use super::settings::{Cluster, Database, Replica};
use super::sources::{self, Source};
use super::subnet_group::SubnetGroup;
use super::{aurora, engine_groups, limits, logs, storage};
use crate::dnszone;
use crate::support::datastore::{self, maintenance, number, word};
use crate::support::declaring::*;
use crate::support::kms;

/// What a database tells its replicas, its clients and the references to it.
#[derive(Default, Serialize, Deserialize)]
pub struct Published {
    pub port: i32,
    pub secret_arn: Option<Expr>,
    pub offer: Offer,
    pub is_cluster: bool,
    version: Version,
    password: Option<Password>,
    db_name: Option<Expr>,
    is_encrypted: Option<bool>,
}

/// The settings that its main part has now.
fn recorded(scope: &Scope) -> Database {
    let want = scope.record(&scope.address).map(|record| &record.want);
    want.and_then(|want| Database::deserialize(want).ok()).unwrap_or_default()
}

pub fn expand(scope: &mut Scope) {
    // A replica that is written before its source has had that expanded already.
    if scope.published::<Published>(&scope.address).is_some() {
        return;
    }
    scope.publish(&Published::default());
    let (spec, address, had) = (scope.spec.clone(), scope.address.clone(), recorded(scope));
    let engine = engine::named_in(&spec);
    let (is_cluster, is_replica) = (is_aurora(engine), spec.has("read_replica_of"));
    let mut want = common_settings(scope, engine, &had);
    let mut published = Published { is_cluster, ..Published::default() };
    if is_replica {
        add_source(scope, engine, &mut want, &mut published);
    } else {
        add_own_data(scope, engine, &had, &mut want, &mut published);
    }
    if spec.has("engine_version") || !is_replica && want.origin.is_none() {
        published.version = engine::choose(scope, engine);
        want.engine_version = Some(published.version.version.as_str().into());
        require_allowed_upgrade(scope, engine, &had, &published.version);
    }
    let version = &published.version;
    want.logs = exported_logs(scope, version, &had);
    want.parameter_group =
        engine_groups::parameter_group(scope, version, is_cluster, had.parameter_group.is_some());
    let name = datastore::name(scope, "", 63);
    let exposure = spec.flag("publicly_accessible").then(|| "it has a public address".to_owned());
    let main = if is_cluster {
        let cluster = aurora::add_members(scope, version, want.clone());
        scope.main_part(Cluster(cluster))
    } else {
        scope.forbid(&spec, aurora::OWN_KEYS, "is only for Aurora");
        if spec.flag("create_cluster") || spec.text("size") == SERVERLESS {
            scope.error(
                spec.get("engine"),
                "only `postgres` and `mysql` have an Aurora edition, with `create_cluster: true`",
            );
        }
        want.option_group =
            engine_groups::option_group(scope, engine, version, had.option_group.is_some());
        storage::add(scope, &had, &mut want);
        match is_replica {
            true => scope.main_part(Replica(want.clone())),
            false => scope.main_part(want.clone()),
        }
    };
    main.named(name.clone()).exposes(exposure);
    limits::check(scope, engine, &want, &had);
    if published.password.is_some() || !is_replica {
        let (db_name, password) = (published.db_name.clone(), published.password.clone());
        let (arn, offer) = credentials::share(scope, &want, db_name, password, &name);
        (published.secret_arn, published.offer) = (Some(arn), offer);
    }
    scope.publish(&Published { port: want.port.unwrap_or_default(), ..published });
    dnszone::add_inline(scope, &address);
}

fn common_settings(scope: &mut Scope, engine: &str, had: &Database) -> Database<Expr> {
    let spec = scope.spec.clone();
    let placement = datastore::place(scope, 2);
    if spec.flag("publicly_accessible") && !placement.is_in_public_subnets {
        let message = "a public address needs public subnets; set `subnet_pref: all_public`";
        scope.error(spec.get("publicly_accessible"), message);
    }
    let (subnets, name) = (scope.at("subnets"), datastore::name(scope, "subnets", 255));
    let group = SubnetGroup { vpc_id: placement.vpc_id, subnet_ids: placement.subnet_ids };
    scope.part(&subnets, group).named(name);
    if !spec.has("size") && spec.text("cluster_mode") != "serverless" {
        scope.error(spec.get("size"), "`size` is missing");
    }
    let digest = engine_groups::parameters_digest(&spec);
    Database {
        engine: engine.into(),
        size: word(&spec, "size"),
        kms_key: kms::key_arn(scope, spec.get("kms_key_id")),
        subnet_group: Some(output(&subnets, NAME)),
        group_ids: Some(placement.group_ids),
        port: number(&spec, "port").or(Some(Dialect::of(engine).port())),
        publicly_accessible: Some(spec.flag("publicly_accessible")),
        backup_days: number(&spec, "backup_retention_period"),
        backup_window: word(&spec, "preferred_backup_window"),
        maintenance_window: maintenance::window(scope, "preferred_backup_window", 30),
        upgrades_minor: Some(spec.flag("auto_minor_version_upgrade")),
        parameters: digest.or(had.parameters.as_ref().map(|_| String::new())),
        deletion_protection: Some(true),
        apply_immediately: spec.flag("apply_immediately"),
        ..Database::default()
    }
}

/// For all but a replica.
fn add_own_data(
    scope: &mut Scope,
    engine: &str,
    had: &Database,
    want: &mut Database<Expr>,
    published: &mut Published,
) {
    let (spec, dialect) = (scope.spec.clone(), Dialect::of(engine));
    want.origin = sources::origin(scope, engine);
    // Once it exists, leaving one of these out of the basket never replaces it.
    let is_new = had.engine != engine;
    let or_first = |key, had: &Option<String>, default: Option<&str>| {
        let first = if is_new { default } else { had.as_deref() };
        spec.get(key).as_text().or(first).map(Expr::from)
    };
    if want.origin.is_none() {
        want.master_user = or_first("master_user", &had.master_user, Some("dbadmin"));
        want.db_name = or_first("db_name", &had.db_name, dialect.first_database());
        let first = if is_new { Some(true) } else { had.storage_encrypted };
        want.storage_encrypted = spec.get("storage_encrypted").as_bool().or(first);
    }
    match (dialect, spec.get("db_name").as_text()) {
        (Dialect::SqlServer, _) => scope.forbid(
            &spec,
            &["db_name"],
            "is not for SQL Server, where a client makes the first database",
        ),
        (Dialect::Oracle, Some(name)) if name.len() > 8 || name != name.to_uppercase() => {
            let message = "on Oracle, `db_name` is at most 8 capital letters and digits";
            scope.error(spec.get("db_name"), message);
        }
        (Dialect::Postgres, Some(name)) if name.len() > 63 => {
            let message = "`db_name` has 64 characters, and PostgreSQL takes 63";
            scope.error(spec.get("db_name"), message);
        }
        _ => {}
    }
    if want.storage_encrypted == Some(false) {
        scope.forbid(&spec, &["kms_key_id"], "needs `storage_encrypted: true`");
    }
    want.backup_days = want.backup_days.or(Some(7));
    published.password = credentials::password(scope, want.master_user.as_ref());
    want.is_password_managed = Some(published.password.is_none());
    (want.password, want.password_version) =
        published.password.clone().map(|it| (it.stored, it.version)).unzip();
    (published.db_name, published.is_encrypted) = (want.db_name.clone(), want.storage_encrypted);
}

/// For a replica, which has the credentials of a source in this basket.
fn add_source(
    scope: &mut Scope,
    engine: &str,
    want: &mut Database<Expr>,
    published: &mut Published,
) {
    let spec = scope.spec.clone();
    let Some((source, words)) = sources::of_replica(scope, engine) else { return };
    // Only a replica in another region has to say whether its source is encrypted.
    let is_afar = words.as_literal().is_some_and(|source| source.starts_with("arn:"));
    want.storage_encrypted = spec.get("storage_encrypted").as_bool().or(is_afar.then_some(true));
    want.read_replica_of = Some(words);
    let Source::Sibling(source) = source else { return };
    scope.forbid(&spec, &["storage_encrypted"], "is not for a replica, which is as its source is");
    scope.as_sibling(&source, expand);
    let theirs: Published = scope.published(&source).unwrap_or_default();
    want.storage_encrypted = theirs.is_encrypted;
    *published = Published { secret_arn: None, offer: Offer::default(), ..theirs };
}

fn require_allowed_upgrade(scope: &mut Scope, engine: &str, had: &Database, version: &Version) {
    let want = Database { engine_version: Some(version.version.clone()), ..Database::default() };
    let is_upgrade =
        had.engine == engine && !version.version.is_empty() && had.changes_major(&want);
    if is_upgrade && !scope.spec.flag("allow_major_version_upgrade") {
        let old = had.engine_version.clone().unwrap_or_default();
        let message = format!(
            "this is another major version than its {old}; `allow_major_version_upgrade: true` \
             allows that"
        );
        scope.error(&scope.spec.get("engine_version").clone(), message);
    }
}

fn exported_logs(
    scope: &mut Scope,
    version: &Version,
    had: &Database,
) -> Option<std::collections::BTreeSet<Expr>> {
    let spec = scope.spec.clone();
    for log in spec.list("cloudwatch_logs").iter().filter(|_| !version.logs.is_empty()) {
        if !log.as_text().is_some_and(|name| version.logs.iter().any(|each| each == name)) {
            scope.error(log, format!("this version exports only: {}", version.logs.join(", ")));
        }
    }
    let is_managed = spec.has("cloudwatch_logs") || had.logs.is_some();
    if is_managed {
        scope.needs(logs::PERMISSIONS);
    }
    is_managed.then(|| spec.texts("cloudwatch_logs").into_iter().map(Expr::from).collect())
}
