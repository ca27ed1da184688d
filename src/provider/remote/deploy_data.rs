//! What a role may know about the deploy, in Mu's layout.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use mudeck_engine::{Context, Result};
use mudeck_model::{Address, Ledger, Output, Outputs, Record};
use serde_json::{Value as Json, json};

use super::members::Member;
use crate::outputs::{
    ID, MEMBERS, PRIVATE_DNS_NAME, PRIVATE_IP, PRIVATE_IPS, PUBLIC_IP, ROLE_ARN, SSH_USER, ZONE,
};

/// Mu's names for outputs of ours.
const SERVER_NAMES: [(Output, &str); 6] = [
    (ID, "cloud_desc_id"),
    (PRIVATE_IP, "private_ip_address"),
    (PUBLIC_IP, "public_ip_address"),
    (PRIVATE_DNS_NAME, "private_dns_name"),
    (ZONE, "availability_zone"),
    (ROLE_ARN, "iam_role"),
];

const ADDRESS_LIST: &str = "private_ip_list";

fn shown(outputs: &Outputs, name: &str, region: &str) -> Json {
    let id = outputs.text(ID).unwrap_or_default();
    let mus_own = [("cloud_id", id), ("mu_name", name), ("nodename", name), ("region", region)];
    outputs.public().chain(mus_own).collect()
}

pub fn server_data(outputs: &Outputs, name: &str, region: &str) -> Json {
    let mut data = shown(outputs, name, region);
    SERVER_NAMES.iter().for_each(|(ours, theirs)| data[theirs] = json!(outputs.text(*ours)));
    let only = || Vec::from_iter(outputs.get(PRIVATE_IP));
    data[ADDRESS_LIST] = json!(outputs.get(PRIVATE_IPS).unwrap_or_else(only));
    data
}

/// What of the added deploy data has a play run again when it changes. The plays that are deployed
/// have digests of it without the lists of addresses.
pub fn watched(more_data: &Json) -> Json {
    fn values(map: &mut Json) -> impl Iterator<Item = &mut Json> {
        map.as_object_mut().into_iter().flat_map(|fields| fields.values_mut())
    }
    let mut watched = more_data.clone();
    let servers = watched.get_mut("servers").into_iter().flat_map(values).flat_map(values);
    for server in servers.filter_map(Json::as_object_mut) {
        server.retain(|name, _| name != ADDRESS_LIST);
    }
    watched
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
pub async fn deploy_data(cx: &Context) -> Result<Json> {
    let (mut data, described) = {
        let ledger = cx.journal()?.ledger();
        let is_described = |record: &&Record| {
            let kind = cx.session.kind(&record.kind);
            record.is_main() && record.was_ready() && kind.is_ok_and(|it| it.info().has_description)
        };
        let described: Vec<_> = ledger.current_records().filter(is_described).cloned().collect();
        (recorded(&ledger), described)
    };
    let descriptions = try_join_all(described.iter().map(|record| describe(cx, record))).await?;
    for (record, description) in described.iter().zip(descriptions) {
        let own = &mut data[format!("{}s", record.resource.type_name())][record.resource.name()];
        for (name, value) in description.as_object().into_iter().flatten() {
            if own[name].is_null() {
                own[name] = value.clone();
            }
        }
    }
    Ok(data)
}

/// It is read when a play runs, so that it is fresh and the journal need not hold it. Plays that
/// begin together share the read.
async fn describe(cx: &Context, record: &Record) -> Result<Json> {
    let (cx, kind) = (cx.at(&record.site), cx.session.kind(&record.kind)?);
    let key = format!("description of {}", record.address);
    let description = cx.shared_read(&key, kind.description(&cx, record)).await?;
    Ok(Option::clone(&description).unwrap_or_default())
}

fn recorded(ledger: &Ledger) -> Json {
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
            let machines = outputs.get(MEMBERS).filter(|_| outputs.has(SSH_USER));
            for member in machines.unwrap_or_default().0 {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_lists_every_address_and_that_reruns_no_play() {
        let mut outputs = Outputs::default();
        outputs.set(PRIVATE_IP, &"10.0.0.4".to_owned());
        assert_eq!(server_data(&outputs, "WEB", "here")[ADDRESS_LIST], json!(["10.0.0.4"]));
        outputs.set(PRIVATE_IPS, &vec!["10.0.0.4".to_owned(), "10.0.1.9".to_owned()]);
        let data = server_data(&outputs, "WEB", "here");
        assert_eq!(data[ADDRESS_LIST], json!(["10.0.0.4", "10.0.1.9"]));

        let with = |server| json!({"servers": {"web": {"WEB": server}}, "admins": null});
        let deployed = json!({"cloud_id": "i-1", "region": "here"});
        let listed = json!({"cloud_id": "i-1", ADDRESS_LIST: ["10.0.0.4"], "region": "here"});
        assert_eq!(watched(&with(listed)).to_string(), with(deployed).to_string());
    }
}
