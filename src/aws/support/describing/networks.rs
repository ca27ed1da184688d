//! Writes the keys that say where an adopted object is: its VPC, its subnets and its balancers.

use std::collections::BTreeMap;

use mudeck_engine::Kind;
use mudeck_model::tags;
use mudeck_model::text::fingerprint;
use mudeck_provider::adoption::{Inventory, Object, Writer};
use serde_json::{Value as Json, json};

use super::texts;
use crate::loadbalancer::classic::Classic;
use crate::loadbalancer::targets::{ClassicMember, Member};
use crate::support::outputs::IS_DEFAULT;
use crate::vpc::{Subnet, Vpc};

/// The name of the kind.
pub const VPC: &str = Vpc::INFO.name;
const CLASSIC: &str = Classic::INFO.name;
const TARGET: &str = Member::INFO.name;
const CLASSIC_TARGET: &str = ClassicMember::INFO.name;

/// The name of a subnet or a table, which no other of its kind in the VPC has.
pub fn name_in_vpc(inventory: &Inventory, object: &Object) -> String {
    let name = object.plain_name(30);
    let same = inventory
        .having(object.kind.name, "vpc_id", object.text("vpc_id"))
        .filter(|other| other.plain_name(30).eq_ignore_ascii_case(&name));
    let is_first = same
        .min_by_key(|other| (other.seen.tag(tags::PART).is_none(), other.id()))
        .is_none_or(|first| first.index == object.index);
    if is_first { name } else { format!("{name}-{}", &fingerprint(object.id())[..6]) }
}

/// The key `vpc` of what is in no subnet. It is left out for the default VPC.
pub fn network(writer: &Writer, id: &str, from: &Object) -> Json {
    let is_default =
        writer.inventory.find(VPC, id, from).is_some_and(|vpc| vpc.seen.outputs.has(IS_DEFAULT));
    if is_default || id.is_empty() { Json::Null } else { writer.reference(VPC, id, from) }
}

/// The key `vpc` of what is in these subnets.
pub fn placement(writer: &Writer, subnet_ids: &Json, from: &Object) -> Json {
    let subnets: Vec<_> = texts(subnet_ids)
        .filter_map(|id| writer.inventory.find(Subnet::INFO.name, id, from))
        .collect();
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
    // A server's subnets are those of its interfaces, so their order matters.
    if !from.of_type.is_server {
        words.sort();
    }
    match &words[..] {
        [only] => block[key] = json!(only),
        _ => block["subnets"] = words.iter().map(|word| json!({key: word})).collect(),
    }
    block
}

/// The key `loadbalancers` of a server or a function.
pub fn balancers_joined(writer: &Writer, member: &Object) -> Json {
    let inventory = writer.inventory;
    let is_it = |target: &Json| member.handles().any(|handle| target == handle);
    let groups = inventory.all(TARGET).filter(|each| is_it(&each["target"]));
    let classic = inventory.all(CLASSIC_TARGET).filter(|each| is_it(&each["instance"]));
    let joined = groups.map(|each| &each["group"]).chain(classic.map(|each| &each["balancer"]));
    balancers_of(writer, &joined.collect::<Vec<_>>(), member)
}

/// The same key, given the ARNs of target groups and the names of classic balancers.
pub fn balancers_of(writer: &Writer, joined: &[&Json], member: &Object) -> Json {
    let inventory = writer.inventory;
    let is_forwarder = |each: &&Object| joined.contains(&&each["action"]["group"]);
    let forwarders = inventory.objects.iter().filter(is_forwarder);
    let classic = joined.iter().filter_map(|name| inventory.find(CLASSIC, name.as_str()?, member));
    let balancer_of = |entry| {
        std::iter::successors(Some(entry), |each: &&Object| Some(&inventory.objects[each.parent?]))
            .last()
    };
    let balancers: BTreeMap<_, _> =
        forwarders.chain(classic).filter_map(balancer_of).map(|each| (each.index, each)).collect();
    balancers
        .into_values()
        .map(|each| {
            writer.name_of(each).map_or(json!({"id": each.name}), |name| json!({"name": name}))
        })
        .collect()
}
