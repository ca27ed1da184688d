//! Writes a VPC that exists as a basket's keys.

use super::dhcp::DhcpOptions;
use super::endpoint::Endpoint;
use super::flow_log::FlowLog;
use super::peering::{PEER_ACCOUNT, PEER_BLOCK, PEER_REGION, Peering};
use super::{ElasticIp, InternetGateway, NatGateway, Route, RouteTable, Subnet, Vpc};
use crate::support::describing::*;
use crate::support::outputs::ARN;

pub fn vpc_keys(writer: &mut Writer, vpc: &Object) -> Json {
    let (inventory, id) = (writer.inventory, vpc.id());
    let gateway = inventory.having(InternetGateway::INFO.name, "vpc_id", id).next();
    gateway.iter().for_each(|gateway| writer.claim("internet-gateway", gateway));
    let block: Option<ipnet::Ipv4Net> = vpc.text("ip_block").parse().ok();
    let is_inside = |subnet: &&Object| {
        block
            .zip(subnet.text("ip_block").parse::<ipnet::Ipv4Net>().ok())
            .is_some_and(|(block, own)| block.contains(&own))
    };
    let mut subnets: Vec<_> =
        inventory.having(Subnet::INFO.name, "vpc_id", id).filter(is_inside).collect();
    subnets.sort_by_key(|subnet| subnet.text("ip_block").parse::<ipnet::Ipv4Net>().ok());
    let tables: Vec<_> = inventory.having(RouteTable::INFO.name, "vpc_id", id).collect();
    // The main table is AWS's. If it routes anything, a new deploy gets one like it.
    let has_routes = |table: &Object| inventory.inside(table, Route::INFO.name).next().is_some();
    let main =
        tables.iter().copied().find(|table| table.extra["is_main"] == true && has_routes(table));
    let tables: Vec<_> = tables
        .into_iter()
        .filter(|table| table.extra["is_main"] != true || has_routes(table))
        .collect();
    let mut keys = json!({
        "ip_block": vpc["ip_block"],
        "enable_dns_support": vpc["dns_support"],
        "enable_dns_hostnames": vpc["dns_hostnames"],
        "create_internet_gateway": gateway.is_some(),
        "create_standard_subnets": !subnets.is_empty(),
        "peers": peers(writer, vpc),
    });
    let with_its_table = |subnet: &&Object| {
        let table = if subnet.text("table_id").is_empty() {
            main
        } else {
            tables.iter().copied().find(|table| subnet["table_id"] == table.id())
        };
        subnet_keys(writer, subnet, table)
    };
    keys["subnets"] = subnets.iter().map(with_its_table).collect();
    let is_peered = |id: &str| inventory.find(Peering::INFO.name, id, vpc).is_some();
    keys["route_tables"] = tables.iter().map(|each| table_keys(writer, each, &is_peered)).collect();
    add_flow_log(writer, vpc, "flow-log", &mut keys);
    add_endpoint(writer, vpc, &mut keys);
    add_dhcp(writer, vpc, &mut keys);
    keys
}

fn subnet_keys(writer: &mut Writer, subnet: &Object, table: Option<&Object>) -> Json {
    let (inventory, name) = (writer.inventory, name_in_vpc(writer.inventory, subnet));
    writer.claim(&format!("subnet/{name}"), subnet);
    let nat = inventory
        .having(NatGateway::INFO.name, "subnet_id", subnet.id())
        .find(|nat| nat["allocation_id"].is_string());
    if let Some(nat) = nat {
        writer.claim(&format!("nat/{name}"), nat);
        inventory
            .find(ElasticIp::INFO.name, nat.text("allocation_id"), nat)
            .iter()
            .for_each(|ip| writer.claim(&format!("nat-address/{name}"), ip));
    }
    let zone = subnet.text("zone");
    let letter = zone.strip_prefix(&subnet.site.region).filter(|letter| letter.len() == 1);
    let mut keys = json!({
        "ip_block": subnet["ip_block"],
        "availability_zone": letter.unwrap_or(zone),
        "route_table": table.map(|table| name_in_vpc(inventory, table)),
        "map_public_ips": subnet["map_public_ips"],
        "create_nat_gateway": nat.is_some(),
    });
    add_flow_log(writer, subnet, &format!("subnet/{name}/flow-log"), &mut keys);
    keys["name"] = name.into();
    keys
}

