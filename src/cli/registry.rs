//! Every resource type. A new one is a module and a line here.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::compile::{Catalogue, ResourceType};
use super::{aws, google};
use mudeck_engine::Kind;

/// In the order in which they are expanded: a type may read what an earlier one publishes.
static TYPES: &[&ResourceType] = &[
    &aws::vpc::TYPE,
    &aws::firewall_rule::TYPE,
    &aws::role::TYPE,
    &aws::log::TYPE,
    &aws::msg_queue::TYPE,
    &aws::nosqldb::TYPE,
    &aws::bucket::TYPE,
    &aws::dnszone::TYPE,
    &aws::loadbalancer::TYPE,
    &aws::server::TYPE,
    &aws::search_domain::TYPE,
    &aws::notifier::TYPE,
    &aws::collection::TYPE,
    &aws::function::TYPE,
    &aws::alarm::TYPE,
    &google::vpc::TYPE,
    &google::firewall_rule::TYPE,
    &google::user::TYPE,
    &google::bucket::TYPE,
    &google::server::TYPE,
    &google::function::TYPE,
    &google::container_cluster::TYPE,
];

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(TYPES));

pub fn kind(name: &str) -> Option<&'static dyn Kind> {
    static KINDS: LazyLock<BTreeMap<&str, &dyn Kind>> = LazyLock::new(|| {
        TYPES.iter().flat_map(|each| each.kinds).map(|kind| (kind.info().name, *kind)).collect()
    });
    KINDS.get(name).copied()
}
