//! The calls that we make to ElastiCache, and the errors that are worth another attempt.

use aws_sdk_elasticache::types::Tag;

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

const ERRORS: ErrorSigns =
    ErrorSigns { busy: &[("InsufficientCacheClusterCapacity", "")], ..ErrorSigns::NONE };

service! {
    client: caches from aws_sdk_elasticache,
    prefix: "elasticache",
    errors: ERRORS,
    operations(Read): [list_tags_for_resource],
    operations(Add): [
        create_cache_cluster,
        create_cache_parameter_group,
        create_cache_subnet_group,
        create_replication_group,
        create_snapshot,
        increase_replica_count,
    ],
    operations(Change): [
        add_tags_to_resource,
        decrease_replica_count,
        modify_cache_cluster,
        modify_cache_parameter_group,
        modify_cache_subnet_group,
        modify_replication_group,
        remove_tags_from_resource,
        reset_cache_parameter_group,
    ],
    operations(Delete): [
        delete_cache_cluster,
        delete_cache_parameter_group,
        delete_cache_subnet_group,
        delete_replication_group,
        delete_snapshot,
    ],
    paged(marker => set_marker): [
        describe_cache_clusters,
        describe_cache_engine_versions,
        describe_cache_parameter_groups,
        describe_cache_parameters,
        describe_cache_subnet_groups,
        describe_events,
        describe_replication_groups,
        describe_snapshots,
    ],
}

pub fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    loose_tag_list!(Tag, tags)
}

/// None if AWS will not say, as it will not of a cache that is not `available`.
pub async fn tags_of(aws: &Aws, arn: Option<&str>) -> Result<Option<Tags>> {
    let request = aws.caches().list_tags_for_resource().resource_name(arn.unwrap_or_default());
    let reply = aws.read(request).await.found().unless("InvalidReplicationGroupState")?;
    Ok(reply.flatten().map(|reply| tags_in!(reply.tag_list())))
}

/// The tags of an object that may be in such a state. Nothing is changed or deleted in one, so
/// until they can be read it is taken to be whatever we last made under that name.
pub async fn tags_or_ours<K>(
    aws: &Aws,
    arn: Option<&str>,
    target: &Target<K>,
    phase: &Phase,
) -> Result<Tags> {
    match (tags_of(aws, arn).await?, phase) {
        (Some(tags), _) => Ok(tags),
        (None, Phase::Pending(work)) if target.is_claimed && target.tags.is_empty() => {
            Err(Fault::Failed(format!("{work}, and shows no tags until that is done")))
        }
        (None, Phase::Pending(_) | Phase::Deleting(_) | Phase::Broken(_)) if target.is_claimed => {
            Ok(target.tags.clone())
        }
        (None, _) => Ok(Tags::new()),
    }
}

pub async fn retag(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let tag = aws.caches().add_tags_to_resource().resource_name(arn).set_tags(tag_list(set));
    let untag = aws.caches().remove_tags_from_resource().resource_name(arn);
    aws.retag(set, tag, unset, untag.set_tag_keys(Some(unset.into()))).await
}
