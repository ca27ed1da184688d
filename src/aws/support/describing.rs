//! What nearly every type's adopter needs, and the keys that several describe alike.

pub use async_trait::async_trait;
pub use serde_json::{Value as Json, json};

use super::ec2::Listed;
use super::groups::own_name;
pub use super::{Aws, Kind, Tolerate, one_or_many};
pub use mudeck_engine::{Context, Result};
use mudeck_model::tags;
pub use mudeck_provider::adoption::{
    Adopter, Content, Inventory, Candidate, Object, Purpose, Writer, present,
};

pub const VPC: &str = "aws.vpc";
pub const SUBNET: &str = "aws.subnet";
pub const GROUP: &str = "aws.security_group";
const RULES: &str = "aws.security_rules";
/// The kinds that have a group of their own, and where their groups' ids are.
const MEMBERS: [(&str, &str); 5] = [
    ("aws.instance", "/group_ids"),
    ("aws.balancer", "/group_ids"),
    ("aws.classic_balancer", "/group_ids"),
    ("aws.function", "/network/group_ids"),
    ("aws.search_domain", "/network/group_ids"),
];

pub fn texts(list: &Json) -> impl Iterator<Item = &str> {
    one_or_many(list).iter().filter_map(Json::as_str)
}

pub fn entries(map: &Json) -> impl Iterator<Item = (&String, &Json)> {
    map.as_object().into_iter().flatten()
}

/// The value, unless it is what a basket means by saying nothing.
pub fn unless(value: &Json, usual: impl Into<Json>) -> Json {
    if *value == usual.into() { Json::Null } else { value.clone() }
}

/// Every object of one of EC2's kinds.
pub async fn listed<K: Listed>(aws: &Aws, are_resources: bool) -> Result<Vec<Candidate>> {
    let candidate = |seen: mudeck_engine::Observed<K>| Candidate {
        is_resource: are_resources && seen.get("_is_default").is_empty(),
        id: Some(seen.id.clone()),
        tags: Some(seen.tags.clone()),
        ..Candidate::part(
            K::INFO,
            seen.outputs.get("name").or(seen.outputs.get("_name")).map(String::as_str),
        )
    };
    Ok(K::list(aws, super::ec2::ours(aws)).await?.into_iter().map(candidate).collect())
}

/// The name of a subnet or a table, which no other of its kind in the VPC has.
pub fn name_in_vpc(inventory: &Inventory, object: &Object) -> String {
    let name = object.plain_name(30);
    let same = inventory
        .having(object.kind.name, "vpc_id", object.text("vpc_id"))
        .filter(|other| other.plain_name(30).eq_ignore_ascii_case(&name));
    let is_first = same
        .min_by_key(|other| (other.seen.tag(tags::PART).is_none(), other.id()))
        .is_none_or(|first| first.place == object.place);
    if is_first { name } else { format!("{name}-{}", &mudeck_model::text::fingerprint(object.id())[..6]) }
}

/// The key `vpc` of what is in no subnet. It is left out for the default VPC.
pub fn network(writer: &Writer, id: &str, from: &Object) -> Json {
    let is_default = writer
        .inventory
        .find(VPC, id, from)
        .is_some_and(|vpc| !vpc.seen.get("_is_default").is_empty());
    if is_default || id.is_empty() { Json::Null } else { writer.reference(VPC, id, from) }
}

/// The key `vpc` of what is in these subnets.
pub fn placement(writer: &Writer, subnet_ids: &Json, from: &Object) -> Json {
    let subnets: Vec<_> =
        texts(subnet_ids).filter_map(|id| writer.inventory.find(SUBNET, id, from)).collect();
    let Some(first) = subnets.first() else { return Json::Null };
    let mut block = writer.reference(VPC, first.text("vpc_id"), from);
    let (key, is_sibling) =
        if block["name"].is_string() { ("subnet_name", true) } else { ("subnet_id", false) };
    let mut words: Vec<_> = subnets
        .iter()
        .map(|subnet| {
            if is_sibling { name_in_vpc(writer.inventory, subnet) } else { subnet.id().to_owned() }
        })
        .collect();
    if from.kind.name != MEMBERS[0].0 {
        words.sort();
    }
    match &words[..] {
        [only] => block[key] = json!(only),
        _ => block["subnets"] = words.iter().map(|word| json!({key: word})).collect(),
    }
    block
}

