//! Turns a cache's keys into its parts.

use serde::Deserialize;

use super::groups::{ParameterGroup, SubnetGroup};
use super::settings::{Cache, MEMCACHED, Memcached};
use super::snapshot::Snapshot;
use crate::dnszone;
use crate::support::datastore::versions::{is_within, numbers};
use crate::support::datastore::{self, maintenance, number, parameters, word};
use crate::support::declaring::*;
use crate::support::final_snapshot::SOURCE_LABEL;
use crate::support::prelude::{Aws, Context, Fault, Result};
use crate::support::{kms, refusing};

const MOST_REPLICATED_NODES: i32 = 6;

pub fn port(spec: &Node) -> i32 {
    number(spec, "port").unwrap_or(if spec.text("engine") == MEMCACHED { 11_211 } else { 6379 })
}

pub fn parameters_label(family: &str) -> String {
    format!("parameters/{family}")
}

pub fn expand(scope: &mut Scope) {
    let (spec, address) = (scope.spec.clone(), scope.address.clone());
    let (engine, count) = (spec.text("engine"), number(&spec, "node_count").unwrap_or(1));
    let recorded = scope.record(&address).and_then(|record| Cache::deserialize(&record.want).ok());
    let had = recorded.filter(|had: &Cache| had.engine == engine);
    let multi_az = spec.get("multi_az").as_bool().unwrap_or(count > 1);
    if multi_az && count == 1 {
        scope.error(
            spec.get("multi_az"),
            "a cache in several zones needs a `node_count` of 2 or more",
        );
    }
    let placement = datastore::place(scope, if multi_az { 2 } else { 1 });
    let (subnets, name) = (scope.at("subnets"), datastore::name(scope, "subnets", 255));
    scope
        .part(&subnets, SubnetGroup { vpc_id: placement.vpc_id, subnet_ids: placement.subnet_ids })
        .named(name);
    // Once it exists, leaving one of these out of the basket never replaces it.
    let or_first = |key, recorded: fn(&Cache) -> Option<bool>| {
        spec.get(key).as_bool().or(had.as_ref().map_or(Some(true), recorded))
    };
    let had_group = had.as_ref().is_some_and(|had| had.parameter_group.is_some());
    let had_topic = had.as_ref().is_some_and(|had| had.topic.is_some());
    let want = Cache {
        engine: engine.into(),
        engine_version: word(&spec, "engine_version"),
        size: word(&spec, "size"),
        node_count: Some(count),
        multi_az: Some(multi_az),
        port: Some(port(&spec)),
        subnet_group: Some(output(&subnets, NAME)),
        group_ids: placement.group_ids,
        transit_encryption: or_first("transit_encryption", |had| had.transit_encryption),
        maintenance_window: maintenance::window(scope, "snapshot_window", 60),
        upgrades_minor: Some(spec.flag("auto_minor_version_upgrade")),
        parameter_group: parameter_group(scope, had_group),
        topic: word(&spec, "notification_arn").or(had_topic.then(Expr::default)),
        apply_immediately: spec.flag("apply_immediately"),
        ..Cache::default()
    };
    let topic = pattern("(arn:[^:]+:sns:.+)?", "a topic's ARN, which begins with `arn:aws:sns:`");
    refusing::require_shape(scope, &address, (&spec, "notification_arn"), &topic);
    refusing::require_shape(
        scope,
        &address,
        (&spec, "snapshot_arn"),
        &pattern("[^,]*", "free of commas"),
    );
    let name = datastore::name(scope, "", 40);
    if engine == MEMCACHED {
        let on_disk = [
            "at_rest_encryption",
            "kms_key_id",
            "snapshot_retention_limit",
            "snapshot_window",
            "identifier",
            "snapshot_arn",
        ];
        scope.forbid(&spec, &on_disk, "is not for Memcached, which keeps nothing on disk");
        if spec.text("creation_style").ends_with("snapshot") {
            scope.error(spec.get("creation_style"), "Memcached has no snapshots");
        }
        scope.main_part(Memcached(want)).named(name);
    } else {
        if count > MOST_REPLICATED_NODES {
            scope.error(
                spec.get("node_count"),
                format!("{engine} has at most {MOST_REPLICATED_NODES} nodes"),
            );
        }
        let at_rest_encryption = or_first("at_rest_encryption", |had| had.at_rest_encryption);
        if at_rest_encryption == Some(false) {
            scope.forbid(&spec, &["kms_key_id"], "needs `at_rest_encryption: true`");
        }
        let cache = Cache {
            fails_over: Some(count > 1),
            at_rest_encryption,
            kms_key: kms::key_arn(scope, spec.get("kms_key_id")),
            origin: origin(scope),
            snapshot_days: number(&spec, "snapshot_retention_limit").or(Some(1)),
            snapshot_window: word(&spec, "snapshot_window"),
            ..want
        };
        scope.main_part(cache).named(name);
    }
    dnszone::add_inline(scope, &address);
}

