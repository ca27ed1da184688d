//! What nearly every type's adopter needs, and the keys that several write alike.

mod datastores;
mod groups;
mod networks;
mod policies;

pub use async_trait::async_trait;
use mudeck_engine::Observed;
pub use mudeck_engine::{Connect, Context, Kind, Result};
pub use mudeck_model::Address;
pub use mudeck_provider::adoption::{
    Adopter, Candidate, Content, Group, Inventory, Object, Purpose, Writer, present,
};
pub use serde_json::{Value as Json, json};

pub use self::datastores::{claim_unless_shared, subnet_group};
pub use self::groups::{add_groups, rules, sole_member};
pub use self::networks::{VPC, balancers_joined, balancers_of, name_in_vpc, network, placement};
pub use self::policies::short_statement;
use super::ec2::{self, Listed};
pub use super::outputs::*;
pub use super::{Aws, Tolerate, one_or_many};

/// The texts in a value that may be a list, one item, or null.
pub fn texts(list: &Json) -> impl Iterator<Item = &str> {
    one_or_many(list).iter().filter_map(Json::as_str)
}

/// The entries of a value, if it is a map.
pub fn entries(map: &Json) -> impl Iterator<Item = (&String, &Json)> {
    map.as_object().into_iter().flatten()
}

/// The value, unless it is what a basket means by saying nothing.
pub fn unless(value: &Json, usual: impl Into<Json>) -> Json {
    if *value == usual.into() { Json::Null } else { value.clone() }
}

/// Every object of one of EC2's kinds.
pub async fn listed<K: Listed>(aws: &Aws, are_resources: bool) -> Result<Vec<Candidate>> {
    let candidate = |observed: Observed<K>| {
        let name = observed.outputs.text(NAME).or(observed.outputs.text(INTERNAL_NAME));
        Candidate {
            is_resource: are_resources && !observed.outputs.has(IS_DEFAULT),
            id: Some(observed.id.clone()),
            tags: Some(observed.tags.clone()),
            ..Candidate::part(K::INFO, name)
        }
    };
    Ok(K::list(aws, ec2::ours(aws)).await?.into_iter().map(candidate).collect())
}

/// A role as a key names it, or null for an empty ARN.
pub fn role_reference(writer: &Writer, arn: &str, from: &Object) -> Json {
    match writer.sibling(arn, from) {
        _ if arn.is_empty() => Json::Null,
        Some((_, name)) => json!({"name": name}),
        None => json!({"id": super::arn::last_word(arn)}),
    }
}
