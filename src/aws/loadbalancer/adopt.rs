use std::collections::BTreeMap;

use super::balancer::Balancer;
use super::classic::{self, Classic};
use super::listener::{Listener, Rule};
use super::target_group::TargetGroup;
use super::targets::{ClassicMember, Member};
use crate::support::describing::*;

pub struct Balancers;

/// The attributes that a basket sets. A kind reads only those that it is asked about.
fn asking(attributes: &str) -> Json {
    json!({"attributes": attributes.split_whitespace().map(|key| (key.to_owned(), json!(""))).collect::<Json>()})
}

const OF_BALANCERS: &str =
    "access_logs.s3.enabled access_logs.s3.bucket access_logs.s3.prefix idle_timeout.timeout_seconds
    load_balancing.cross_zone.enabled deletion_protection.enabled";
const OF_GROUPS: &str =
    "deregistration_delay.timeout_seconds stickiness.enabled stickiness.type stickiness.lb_cookie.duration_seconds
    stickiness.app_cookie.cookie_name load_balancing.cross_zone.enabled";

fn number(text: &Json) -> Json {
    json!(text.as_str().and_then(|digits| digits.parse::<i64>().ok()))
}

fn as_mu_has_it(protocol: &str) -> &str {
    if protocol == "TLS" { "SSL" } else { protocol }
}

fn health(check: &Json, target: Json) -> Json {
    json!({"target": target, "timeout": check["timeout"], "interval": check["interval"], "unhealthy_threshold": check["unhealthy"], "healthy_threshold": check["healthy"],
        "httpcode": unless(&check["codes"], "200,301,302")})
}

fn access_log(
    writer: &Writer,
    balancer: &Object,
    bucket: &Json,
    prefix: &Json,
    minutes: Json,
) -> Json {
    let bucket = bucket.as_str().unwrap_or_default();
    json!({"enabled": true, "s3_bucket_name": writer.sibling(bucket, balancer).map_or(bucket.to_owned(), |(_, name)| name), "s3_bucket_prefix": prefix, "emit_interval": minutes})
}

fn describe_classic(writer: &mut Writer, balancer: &Object) -> Json {
    let attributes = &balancer["attributes"];
    if entries(&balancer["listeners"]).any(|(_, each)| !one_or_many(&each["policies"]).is_empty()) {
        writer
            .lacks("its listeners' policies as they are; set `tls_policy` and the stickiness keys");
    }
    let listener = |(port, each): (&String, &Json)| {
        json!({"lb_protocol": each["protocol"], "lb_port": number(&json!(port)), "instance_protocol": unless(&each["instance_protocol"], each["protocol"].clone()),
            "instance_port": unless(&each["instance_port"], number(&json!(port))), "ssl_certificate_id": each["certificate"]})
    };
    let log = &attributes["access_log"];
    json!({
        "classic": true,
        "listeners": entries(&balancer["listeners"]).map(listener).collect::<Json>(),
        "healthcheck": balancer["health"]["target"].as_str().filter(|target| !target.is_empty()).map(|target| health(&balancer["health"], target.into())),
        "idle_timeout": unless(&attributes["idle_timeout"], 60),
        "connection_draining_timeout": unless(&attributes["draining"], 0),
        "cross_zone_unstickiness": attributes["cross_zone"] != true,
        "access_log": log.is_object().then(|| access_log(writer, balancer, &log["bucket"], &log["prefix"], unless(&log["minutes"], 60))),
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
            return Some(
                json!({"redirect": {"protocol": given("protocol"), "port": given("port"), "host": given("host"), "path": given("path"), "query": to["query"], "status_code": status}}),
            );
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
            match self
                .action(inventory, rule)
                .filter(|_| entries(&rule["conditions"]).all(|(_, values)| !one_or_many(values).is_empty()))
            {
                Some(action) => rules.push(
                    json!({"order": rule["priority"], "conditions": conditions.collect::<Json>(), "actions": [action]}),
                ),
                None => writer.lacks(format!("the rule {} of the listener on port {port}", rule["priority"])),
            }
        }
        let oldest = ["1-0", "1-1"]
            .into_iter()
            .find(|version| listener.text("tls_policy").contains(&format!("-{version}-")));
        let oldest =
            oldest.or(listener.text("tls_policy").ends_with("Policy-2016-08").then_some("1-0"));
        keys["tls_policy"] =
            json!(oldest.map(|version| format!("tls{}", version.replace('-', "."))));
        (keys["lb_protocol"], keys["lb_port"]) =
            (as_mu_has_it(listener.text("protocol")).into(), port.clone());
        (keys["ssl_certificate_id"], keys["rules"]) =
            (listener["certificate"].clone(), rules.into());
        Some(keys)
    }
}

fn describe_group(writer: &mut Writer, name: &str, group: &Object) -> Json {
    writer.claim(&format!("group/{name}"), group);
    if group["target_type"] == "lambda" {
        return json!({"name": name, "proto": "HTTP", "port": 80, "target_type": "lambda"});
    }
    let check = &group["health"];
    let port = check["port"]
        .as_str()
        .and_then(|port| port.parse::<i64>().ok())
        .or(group["port"].as_i64())
        .unwrap_or_default();
    let target = format!(
        "{}:{port}{}",
        check["protocol"].as_str().unwrap_or_default(),
        check["path"].as_str().unwrap_or_default()
    );
    json!({"name": name, "proto": as_mu_has_it(group.text("protocol")), "port": group["port"], "target_type": group["target_type"], "healthcheck": health(check, target.into())})
}

