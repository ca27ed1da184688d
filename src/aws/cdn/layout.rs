//! Turns a CDN's keys into its distribution, with its names and its certificate.

use std::collections::{BTreeMap, BTreeSet};

use super::behaviors::{Behavior, Caching, DEFAULT_PATTERN};
use super::keys::{self, MANAGED_POLICIES};
use super::origin_layout;
use super::service::HOME_REGION;
use super::settings::{Distribution, ErrorPage};
use crate::support::arn;
use crate::support::declaring::*;
use crate::{certificate, dnszone};

const DAY: i64 = 86_400;

pub fn expand(scope: &mut Scope) {
    let (spec, cdn) = (scope.spec.clone(), scope.address.clone());
    if arn::partition(&scope.site.region) != "aws" {
        let message = format!("mudeck offers no CDN in the partition of {}", scope.site.region);
        scope.error(spec.get("name"), message);
    }
    dnszone::add_inline(scope, &cdn);
    let (aliases, behaviors) = (aliases(scope), behaviors(scope));
    let origins = origin_layout::add(scope, &behaviors);
    let has_headers = !origins.headers.is_empty();
    let has_pages = spec.has("error_pages") || was_set(scope, |it: Distribution| it.error_pages);
    let usual_class = "PriceClass_All";
    let distribution = Distribution {
        origins: origins.by_name,
        headers: Secret::new(origins.headers),
        behaviors,
        certificate: certificate(scope, &aliases),
        aliases: aliases.into_iter().map(Expr::from).collect(),
        default_object: spec.text("default_object").trim_start_matches('/').into(),
        error_pages: has_pages.then(|| error_pages(scope)),
        price_class: setting_or_reset(scope, "price_class", usual_class, |it: Distribution| {
            it.price_class
        }),
        disabled: spec.flag("disabled"),
    };
    let name = scope.cloud_name(Naming::within(128, "_."));
    let draft = scope.main_part(distribution).named(name).holds_secrets(has_headers);
    draft.part.site.region = HOME_REGION.into();
}

/// CloudFront refuses a request for any other name, so each record's name is one too.
fn aliases(scope: &Scope) -> BTreeSet<String> {
    let own = scope.parts_of(&scope.address).filter(|part| part.kind == dnszone::Record::INFO.name);
    let recorded = own.filter_map(|record| record.want["name"].as_str());
    let all = scope.spec.texts("aliases").into_iter().chain(recorded);
    all.map(|name| name.trim_end_matches('.').to_lowercase()).collect()
}

fn certificate(scope: &mut Scope, aliases: &BTreeSet<String>) -> Expr {
    let spec = scope.spec.clone();
    let written = spec.get("certificate");
    let sought = match (written.get("id").or(written.get("name")), aliases.first()) {
        (named, _) if named.is_given() => named.clone(),
        (_, Some(alias)) => scope.node(&json!(alias)),
        (_, None) => return Expr::default(),
    };
    let word = sought.as_text().unwrap_or_default();
    if arn::region(word).is_some_and(|region| region != HOME_REGION) {
        scope.error(&sought, format!("CloudFront takes a certificate only from {HOME_REGION}"));
        return Expr::default();
    }
    let (arn, names) = certificate::in_region(scope, &sought, HOME_REGION);
    let is_covered =
        |alias: &&String| certificate::covers(&names, alias) || scope.holds_reference(alias);
    if let Some(alias) = aliases.iter().find(|it| !is_covered(it)).filter(|_| !names.is_empty()) {
        let message = format!("the certificate is for {}, and not for {alias}", names.join(", "));
        scope.error(written.or(spec.get("name")), message);
    }
    arn
}

fn error_pages(scope: &mut Scope) -> BTreeMap<String, ErrorPage<Expr>> {
    let mut pages = BTreeMap::new();
    for written in scope.spec.clone().list("error_pages") {
        let status = written.int("status");
        let respond_with = written.get("respond_with").as_int().unwrap_or(status).to_string();
        let page = ErrorPage { path: written.text("path").into(), respond_with };
        if pages.insert(status.to_string(), page).is_some() {
            scope.error(written.get("status"), format!("another page is for the status {status}"));
        }
    }
    pages
}