/// None for a cache that starts empty.
fn origin(scope: &mut Scope) -> Option<Expr> {
    let spec = scope.spec.clone();
    let style = spec.text("creation_style");
    if matches!(style, "new" | "") {
        scope.forbid(&spec, &["identifier"], "needs a `creation_style` other than `new`");
        return word(&spec, "snapshot_arn");
    }
    let is_from_file = style == "existing_snapshot" && spec.has("snapshot_arn");
    if spec.has("identifier") == is_from_file {
        scope.error(
            spec.get("creation_style"),
            "this needs either an `identifier` or a `snapshot_arn`",
        );
    }
    if style == "existing_snapshot" {
        return word(&spec, "identifier").or(word(&spec, "snapshot_arn"));
    }
    scope.forbid(&spec, &["snapshot_arn"], "is not for `new_snapshot`");
    let (address, name) = (scope.at(SOURCE_LABEL), datastore::name(scope, "source", 63));
    let source = word(&spec, "identifier").unwrap_or_default();
    scope.part(&address, Snapshot { source, is_final: false }).named(name);
    Some(output(&address, NAME))
}

/// `had_one` says that it has been given a group before, and so must go back to AWS's default.
fn parameter_group(scope: &mut Scope, had_one: bool) -> Option<Expr> {
    let spec = scope.spec.clone();
    let written = spec.get("parameter_group_parameters");
    if !written.is_given() && !had_one {
        return None;
    }
    let family =
        spec.get("parameter_group_family").as_text().map(str::to_owned).or_else(|| family(scope));
    let family = family.unwrap_or_else(|| "default".into());
    if !written.is_given() {
        return Some(format!("default.{family}").into());
    }
    let (address, name) =
        (scope.at(&parameters_label(&family)), datastore::name(scope, &family, 255));
    let parameters = parameters::from_keys(scope, written);
    scope.part(&address, ParameterGroup { family: family.into(), parameters }).named(name);
    Some(output(&address, NAME))
}

/// That of the written version, or else of the one that it runs, or else of the newest.
fn family(scope: &mut Scope) -> Option<String> {
    let (spec, site) = (scope.spec.clone(), scope.site.clone());
    let running =
        scope.record(&scope.address).and_then(|it| it.outputs.text(datastore::ENGINE_VERSION));
    let (engine, written) = (spec.text("engine").to_owned(), spec.text("engine_version"));
    let version = spec.get("engine_version").as_text().or(running).unwrap_or_default().to_owned();
    let key = format!("family {engine} {written}");
    scope.needs("elasticache:DescribeCacheEngineVersions");
    scope.choose(
        &key,
        |_| true,
        |scope| {
            scope.ask(&site, &format!("{key} {version}"), spec.get("engine"), |cx| {
                look_up_family(cx, engine, version)
            })
        },
    )
}

async fn look_up_family(cx: Context, engine: String, version: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let request = aws.caches().describe_cache_engine_versions().engine(&engine);
    let listed = aws.pages(request, |page| page.cache_engine_versions()).await?;
    let known =
        listed.into_iter().filter_map(|it| it.engine_version.zip(it.cache_parameter_group_family));
    let suited = known.filter(|(each, _)| {
        let version = version.trim_end_matches(".x");
        version.is_empty() || is_within(version, each) || is_within(each, version)
    });
    let lack = || {
        Fault::Failed(format!(
            "AWS does not list {engine} {version}; give a `parameter_group_family`"
        ))
    };
    suited.max_by_key(|(each, _)| numbers(each)).map(|(_, family)| family).ok_or_else(lack)
}
