//! A VPC's DHCP options, gateway endpoint and flow logs.

use super::dhcp::{DhcpOptions, DhcpUse};
use super::endpoint::Endpoint;
use super::flow_log::FlowLog;
use crate::log::existing_group;
use crate::role::{grants_of, trusting};
use crate::support::arn;
use crate::support::declaring::*;
use crate::support::network::Network;
use crate::support::statements::raw_statement;

pub fn keys() -> impl Iterator<Item = Key> {
    let servers = |name, about| {
        key(
            name,
            list(pattern(r"[0-9]{1,3}(\.[0-9]{1,3}){3}|AmazonProvidedDNS", "an IPv4 address")),
            about,
        )
    };
    let dhcp = map([
        servers("dns_servers", "At most four. Without them, Amazon's."),
        servers("ntp_servers", "At most four."),
        servers("netbios_servers", "At most four."),
        key("netbios_type", Shape::IntOf(&[1, 2, 4, 8]), "The node type; 2 if not given."),
        key("domains", list(text()), "Search domains."),
    ]);
    let own = [
        key("dhcp", dhcp, "A set of DHCP options."),
        key(
            "endpoint",
            pattern(
                r"([a-z0-9.-]+\.)?(s3|dynamodb)",
                "s3 or dynamodb, or the service's whole name",
            ),
            "A gateway endpoint, on every table.",
        ),
        key(
            "endpoint_policy",
            list(Shape::Free),
            "IAM statements for it. Without them, it allows everything.",
        ),
    ];
    own.into_iter().chain(flow_log_keys())
}

pub fn flow_log_keys() -> [Key; 4] {
    [
        key(
            "enable_traffic_logging",
            Shape::Bool,
            "Keep a flow log. With no destination, a log `VPC-flowlog` is made.",
        )
        .default("false"),
        key("traffic_type_to_log", Shape::OneOf(&["accept", "reject", "all"]), "Without it, all."),
        key("log_group_name", text(), "A log of this basket, or a group that exists."),
        key(
            "log_bucket_arn",
            pattern("arn:[a-z-]+:s3:::.+", "a bucket's ARN"),
            "Or a bucket that exists. AWS adds to its policy.",
        ),
    ]
}

/// The VPC and each subnet, with the address of its part.
fn loggers<'a>(scope: &Scope, spec: &'a Node) -> Vec<(String, &'a Node)> {
    let subnets = spec
        .list("subnets")
        .iter()
        .map(|subnet| (scope.at(&format!("subnet/{}", subnet.text("name"))), subnet));
    std::iter::once((scope.address.clone(), spec)).chain(subnets).collect()
}

fn own_name(scope: &Scope) -> String {
    format!("{}-flowlog", scope.name())
}

pub fn imply(scope: &mut Scope) {
    let (spec, name) = (scope.spec.clone(), own_name(scope));
    let writers = loggers(scope, &spec)
        .into_iter()
        .map(|(_, each)| each)
        .filter(|each| each.flag("enable_traffic_logging") && !each.has("log_bucket_arn"));
    let groups: Vec<_> =
        writers.map(|each| each.get("log_group_name").as_text().unwrap_or(&name)).collect();
    if groups.is_empty() {
        return;
    }
    if groups.contains(&name.as_str()) {
        scope.imply("log", &name, []);
    }
    let target = |group: &&str| match scope.sibling(&format!("log/{group}")) {
        Some(_) => json!({"type": "log", "identifier": group}),
        None => {
            json!({"identifier": arn::build("logs", &scope.site.region, "*", &format!("log-group:{group}:*"))})
        }
    };
    let policies = json!([
        {"name": "write", "permissions": ["logs:CreateLogStream", "logs:PutLogEvents", "logs:DescribeLogStreams"], "targets": groups.iter().map(target).collect::<Json>()},
        {"name": "find", "permissions": ["logs:DescribeLogGroups"], "targets": [{"identifier": "*"}]},
    ]);
    scope.imply(
        "role",
        &name,
        [
            ("can_assume", scope.node(&trusting("vpc-flow-logs.amazonaws.com"))),
            ("policies", scope.node(&policies)),
        ],
    );
}

pub fn add(scope: &mut Scope, spec: &Node, network: &Network) {
    add_dhcp(scope, spec.get("dhcp"), network);
    add_endpoint(scope, spec, network);
    loggers(scope, spec)
        .into_iter()
        .for_each(|(address, written)| add_flow_log(scope, &address, written));
}