fn groups_of(object: &Object) -> impl Iterator<Item = &str> {
    let own = MEMBERS.iter().find(|(kind, _)| *kind == object.kind.name);
    own.and_then(|(_, place)| object.seen.spec.pointer(place)).into_iter().flat_map(texts)
}

/// The one resource that is in a group, if it is also that resource's first such group.
pub fn sole_member<'a>(inventory: &'a Inventory, group: &Object) -> Option<&'a Object> {
    let only_member = |group: &Object| {
        let mut members =
            inventory.objects.iter().filter(|object| groups_of(object).any(|id| id == group.id()));
        let has_rules =
            inventory.inside(group, RULES).any(|rules| !one_or_many(&rules["inbound"]).is_empty());
        let member = members.next().filter(|_| members.next().is_none() && group.is_resource)?;
        // A server's is its own only if nothing that we do not list has an interface in it.
        let is_server = member.kind.name == MEMBERS[0].0;
        let is_alone = if is_server {
            texts(&group.extra["interfaces"]).all(|id| member.seen.get("_interfaces").contains(id))
        } else {
            has_rules
        };
        is_alone.then_some(member)
    };
    let member = only_member(group)?;
    let first = groups_of(member)
        .filter_map(|id| inventory.find(GROUP, id, member))
        .find(|each| only_member(each).is_some());
    first.filter(|first| first.place == group.place).map(|_| member)
}

fn group_reference(writer: &Writer, id: &str, from: &Object) -> Json {
    let group = writer.inventory.find(GROUP, id, from);
    let owner = group.and_then(|group| {
        sole_member(writer.inventory, group).filter(|owner| writer.is_absorbed(group, owner))
    });
    let implicit = owner
        .and_then(|owner| Some(format!("{}{}", owner.of_type.singular, writer.name_of(owner)?)));
    implicit.map_or_else(|| writer.reference(GROUP, id, from), |name| json!({"name": name}))
}

/// A group's rules, with the peers of equal rules together.
pub fn rules(writer: &mut Writer, group: &Object) -> Json {
    let mut merged: Vec<Json> = Vec::new();
    let Some(found) = writer.inventory.inside(group, RULES).next() else { return Json::Null };
    let lets_all_out = matches!(one_or_many(&found["outbound"]), [only] if only["ports"] == "all" && only["peer"] == "0.0.0.0/0");
    let outbound =
        one_or_many(&found["outbound"]).iter().filter(|_| !lets_all_out).map(|rule| (rule, true));
    for (rule, is_egress) in
        one_or_many(&found["inbound"]).iter().map(|rule| (rule, false)).chain(outbound)
    {
        let [ports, peer] = ["ports", "peer"].map(|field| rule[field].as_str().unwrap_or_default());
        let (protocol, range) = ports.split_once(' ').unwrap_or((ports, ""));
        let protocols = match protocol {
            "tcp" | "udp" | "icmp" if !peer.starts_with("pl-") && !range.contains(' ') => {
                vec![protocol]
            }
            "all" if !peer.starts_with("pl-") => vec!["tcp", "udp", "icmp"],
            _ => Vec::new(),
        };
        if protocols.len() != 1 {
            writer.lacks(format!(
                "the rule `{ports}` for {peer}{}",
                if protocols.is_empty() { "" } else { ", which is written as tcp, udp and icmp" }
            ));
        }
        for protocol in protocols {
            let port_range = Some(range).filter(|range| range.contains('-') && *range != "0-65535");
            let own = json!({"proto": protocol, "port": range.parse::<u16>().ok(), "port_range": port_range, "egress": is_egress, "comment": rule["comment"]});
            let place = merged
                .iter()
                .position(|earlier| entries(&own).all(|(key, value)| earlier[key] == *value))
                .unwrap_or(merged.len());
            merged.extend((place == merged.len()).then_some(own));
            let (key, source) = if peer.starts_with("sg-") {
                ("firewall_rules", group_reference(writer, peer, group))
            } else {
                ("hosts", peer.into())
            };
            merged[place][key] =
                one_or_many(&merged[place][key]).iter().cloned().chain([source]).collect();
        }
    }
    merged.into()
}

