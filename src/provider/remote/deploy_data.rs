//! What a role may know about the deploy, in Mu's layout.

use std::collections::BTreeMap;

use mudeck_model::{Address, Ledger, Output, Outputs, Record};
use serde_json::{Value as Json, json};

use super::members::Member;
use crate::outputs::{ID, MEMBERS, PRIVATE_DNS_NAME, PRIVATE_IP, PUBLIC_IP, ROLE_ARN, ZONE};

/// Mu's names for outputs of ours.
const SERVER_NAMES: [(Output, &str); 6] = [
    (ID, "cloud_desc_id"),
    (PRIVATE_IP, "private_ip_address"),
    (PUBLIC_IP, "public_ip_address"),
    (PRIVATE_DNS_NAME, "private_dns_name"),
    (ZONE, "availability_zone"),
    (ROLE_ARN, "iam_role"),
];

fn shown(outputs: &Outputs, name: &str, region: &str) -> Json {
    let id = outputs.text(ID).unwrap_or_default();
    let mus_own = [("cloud_id", id), ("mu_name", name), ("nodename", name), ("region", region)];
    outputs.public().chain(mus_own).collect()
}

pub fn server_data(outputs: &Outputs, name: &str, region: &str) -> Json {
    let mut data = shown(outputs, name, region);
    SERVER_NAMES.iter().for_each(|(ours, theirs)| data[theirs] = json!(outputs.text(*ours)));
    data
}

fn of_server(record: &Record, outputs: &Outputs) -> Json {
    let mut data = server_data(outputs, &record.asked_name, &record.site.region);
    for (key, value) in [
        ("cloud_desc_type", &record.want["size"]),
        ("key_name", &record.want["key_name"]),
        ("subnet_id", &record.want["subnet_ids"][0]),
    ] {
        data[key] = value.clone();
    }
    json!({&record.asked_name: data})
}

fn of_member(record: &Record, member: &Member, name: &str) -> Json {
    let Member { id, private_ip, public_ip, zone, .. } = member;
    let mut outputs = record.outputs.clone();
    for (output, value) in
        [(ID, id), (PRIVATE_IP, private_ip), (PUBLIC_IP, public_ip), (ZONE, zone)]
    {
        outputs.set(output, value);
    }
    server_data(&outputs, name, &record.site.region)
}

/// Every resource that is up, at `[plural][name]`; a server or a member, at
/// `servers[name][mu_name]`.
pub fn deploy_data(ledger: &Ledger) -> Json {
    let deploy = &ledger.deploy;
    let mut data = json!({
        "appname": deploy.appname,
        "environment": deploy.environment,
        "deploy_id": deploy.id,
        "seed": deploy.seed(),
        "timestamp": ledger.created_at.format("%Y%m%d%H").to_string(),
    });
    let up = || ledger.current_records().filter(|record| record.was_ready());
    let mut from_lesser_parts = BTreeMap::<&Address, Outputs>::new();
    for record in up() {
        from_lesser_parts
            .entry(&record.resource)
            .or_default()
            .extend(record.outputs.for_resource());
    }
    for record in up() {
        let (singular, name) = (record.resource.type_name(), record.resource.name());
        let plural = format!("{singular}s");
        if singular == "image" {
            data[plural][name][&record.site.region] = json!(record.id());
        } else if record.is_main() {
            let mut outputs = record.outputs.clone();
            outputs.extend(from_lesser_parts.remove(&record.resource).unwrap_or_default().iter());
            for member in outputs.get(MEMBERS).unwrap_or_default().0 {
                let full_name = member.name(&record.asked_name);
                data["servers"][name][&full_name] = of_member(record, &member, &full_name);
            }
            data[plural][name] = match singular {
                "server" => of_server(record, &outputs),
                _ => shown(&outputs, &record.name, &record.site.region),
            };
        }
    }
    data
}
