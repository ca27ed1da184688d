//! `search_domains`: an OpenSearch or Elasticsearch domain, with its slow log.

mod access;
mod adopt;
mod blocks;
mod domain;
mod hardware;
mod keys;
mod linked_role;
mod log_access;

use serde_json::{Value as Json, json};

use super::log::existing_group;
use super::role::{grants_of, trusting};
use super::support::{Kind, arn, groups, network};
use mudeck_basket::{Node, Value};
use mudeck_model::expr::arn_of;
use mudeck_provider::compile::{Naming, ResourceType, Scope};
use domain::Domain;
use linked_role::LinkedRole;
use log_access::LogAccess;

pub static TYPE: ResourceType = ResourceType {
    imply,
    link: |scope| super::support::bastion::admit_tunnels(scope, 443),
    kinds: &[Domain::KIND, LogAccess::KIND, LinkedRole::KIND],
    ..ResourceType::new(
        "search_domain",
        "OpenSearch and Elasticsearch domains.",
        keys::keys,
        expand,
        &adopt::Domains,
    )
};

fn own_log(scope: &Scope) -> String {
    format!("{}-slowlog", scope.name())
}

fn own_role(scope: &Scope) -> String {
    format!("{}cognitorole", scope.name())
}

fn imply(scope: &mut Scope) {
    let spec = scope.spec.clone();
    if !spec.has("slow_logs") {
        scope.imply("log", &own_log(scope), []);
    }
    if spec.has("cognito") && !spec.get("cognito").has("role_arn") {
        let keys = [
            ("can_assume", trusting("es.amazonaws.com")),
            ("attachable_policies", json!(["AmazonESCognitoAccess"])),
        ];
        scope.imply("role", &own_role(scope), keys.map(|(key, value)| (key, scope.node(&value))));
    }
    if spec.has("vpc") && (spec.has("ingress_rules") || !spec.has("add_firewall_rules")) {
        groups::imply(scope);
    }
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let engine = hardware::engine(scope);
    let mut after = Vec::new();
    let (network, zones) = placement(scope, &spec, &mut after);
    let (policy, exposures) = access::policy(scope);
    let mut want = json!({
        "engine": engine.to_string(),
        "network": network,
        "snapshot_hour": spec.int("snapshot_hour"),
        "https_only": true,
        "options": options(scope, spec.get("advanced_options")),
        "policy": policy,
        "slow_logs": slow_logs(scope, spec.get("slow_logs"), &mut after),
        "cognito": cognito(scope, spec.get("cognito"), &mut after),
    });
    hardware::describe(scope, engine, zones, &mut want);
    let name = scope.cloud_name(Naming { lowercase: true, unique: true, ..Naming::within(28, "") });
    if name.bare && !name.stem.starts_with(char::is_alphabetic) {
        scope.error(
            spec.get("name"),
            format!("a domain's name begins with a letter, and this one would be `{}`", name.stem),
        );
    }
    scope.main_part(Domain::INFO, want).named(name).after(after).exposes(exposures);
}

/// The domain's subnets and groups, and how many zones it is in.
fn placement(scope: &mut Scope, spec: &Node, after: &mut Vec<String>) -> (Json, usize) {
    let (block, mut zones) = (spec.get("vpc"), if spec.flag("zone_aware") { 2 } else { 1 });
    if !block.is_given() {
        scope.forbid(
            spec,
            &["ingress_rules", "add_firewall_rules"],
            "needs a `vpc`: a public domain has no security group",
        );
        return (json!({}), zones);
    }
    let network = network::resolve(scope, block);
    let mut subnets = Vec::new();
    if let Some(network) = &network {
        let candidates = network::candidates(scope, block, network);
        if network::names_subnets(block) && zones == 2 && candidates.len() == 3 {
            zones = 3;
        }
        subnets = network::spread(scope, &candidates, zones);
        let has_surplus = network::names_subnets(block) && candidates.len() > zones;
        if !candidates.is_empty() && subnets.len() < zones || has_surplus {
            scope.error(
                block,
                "a domain takes one subnet; with `zone_aware`, one in each of two or three zones",
            );
        }
    }
    let groups = groups::attached(scope, network.as_ref().map(|network| &network.id));
    let role = scope.at("linked-role");
    scope.part(&role, LinkedRole::INFO, json!({}));
    after.push(role);
    (json!({"subnet_ids": network::ids(&subnets), "group_ids": groups.ids}), zones)
}

fn options(scope: &mut Scope, written: &Node) -> Json {
    for entry in
        written.entries().iter().filter(|entry| !matches!(entry.node.value, Value::Text(_)))
    {
        scope.error(&entry.node, format!("the option `{}` must be a single value", entry.key));
    }
    written
        .entries()
        .iter()
        .map(|entry| (entry.key.to_string(), Json::from(entry.node.as_text().unwrap_or_default())))
        .collect()
}

fn slow_logs(scope: &mut Scope, written: &Node, after: &mut Vec<String>) -> Json {
    let name = written.as_text().map_or_else(|| own_log(scope), str::to_owned);
    let log = format!("log/{name}");
    let group = match scope.sibling(&log) {
        Some((_, site)) => {
            scope.require_same_site(written, &log, &site);
            arn_of(&log)
        }
        None => {
            let logs = scope.siblings("log");
            let hint =
                mudeck_model::text::suggestion(&name, logs.iter().map(|(_, spec)| spec.text("name")));
            if !hint.is_empty() {
                scope.warn(
                    written,
                    format!(
                        "the basket has no log `{name}`, so a group that exists is looked for{hint}"
                    ),
                );
            }
            scope.needs("logs:DescribeLogGroups");
            scope.rely_on(&name);
            let found: Option<String> =
                scope.ask(&scope.site.clone(), &format!("log group {name}"), written, |cx| {
                    existing_group(cx, name)
                });
            found.unwrap_or_default().into()
        }
    };
    let (entry, account) = (scope.at("log-access"), arn::account(scope));
    scope.part(&entry, LogAccess::INFO, json!({"group": group, "account": account}));
    after.push(entry);
    group
}

fn cognito(scope: &mut Scope, written: &Node, after: &mut Vec<String>) -> Json {
    if !written.is_given() {
        return json!({});
    }
    let own = format!("role/{}", own_role(scope));
    after.extend((!written.has("role_arn")).then(|| grants_of(&own)));
    let role = written.get("role_arn").as_text().map_or_else(|| arn_of(&own), Json::from);
    json!({"user_pool_id": written.text("user_pool_id"), "identity_pool_id": written.text("identity_pool_id"), "role_arn": role})
}
