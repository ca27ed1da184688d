//! Writes the groups of an adopted database or cache.

use std::collections::BTreeSet;

use mudeck_provider::adoption::{Object, Writer};
use serde_json::Value as Json;

use super::networks::{network, placement};

/// Makes a group one of the resource's parts, unless it is AWS's default or another store has it in
/// the same `field`. A cluster and its members count as one.
pub fn claim_unless_shared(writer: &mut Writer, label: &str, group: &Object, field: &str) {
    let has_it = |user: &&Object| {
        std::ptr::eq(user.of_type, group.of_type)
            && user.site == group.site
            && user[field] == group.id()
    };
    let users = writer.inventory.objects.iter().filter(has_it);
    let stores: BTreeSet<_> =
        users.map(|user| user["cluster"].as_str().unwrap_or(user.id())).collect();
    if stores.len() == 1 && group.id() != "default" {
        writer.claim(label, group);
    }
}

/// The key `vpc` of a store that is in this subnet group.
pub fn subnet_group(writer: &mut Writer, group: &Object, store: &Object) -> Json {
    claim_unless_shared(writer, "subnets", group, "subnet_group");
    match network(writer, group.text("vpc_id"), store) {
        Json::Null => Json::Null,
        _ => placement(writer, &group["subnet_ids"], store),
    }
}
