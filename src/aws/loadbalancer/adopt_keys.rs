//! Writes a balancer that exists as a basket's keys.

use std::collections::BTreeMap;

use super::limits::TRAFFIC_PORT;
use super::listener::{Listener, Rule};
use super::target_group::TargetGroup;
use crate::support::describing::*;

fn number(text: &Json) -> Json {
    json!(text.as_str().and_then(|digits| digits.parse::<i64>().ok()))
}

fn basket_protocol(protocol: &str) -> &str {
    if protocol == "TLS" { "SSL" } else { protocol }
}

fn health(check: &Json, target: Json) -> Json {
    json!({
        "target": target,
        "timeout": check["timeout"],
        "interval": check["interval"],
        "unhealthy_threshold": check["unhealthy"],
        "healthy_threshold": check["healthy"],
        "httpcode": unless(&check["codes"], "200,301,302"),
    })
}

fn access_log(
    writer: &Writer,
    balancer: &Object,
    bucket: &Json,
    prefix: &Json,
    minutes: Json,
) -> Json {
    let bucket = bucket.as_str().unwrap_or_default();
    let name = writer.sibling(bucket, balancer).map_or(bucket.to_owned(), |(_, name)| name);
    json!({
        "enabled": true,
        "s3_bucket_name": name,
        "s3_bucket_prefix": prefix,
        "emit_interval": minutes,
    })
}

/// The keys that are a classic balancer's own.
pub fn classic_keys(writer: &mut Writer, balancer: &Object) -> Json {
    let attributes = &balancer["attributes"];
    if entries(&balancer["listeners"]).any(|(_, each)| !one_or_many(&each["policies"]).is_empty()) {
        writer
            .lacks("its listeners' policies as they are; set `tls_policy` and the stickiness keys");
    }
    let listener = |(port, each): (&String, &Json)| {
        let certificate = certificate_key(writer, &each["certificate"], balancer);
        json!({
            "lb_protocol": each["protocol"],
            "lb_port": number(&json!(port)),
            "instance_protocol": unless(&each["instance_protocol"], each["protocol"].clone()),
            "instance_port": unless(&each["instance_port"], number(&json!(port))),
            certificate.0: certificate.1,
        })
    };
    let listeners: Json = entries(&balancer["listeners"]).map(listener).collect();
    let (check, log) = (&balancer["health"], &attributes["access_log"]);
    let target = check["target"].as_str().filter(|target| !target.is_empty());
    let log = log.is_object().then(|| {
        access_log(writer, balancer, &log["bucket"], &log["prefix"], unless(&log["minutes"], 60))
    });
    json!({
        "classic": true,
        "listeners": listeners,
        "healthcheck": target.map(|target| health(check, target.into())),
        "idle_timeout": unless(&attributes["idle_timeout"], 60),
        "connection_draining_timeout": unless(&attributes["draining"], 0),
        "cross_zone_unstickiness": attributes["cross_zone"] != true,
        "access_log": log,
    })
}

/// The target groups that a balancer's actions have named so far.
#[derive(Default)]
struct Groups<'a>(BTreeMap<String, &'a Object>);

impl<'a> Groups<'a> {
    /// The keys for an action, unless it is of a sort that a basket lacks.
    fn action(&mut self, inventory: &'a Inventory, owner: &Object) -> Option<Json> {
        let to = &owner["action"]["redirect"];
        if to.is_object() {
            let status = to["status"].as_str()?.trim_start_matches("HTTP_").parse::<i64>().ok();
            let given = |field: &str| unless(&to[field], "");
            return Some(json!({"redirect": {
                "protocol": given("protocol"),
                "port": given("port"),
                "host": given("host"),
                "path": given("path"),
                "query": to["query"],
                "status_code": status,
            }}));
        }
        let group =
            inventory.find(TargetGroup::INFO.name, owner["action"]["group"].as_str()?, owner)?;
        self.0.insert(group.plain_name(60), group);
        Some(json!({"targetgroup": group.plain_name(60)}))
    }