/// Adds `ingress_rules` and `add_firewall_rules`.
pub fn add_groups(writer: &mut Writer, object: &Object, keys: &mut Json) {
    let mut shared = Vec::new();
    for id in groups_of(object) {
        match writer.inventory.find(GROUP, id, object) {
            Some(group) if writer.is_absorbed(group, object) => {
                writer.claim_at(format!("firewall_rule/{}", own_name(writer.address())), group);
                keys["ingress_rules"] = rules(writer, group);
            }
            _ => shared.push(group_reference(writer, id, object)),
        }
    }
    shared.sort_by_key(Json::to_string);
    keys["add_firewall_rules"] = shared.into();
}

/// The key `loadbalancers` of a server or a function.
pub fn balancers_joined(writer: &Writer, member: &Object) -> Json {
    let inventory = writer.inventory;
    let is_it = |target: &Json| member.handles().any(|handle| target == handle);
    let groups: Vec<_> = inventory
        .all("aws.target")
        .filter(|each| is_it(&each["target"]))
        .map(|each| &each["group"])
        .collect();
    let forwarders =
        inventory.objects.iter().filter(|each| groups.contains(&&each["action"]["group"]));
    let classic = inventory.all("aws.classic_target").filter(|each| is_it(&each["instance"]));
    let balancer_of = |entry| {
        std::iter::successors(Some(entry), |each: &&Object| Some(&inventory.objects[each.parent?]))
            .last()
    };
    let balancers: std::collections::BTreeMap<_, _> =
        forwarders.chain(classic).filter_map(balancer_of).map(|each| (each.place, each)).collect();
    balancers
        .into_values()
        .map(|each| {
            writer.name_of(each).map_or(json!({"id": each.name}), |name| json!({"name": name}))
        })
        .collect()
}

/// A statement in Mu's short form, if that can say all of it. `own_arn` is the resource that it is on.
pub fn short_statement(
    writer: &Writer,
    name: &str,
    statement: &Json,
    on: &Object,
    own_arn: Option<&str>,
) -> Option<Json> {
    if entries(statement).any(|(key, _)| key.starts_with("Not"))
        || !statement["Principal"]["Federated"].is_null()
        || !statement["Principal"]["CanonicalUser"].is_null()
    {
        return None;
    }
    let resources: Vec<_> = texts(&statement["Resource"]).collect();
    let target = |arn: &str| {
        let (head, path) = arn.strip_suffix("/*").map_or((arn, ""), |head| (head, "*"));
        if Some(head) == own_arn {
            return Some(json!({"identifier": super::statements::SELF, "path": path}));
        }
        let Some((other, name)) =
            writer.sibling(head, on).filter(|(other, _)| other.seen.get("arn") == head)
        else {
            return Some(json!({"identifier": arn}));
        };
        // Named with no path, these stand for their contents too.
        let brings_contents = matches!(other.of_type.singular, "bucket" | "search_domain" | "log");
        match (brings_contents, path) {
            (true, "") if !resources.contains(&&*format!("{head}/*")) => {
                Some(json!({"identifier": arn}))
            }
            (true, "*") if resources.contains(&head) => None,
            _ => Some(json!({"identifier": name, "type": other.of_type.singular, "path": path})),
        }
    };
    let conditions = entries(&statement["Condition"]).flat_map(|(comparison, variables)| {
        let values = |values: &Json| {
            one_or_many(values)
                .iter()
                .map(|value| value.as_str().map_or(value.to_string(), str::to_owned))
                .collect::<Json>()
        };
        entries(variables).map(
            move |(variable, each)| json!({"comparison": comparison, "variable": variable, "values": values(each)}),
        )
    });
    let mut short = json!({
        "name": name,
        "flag": statement["Effect"].as_str()?.to_lowercase(),
        "permissions": one_or_many(&statement["Action"]),
        "targets": resources.iter().copied().filter_map(target).collect::<Json>(),
        "conditions": conditions.collect::<Json>(),
    });
    let grantee = |who: &str| {
        writer.sibling(who, on).map_or(
            json!({"identifier": who}),
            |(other, name)| json!({"identifier": name, "type": other.of_type.singular}),
        )
    };
    if own_arn.is_some() {
        short["grant_to"] = entries(&statement["Principal"])
            .flat_map(|(_, who)| texts(who))
            .chain(statement["Principal"].as_str())
            .map(grantee)
            .collect();
    }
    Some(short)
}
