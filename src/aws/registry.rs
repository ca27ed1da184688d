//! Every AWS type. A new one is a module and a line here.

use crate::support::AwsType;

/// In the order in which they are expanded: a type may read what an earlier one publishes.
pub static TYPES: &[&AwsType] = &[
    &crate::vpc::TYPE,
    &crate::firewall_rule::TYPE,
    &crate::role::TYPE,
    &crate::log::TYPE,
    &crate::msg_queue::TYPE,
    &crate::nosqldb::TYPE,
    &crate::bucket::TYPE,
    &crate::dnszone::TYPE,
    &crate::certificate::TYPE,
    &crate::loadbalancer::TYPE,
    &crate::cdn::TYPE,
    &crate::database::TYPE,
    &crate::cache_cluster::TYPE,
    &crate::storage_pool::TYPE,
    &crate::server::TYPE,
    &crate::server_pool::TYPE,
    &crate::container_cluster::TYPE,
    &crate::search_domain::TYPE,
    &crate::notifier::TYPE,
    &crate::collection::TYPE,
    &crate::function::TYPE,
    &crate::job::TYPE,
    &crate::alarm::TYPE,
];

#[cfg(test)]
mod tests {
    use mudeck_engine::Vocabulary;

    use super::*;

    #[test]
    fn every_state_in_the_sdk_has_a_meaning_by_name() {
        let mut unnamed = Vec::new();
        for kind in TYPES.iter().flat_map(|each| each.resource.kinds) {
            for states in kind.states() {
                let Vocabulary::Enum(values) = states.vocabulary else { continue };
                let lacking = values().iter().filter(|state| states.meaning(state).is_none());
                unnamed.extend(lacking.map(|state| (kind.info().name, *state)));
            }
        }
        assert_eq!(unnamed, []);
    }
}