/// In the order in which they are tried, with the default last.
fn behaviors(scope: &mut Scope) -> Vec<Behavior> {
    let spec = scope.spec.clone();
    let mut all: Vec<Behavior> = Vec::new();
    for written in spec.list("behaviors") {
        let mut each = behavior(scope, written);
        // As in Mu, since there must be a default, and there is no other origin that it could have.
        let is_lone = spec.list("behaviors").len() == 1 && spec.list("origins").len() == 1;
        if is_lone && each.path_pattern != DEFAULT_PATTERN {
            let message = "a lone behavior of a lone origin is for every path; add one for `*`";
            scope.warn(written.get("path_pattern"), message);
            each.path_pattern = DEFAULT_PATTERN.into();
        }
        if all.iter().any(|earlier| earlier.path_pattern == each.path_pattern) {
            scope.error(written, format!("another behavior is for `{}`", each.path_pattern));
        }
        all.push(each);
    }
    if all.iter().all(|each| each.path_pattern != DEFAULT_PATTERN) {
        let usual =
            scope.conform(&scope.node(&json!([{"path_pattern": "*"}])), &keys::behaviors_key());
        all.extend(usual.items().iter().map(|written| behavior(scope, written)));
    }
    all.sort_by_key(|each| each.path_pattern == DEFAULT_PATTERN);
    all
}

fn behavior(scope: &mut Scope, written: &Node) -> Behavior {
    let spec = scope.spec.clone();
    let names: Vec<_> = spec.list("origins").iter().map(|origin| origin.text("name")).collect();
    let origin = written.get("origin").as_text().or(names.first().copied()).unwrap_or_default();
    if !names.contains(&origin) && !names.is_empty() {
        let hint = suggestion(origin, names.iter().copied());
        scope.error(written.get("origin"), format!("this CDN has no origin `{origin}`{hint}"));
    }
    scope.forbid_references(written);
    let policy_id = |key| {
        let managed = MANAGED_POLICIES.iter().find(|(name, _)| *name == written.text(key));
        managed.map_or(written.text(key), |(_, id)| id).to_owned()
    };
    let caching = if written.has("cache_policy") {
        let keys = ["min_ttl", "default_ttl", "max_ttl", "forwarded_values"];
        scope.forbid(written, &keys, "and `cache_policy` exclude each other");
        None
    } else {
        scope.forbid(written, &["origin_request_policy"], "needs a `cache_policy`");
        Some(caching(scope, written))
    };
    Behavior {
        path_pattern: written.text("path_pattern").into(),
        origin: origin.into(),
        protocol_policy: written.text("protocol_policy").into(),
        methods: written.text("methods").into(),
        compress: written.flag("compress"),
        cache_policy: policy_id("cache_policy"),
        origin_request_policy: policy_id("origin_request_policy"),
        caching,
    }
}

fn caching(scope: &mut Scope, written: &Node) -> Caching {
    let [least, usual, most] =
        ["min_ttl", "default_ttl", "max_ttl"].map(|it| written.get(it).as_int());
    let min_ttl = least.unwrap_or(0);
    let default_ttl = usual.unwrap_or(DAY.max(min_ttl).min(most.unwrap_or(i64::MAX)));
    let max_ttl = most.unwrap_or((365 * DAY).max(default_ttl));
    if min_ttl > default_ttl || default_ttl > max_ttl {
        scope.error(written, "`min_ttl`, `default_ttl` and `max_ttl` must be in that order");
    }
    let forwarded = written.get("forwarded_values");
    let cookies = forwarded.get("cookies");
    let forward = cookies.get("forward").as_text().unwrap_or("none");
    if (forward == "whitelist") != cookies.has("whitelisted_names") {
        scope.error(cookies, "`forward: whitelist` and `whitelisted_names` need each other");
    }
    if !forwarded.flag("query_string") {
        scope.forbid(forwarded, &["query_string_cache_keys"], "needs `query_string: true`");
    }
    let set = |map: &Node, key| map.texts(key).into_iter().map(str::to_owned).collect();
    Caching {
        min_ttl,
        default_ttl,
        max_ttl,
        query_string: forwarded.flag("query_string"),
        query_string_cache_keys: set(forwarded, "query_string_cache_keys"),
        headers: set(forwarded, "headers"),
        cookies: forward.to_owned(),
        cookie_names: set(cookies, "whitelisted_names"),
    }
}
