//! Writes an adopted object's security groups, and their rules.

use mudeck_engine::Kind;
use mudeck_provider::adoption::{Inventory, Object, Writer};
use serde_json::{Value as Json, json};

use super::{entries, texts};
use crate::firewall_rule::{Group, Rules};
use crate::support::groups::own_group;
use crate::support::outputs::INTERFACES;
use crate::support::{capabilities, one_or_many};

const GROUP: &str = Group::INFO.name;
const RULES: &str = Rules::INFO.name;

/// The ids of the groups that an object is in.
fn groups_of(object: &Object) -> impl Iterator<Item = &str> {
    let member = capabilities::group_member(object.kind);
    member.and_then(|member| object.seen.spec.pointer(member.group_ids)).into_iter().flat_map(texts)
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
        let is_alone = if member.of_type.is_server {
            let own = member.seen.value(INTERFACES);
            texts(&group.extra["interfaces"]).all(|id| own.iter().any(|each| each == id))
        } else {
            has_rules
        };
        is_alone.then_some(member)
    };
    let member = only_member(group)?;
    let first = groups_of(member)
        .filter_map(|id| inventory.find(GROUP, id, member))
        .find(|each| only_member(each).is_some());
    first.filter(|first| first.index == group.index).map(|_| member)
}

/// By the name of the resource that makes the group, by its own name, or else by id.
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
    let is_all_out = |rule: &Json| rule["ports"] == "all" && rule["peer"] == "0.0.0.0/0";
    let lets_all_out = matches!(one_or_many(&found["outbound"]), [only] if is_all_out(only));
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
            let own = json!({
                "proto": protocol,
                "port": range.parse::<u16>().ok(),
                "port_range": port_range,
                "egress": is_egress,
                "comment": rule["comment"],
            });
            let index = merged
                .iter()
                .position(|earlier| entries(&own).all(|(key, value)| earlier[key] == *value))
                .unwrap_or(merged.len());
            merged.extend((index == merged.len()).then_some(own));
            let (key, source) = if peer.starts_with("sg-") {
                ("firewall_rules", group_reference(writer, peer, group))
            } else {
                ("hosts", peer.into())
            };
            merged[index][key] =
                one_or_many(&merged[index][key]).iter().cloned().chain([source]).collect();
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
                writer.claim_at(own_group(writer.address()), group);
                keys["ingress_rules"] = rules(writer, group);
            }
            _ => shared.push(group_reference(writer, id, object)),
        }
    }
    shared.sort_by_key(Json::to_string);
    keys["add_firewall_rules"] = shared.into();
}
