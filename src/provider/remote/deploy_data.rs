//! What a role may know about the deploy, in Mu's layout.

use serde_json::{Value as Json, json};

use crate::model::{Outputs, Record};
use crate::store::Ledger;

/// Mu's names for outputs of ours.
const SERVER_NAMES: [(&str, &str); 6] = [
    ("id", "cloud_desc_id"),
    ("private_ip", "private_ip_address"),
    ("public_ip", "public_ip_address"),
    ("_private_dns_name", "private_dns_name"),
    ("_zone", "availability_zone"),
    ("_role_arn", "iam_role"),
];

fn shown(outputs: &Outputs, name: &str, region: &str) -> Json {
    let mut data: Json = outputs
        .iter()
        .filter(|(key, _)| !key.starts_with('_'))
        .map(|(key, value)| (key.clone(), json!(value)))
        .collect();
    for (key, value) in [
        ("cloud_id", outputs.get("id").map_or("", String::as_str)),
        ("mu_name", name),
        ("nodename", name),
        ("region", region),
    ] {
        data[key] = value.into();
    }
    data
}

pub fn server_data(outputs: &Outputs, name: &str, region: &str) -> Json {
    let mut data = shown(outputs, name, region);
    SERVER_NAMES.iter().for_each(|(ours, theirs)| data[theirs] = json!(outputs.get(*ours)));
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

/// Every resource that is up, at `[plural][name]`; a server, at `servers[name][mu_name]`.
pub fn deploy_data(ledger: &Ledger) -> Json {
    let deploy = &ledger.deploy;
    let mut data = json!({
        "appname": deploy.appname,
        "environment": deploy.environment,
        "deploy_id": deploy.id,
        "seed": deploy.seed(),
        "timestamp": ledger.created_at.format("%Y%m%d%H").to_string(),
    });
    let up = || {
        ledger.present().filter(|record| {
            record.settled
                && ledger.current(&record.address).is_some_and(|now| now.token == record.token)
        })
    };
    let mut promoted = std::collections::HashMap::<&str, Outputs>::new();
    for record in up() {
        let own = record.outputs.iter().filter_map(|(key, value)| {
            Some((key.strip_prefix("resource.")?.to_owned(), value.clone()))
        });
        promoted.entry(&record.resource).or_default().extend(own);
    }
    for record in up() {
        let Some((singular, name)) = record.resource.split_once('/') else { continue };
        let plural = format!("{singular}s");
        if singular == "image" {
            data[plural][name][&record.site.region] = json!(record.id);
        } else if record.address == record.resource {
            let mut outputs = record.outputs.clone();
            outputs.extend(promoted.remove(&*record.resource).unwrap_or_default());
            data[plural][name] = match singular {
                "server" => of_server(record, &outputs),
                _ => shown(&outputs, &record.name, &record.site.region),
            };
        }
    }
    data
}