fn describe_modern(writer: &mut Writer, balancer: &Object) -> Json {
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
    json!({
        "listeners": listeners,
        "targetgroups": groups.0.iter().map(|(name, group)| describe_group(writer, name, group)).collect::<Json>(),
        "idle_timeout": is_application.then(|| unless(&number(&attributes["idle_timeout.timeout_seconds"]), 60)),
        "connection_draining_timeout": unless(&number(&first["deregistration_delay.timeout_seconds"]), 0),
        "cross_zone_unstickiness": (if is_application { first } else { attributes })["load_balancing.cross_zone.enabled"] == "false",
        "lb_cookie_stickiness_policy": sticks("lb_cookie").then(|| json!({"name": "sticky", "timeout": unless(&number(&first["stickiness.lb_cookie.duration_seconds"]), 86_400)})),
        "app_cookie_stickiness_policy": sticks("app_cookie").then(|| json!({"name": "sticky", "cookie": first["stickiness.app_cookie.cookie_name"]})),
        "access_log": (attributes["access_logs.s3.enabled"] == "true").then(|| access_log(writer, balancer, &attributes["access_logs.s3.bucket"], &attributes["access_logs.s3.prefix"], Json::Null)),
    })
}

#[async_trait]
impl Adopter for Balancers {
    fn permissions(&self) -> &'static str {
        "elasticloadbalancing:DescribeLoadBalancers elasticloadbalancing:DescribeTargetGroups elasticloadbalancing:DescribeListeners
        elasticloadbalancing:DescribeRules elasticloadbalancing:DescribeTargetHealth elasticloadbalancing:DescribeInstanceHealth"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let modern = aws.pages(aws.balancers().describe_load_balancers(), |page| page.load_balancers()).await?;
        let groups = aws.pages(aws.balancers().describe_target_groups(), |page| page.target_groups()).await?;
        let classic = aws.pages(aws.classic().describe_load_balancers(), |page| page.load_balancer_descriptions()).await?;
        let modern = modern.iter().map(|each| {
            let obstacle = each
                .r#type()
                .filter(|sort| sort.as_str() == "gateway")
                .map(|_| "it is a gateway balancer");
            Candidate {
                spec: asking(OF_BALANCERS),
                extra: json!({"obstacle": obstacle}),
                ..Candidate::resource(Balancer::INFO, each.load_balancer_name())
            }
        });
        let groups = groups.iter().map(|each| Candidate {
            spec: asking(OF_GROUPS),
            ..Candidate::part(TargetGroup::INFO, each.target_group_name())
        });
        Ok(modern
            .chain(groups)
            .chain(
                classic
                    .iter()
                    .map(|each| Candidate::resource(Classic::INFO, each.load_balancer_name())),
            )
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        object: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let (client, id) = (aws.balancers(), object.id());
        Ok(if object.is(Balancer::INFO) {
            let listeners = aws.pages(client.describe_listeners().load_balancer_arn(id), |page| page.listeners()).await?;
            listeners
                .iter()
                .map(|each| {
                    Candidate::entry(
                        Listener::INFO,
                        json!({"balancer": id, "port": each.port().unwrap_or_default()}),
                    )
                })
                .collect()
        } else if object.is(Listener::INFO) {
            let rules = aws.pages(client.describe_rules().listener_arn(id), |page| page.rules()).await?;
            let priorities = rules.iter().filter_map(|rule| rule.priority()?.parse::<i32>().ok());
            priorities
                .map(|priority| {
                    Candidate::entry(Rule::INFO, json!({"listener": id, "priority": priority}))
                })
                .collect()
        } else if purpose == Purpose::Cleanup {
            // Targets go with their group.
            Vec::new()
        } else if object.is(TargetGroup::INFO) {
            let targets = aws.read(client.describe_target_health().target_group_arn(id)).await?
                .target_health_descriptions
                .into_iter()
                .flatten();
            targets
                .filter_map(|each| each.target?.id)
                .map(|target| Candidate::entry(Member::INFO, json!({"group": id, "target": target})))
                .collect()
        } else if object.is(Classic::INFO) {
            let instances = classic::find(&aws, id)
                .await?
                .and_then(|found| found.instances)
                .into_iter()
                .flatten();
            instances
                .map(|each| {
                    Candidate::entry(
                        ClassicMember::INFO,
                        json!({"balancer": id, "instance": each.instance_id}),
                    )
                })
                .collect()
        } else {
            Vec::new()
        })
    }

    fn basket_keys(&self, writer: &mut Writer, balancer: &Object) -> Json {
        let mut keys = if balancer.is(Classic::INFO) {
            describe_classic(writer, balancer)
        } else {
            describe_modern(writer, balancer)
        };
        (keys["private"], keys["vpc"]) =
            (balancer["is_private"].clone(), placement(writer, &balancer["subnet_ids"], balancer));
        add_groups(writer, balancer, &mut keys);
        keys
    }
}