    fn listener(&mut self, writer: &mut Writer<'a>, listener: &Object) -> Option<Json> {
        let (inventory, port, mut rules) = (writer.inventory, &listener["port"], Vec::new());
        let Some(mut keys) = self.action(inventory, listener) else {
            writer.lacks(format!("what the listener on port {port} does"));
            return None;
        };
        for rule in inventory.inside(listener, Rule::INFO.name) {
            let conditions = entries(&rule["conditions"])
                .map(|(field, values)| json!({"field": field, "values": values}));
            let has_values =
                entries(&rule["conditions"]).all(|(_, values)| !one_or_many(values).is_empty());
            match self.action(inventory, rule).filter(|_| has_values) {
                Some(action) => rules.push(json!({
                    "order": rule["priority"],
                    "conditions": conditions.collect::<Json>(),
                    "actions": [action],
                })),
                None => writer
                    .lacks(format!("the rule {} of the listener on port {port}", rule["priority"])),
            }
        }
        let oldest = ["1-0", "1-1", "1-3"]
            .into_iter()
            .find(|version| listener.text("tls_policy").contains(&format!("-{version}-")));
        let oldest =
            oldest.or(listener.text("tls_policy").ends_with("Policy-2016-08").then_some("1-0"));
        keys["tls_policy"] =
            json!(oldest.map(|version| format!("tls{}", version.replace('-', "."))));
        (keys["lb_protocol"], keys["lb_port"]) =
            (basket_protocol(listener.text("protocol")).into(), port.clone());
        let (key, certificate) = certificate_key(writer, &listener["certificate"], listener);
        (keys[key], keys["rules"]) = (certificate, rules.into());
        Some(keys)
    }
}

fn group_keys(writer: &mut Writer, name: &str, group: &Object) -> Json {
    writer.claim(&format!("group/{name}"), group);
    if group["target_type"] == "lambda" {
        return json!({"name": name, "proto": "HTTP", "port": 80, "target_type": "lambda"});
    }
    let check = &group["health"];
    // A target may be on another port than its group's, as a container often is.
    let port = check["port"].as_str().filter(|port| !port.is_empty()).unwrap_or(TRAFFIC_PORT);
    let target = format!(
        "{}:{port}{}",
        check["protocol"].as_str().unwrap_or_default(),
        check["path"].as_str().unwrap_or_default()
    );
    json!({
        "name": name,
        "proto": basket_protocol(group.text("protocol")),
        "port": group["port"],
        "target_type": group["target_type"],
        "healthcheck": health(check, target.into()),
    })
}

/// The keys that are an application or network balancer's own.
pub fn modern_keys(writer: &mut Writer, balancer: &Object) -> Json {
    let (attributes, mut groups) = (&balancer["attributes"], Groups::default());
    let mut listeners: Vec<_> = writer
        .inventory
        .inside(balancer, Listener::INFO.name)
        .filter_map(|each| groups.listener(writer, each))
        .collect();
    listeners.sort_by_key(|listener| listener["lb_port"].as_i64());
    if attributes["deletion_protection.enabled"] == "true" {
        writer.lacks("ELB's own deletion protection");
    }
    // A basket sets these for all its groups at once.
    let first = groups
        .0
        .values()
        .find(|group| group["target_type"] != "lambda")
        .map_or(&Json::Null, |group| &group["attributes"]);
    let sticks =
        |sort: &str| first["stickiness.enabled"] == "true" && first["stickiness.type"] == sort;
    let is_application = balancer["flavour"] == "application";
    let target_groups: Json =
        groups.0.iter().map(|(name, group)| group_keys(writer, name, group)).collect();
    let idle_timeout = unless(&number(&attributes["idle_timeout.timeout_seconds"]), 60);
    let draining = unless(&number(&first["deregistration_delay.timeout_seconds"]), 0);
    let zonal = if is_application { first } else { attributes };
    let cookie_life = unless(&number(&first["stickiness.lb_cookie.duration_seconds"]), 86_400);
    let own_cookie = json!({"name": "sticky", "timeout": cookie_life});
    let app_cookie =
        json!({"name": "sticky", "cookie": first["stickiness.app_cookie.cookie_name"]});
    let log = (attributes["access_logs.s3.enabled"] == "true").then(|| {
        let bucket = &attributes["access_logs.s3.bucket"];
        access_log(writer, balancer, bucket, &attributes["access_logs.s3.prefix"], Json::Null)
    });
    json!({
        "listeners": listeners,
        "targetgroups": target_groups,
        "idle_timeout": is_application.then_some(idle_timeout),
        "connection_draining_timeout": draining,
        "cross_zone_unstickiness": zonal["load_balancing.cross_zone.enabled"] == "false",
        "lb_cookie_stickiness_policy": sticks("lb_cookie").then_some(own_cookie),
        "app_cookie_stickiness_policy": sticks("app_cookie").then_some(app_cookie),
        "access_log": log,
    })
}

/// A certificate that is adopted too is given by its name, so that a copy gets its own.
fn certificate_key(writer: &Writer, arn: &Json, from: &Object) -> (&'static str, Json) {
    match writer.sibling(arn.as_str().unwrap_or_default(), from) {
        Some((_, name)) => ("ssl_certificate_name", name.into()),
        None => ("ssl_certificate_id", arn.clone()),
    }
}