/// Routes through a peering are left to `peers`.
fn table_keys(writer: &mut Writer, table: &Object, is_peered: &dyn Fn(&str) -> bool) -> Json {
    let name = name_in_vpc(writer.inventory, table);
    if table.extra["is_main"] != true {
        writer.claim(&format!("table/{name}"), table);
    }
    let route = |route: &Object| {
        let target = route.text("target");
        let (key, value) = match (target.split('-').next()?, writer.sibling(target, route)) {
            _ if is_peered(target) => return None,
            ("igw", _) => ("gateway", "#INTERNET".to_owned()),
            ("nat", _) => ("gateway", "#NAT".to_owned()),
            ("i", Some((_, server))) => ("nat_host_name", server),
            ("i", None) => ("nat_host_id", target.to_owned()),
            ("eni", _) => ("interface", target.to_owned()),
            ("pcx", _) => ("peer_id", target.to_owned()),
            _ => ("gateway", target.to_owned()),
        };
        Some(json!({"destination_network": route["destination"], key: value}))
    };
    let routes: Vec<_> =
        writer.inventory.inside(table, Route::INFO.name).filter_map(route).collect();
    let routes = if routes.is_empty() { vec![json!({"gateway": "#DENY"})] } else { routes };
    json!({"name": name, "routes": routes})
}

fn peers(writer: &mut Writer, vpc: &Object) -> Json {
    let mut peers = Vec::new();
    for peering in
        writer.inventory.all(Peering::INFO.name).filter(|peering| peering.site == vpc.site)
    {
        let (other, region) = (peering.text("peer_id"), peering.seen.get(PEER_REGION));
        if peering["peer_id"] == vpc.id() && writer.sibling(peering.text("vpc_id"), vpc).is_none() {
            writer.lacks(format!("the peering {}, which another VPC asked for", peering.id()));
        }
        if peering["vpc_id"] != vpc.id() {
            continue;
        }
        let mut block = writer.reference(Vpc::INFO.name, other, vpc);
        writer.claim(&format!("peer/{}", block["name"].as_str().unwrap_or(other)), peering);
        if block["id"].is_string() {
            block["region"] = unless(&json!(region), &*vpc.site.region);
        }
        let account = Some(peering.seen.get(PEER_ACCOUNT))
            .filter(|account| !vpc.seen.get(ARN).contains(account));
        let ip_block = account.map(|_| peering.seen.get(PEER_BLOCK));
        peers.push(json!({"vpc": block, "account": account, "ip_block": ip_block}));
    }
    peers.into()
}

fn add_flow_log(writer: &mut Writer, of: &Object, label: &str, keys: &mut Json) {
    let Some(log) = writer.inventory.having(FlowLog::INFO.name, "of", of.id()).next() else {
        return;
    };
    writer.claim(label, log);
    keys["enable_traffic_logging"] = true.into();
    keys["traffic_type_to_log"] = unless(&log.text("traffic").to_lowercase().into(), "all");
    match log.text("group") {
        "" => keys["log_bucket_arn"] = log["bucket"].clone(),
        group => {
            keys["log_group_name"] =
                writer.sibling(group, log).map_or(group.to_owned(), |(_, name)| name).into()
        }
    }
}

fn allows_everything(statement: &Json) -> bool {
    let mut named = texts(&statement["Action"]).chain(texts(&statement["Resource"]));
    statement["Effect"] == "Allow"
        && named.all(|word| word == "*")
        && statement["Condition"].is_null()
}

fn add_endpoint(writer: &mut Writer, vpc: &Object, keys: &mut Json) {
    let inventory = writer.inventory;
    for endpoint in inventory.having(Endpoint::INFO.name, "vpc_id", vpc.id()) {
        let service = endpoint
            .text("service")
            .rsplit('.')
            .next()
            .filter(|service| matches!(*service, "s3" | "dynamodb"));
        if service.is_none()
            || keys["endpoint"].is_string()
            || one_or_many(&endpoint["table_ids"]).is_empty()
        {
            writer.lacks(format!(
                "the endpoint {} for {}",
                endpoint.id(),
                endpoint.text("service")
            ));
            continue;
        }
        writer.claim("endpoint", endpoint);
        let statements = one_or_many(&endpoint["policy"]["Statement"]);
        let allows_all = matches!(statements, [only] if allows_everything(only));
        keys["endpoint"] = json!(service);
        keys["endpoint_policy"] = json!((!allows_all).then_some(statements));
    }
}

fn add_dhcp(writer: &mut Writer, vpc: &Object, keys: &mut Json) {
    let inventory = writer.inventory;
    let Some(set) =
        inventory.find(DhcpOptions::INFO.name, vpc.extra["dhcp"].as_str().unwrap_or_default(), vpc)
    else {
        return;
    };
    let options = &set["options"];
    let domains: Vec<_> = texts(&options["domain-name"]).flat_map(str::split_whitespace).collect();
    let is_amazons = |(option, values): (&String, &Json)| {
        texts(values).all(|value| {
            value == "AmazonProvidedDNS"
                || option == "domain-name"
                    && (value == "ec2.internal" || value.ends_with(".compute.internal"))
        })
    };
    if !entries(options).all(is_amazons) {
        writer.claim("dhcp", set);
        keys["dhcp"] = json!({
            "dns_servers": unless(&options["domain-name-servers"], json!(["AmazonProvidedDNS"])),
            "ntp_servers": options["ntp-servers"],
            "netbios_servers": options["netbios-name-servers"],
            "netbios_type": options["netbios-node-type"][0],
            "domains": domains,
        });
    }
}