fn add_dhcp(scope: &mut Scope, written: &Node, network: &Network) {
    if !written.is_given() {
        return;
    }
    let mut options = json!({"domain-name-servers": ["AmazonProvidedDNS"]});
    for (key, option) in [
        ("dns_servers", "domain-name-servers"),
        ("ntp_servers", "ntp-servers"),
        ("netbios_servers", "netbios-name-servers"),
    ] {
        match written.texts(key) {
            servers if servers.len() > 4 => {
                scope.error(written.get(key), format!("`{key}` takes at most four"))
            }
            servers if !servers.is_empty() => options[option] = servers.into(),
            _ => {}
        }
    }
    if written.has("netbios_servers") || written.has("netbios_type") {
        options["netbios-node-type"] =
            json!([written.get("netbios_type").as_int().unwrap_or(2).to_string()]);
    }
    if written.has("domains") {
        options["domain-name"] = json!([written.texts("domains").join(" ")]);
    }
    let (set, vpc) = (scope.at("dhcp"), scope.address.clone());
    scope.part(&set, DhcpOptions::INFO, json!({"options": options}));
    scope
        .part(
            &scope.at("dhcp-use"),
            DhcpUse::INFO,
            json!({"vpc_id": network.id, "options_id": id_of(&set)}),
        )
        .within(&vpc);
}

fn add_endpoint(scope: &mut Scope, spec: &Node, network: &Network) {
    let Some(written) = spec.get("endpoint").as_text() else {
        return scope.forbid(spec, &["endpoint_policy"], "needs an `endpoint`");
    };
    let service = if written.contains('.') {
        written.to_owned()
    } else {
        format!("com.amazonaws.{}.{written}", scope.site.region)
    };
    if !service.contains(&format!(".{}.", scope.site.region)) {
        scope.error(
            spec.get("endpoint"),
            format!("a gateway endpoint reaches only {}, its own region", scope.site.region),
        );
    }
    let mut statements: Vec<_> = spec
        .list("endpoint_policy")
        .iter()
        .map(|each| raw_statement(scope, each, &["Resource"]))
        .collect();
    if statements.is_empty() {
        statements.push(json!({"Effect": "Allow", "Action": "*", "Resource": "*"}));
    }
    statements
        .iter_mut()
        .filter(|each| each.get("Principal").is_none())
        .for_each(|each| each["Principal"] = "*".into());
    let tables: Vec<_> = network.tables.iter().map(|(_, id)| id).collect();
    scope.part(
        &scope.at("endpoint"),
        Endpoint::INFO,
        json!({"vpc_id": network.id, "service": service, "table_ids": tables, "policy": {"Statement": statements}}),
    );
}

fn add_flow_log(scope: &mut Scope, address: &str, written: &Node) {
    if !written.flag("enable_traffic_logging") {
        return scope.forbid(
            written,
            &["traffic_type_to_log", "log_group_name", "log_bucket_arn"],
            "needs `enable_traffic_logging: true`",
        );
    }
    let mut want = json!({"of": id_of(address), "traffic": written.get("traffic_type_to_log").as_text().unwrap_or("all").to_uppercase()});
    let role = format!("role/{}", own_name(scope));
    if let Some(bucket) = written.get("log_bucket_arn").as_text() {
        scope.forbid(written, &["log_group_name"], "and `log_bucket_arn` exclude each other");
        scope.rely_on(bucket);
        want["bucket"] = bucket.into();
    } else {
        let name =
            written.get("log_group_name").as_text().map_or_else(|| own_name(scope), str::to_owned);
        want["role"] = arn_of(&role);
        want["group"] = if scope.sibling(&format!("log/{name}")).is_some() {
            output(&format!("log/{name}"), "name")
        } else {
            scope.needs("logs:DescribeLogGroups");
            scope.rely_on(&name);
            let wanted = name.clone();
            let _: Option<String> = scope.ask(
                &scope.site.clone(),
                &format!("log group {name}"),
                written.get("log_group_name"),
                |cx| existing_group(cx, wanted),
            );
            name.into()
        };
    }
    scope
        .part(&format!("{address}/flow-log"), FlowLog::INFO, want)
        .preferably_after([grants_of(&role)])
        .late();
}
