//! What both kinds of cache read from a cluster of nodes, and do alike.

use aws_sdk_elasticache::types::{CacheCluster, PendingModifiedValues};
use mudeck_model::OutputInfo;

use super::settings::Cache;
use crate::support::Operation;
use crate::support::datastore::maintenance::{Pending, is_immediate};
use crate::support::datastore::{ENGINE, ENGINE_VERSION, PORT, READER_ENDPOINT, versions};
use crate::support::ec2::text;
use crate::support::prelude::*;

/// The cluster that its metrics and its events are about: its first node, or Memcached's one.
pub const FIRST_CLUSTER: Output = Output::internal("_cluster");
pub const HAS_TLS: Output<bool> = Output::internal("_has_tls");

pub const OUTPUTS: &[OutputInfo] = &[
    NAME.info,
    ARN.info.unlisted(),
    ENDPOINT.info,
    READER_ENDPOINT.info,
    PORT.info,
    ENGINE.info,
    ENGINE_VERSION.info.volatile(),
    FIRST_CLUSTER.info,
    HAS_TLS.info,
    NOTE.info,
];

/// With a hyphen for each space in AWS's words.
pub const STATES: States = States {
    vocabulary: Vocabulary::Prose,
    meanings: &[
        ("available", Meaning::Ready),
        ("creating restoring", Meaning::Pending("AWS is creating it")),
        ("modifying rebooting-cluster-nodes", Meaning::Pending("AWS is changing it")),
        ("snapshotting copying exporting", Meaning::Pending("AWS is copying its data")),
        ("deleting", Meaning::Deleting("AWS is deleting it")),
        ("deleted", Meaning::Gone),
        ("create-failed restore-failed", Meaning::Broken),
        ("incompatible-network failed", Meaning::Stuck),
    ],
};

/// None if it is gone.
pub fn phase(status: Option<&str>) -> Option<Phase> {
    STATES.phase(&text(status).replace(' ', "-"), "")
}

pub async fn find(aws: &Aws, id: &str) -> Result<Option<CacheCluster>> {
    let request =
        aws.caches().describe_cache_clusters().cache_cluster_id(id).show_cache_node_info(true);
    Ok(aws
        .pages(request, |page| page.cache_clusters())
        .await
        .found()?
        .and_then(|mut all| all.pop()))
}

pub fn pending<K>(target: &Target<K>, want: &Cache) -> Pending {
    Pending::new(is_immediate(target, want.apply_immediately))
}

/// The settings that a cluster shows, whether it is all of a cache or one node of it.
pub fn read(cluster: &CacheCluster, want: &Cache, pending: &mut Pending) -> Cache {
    let waiting = cluster.pending_modified_values.clone();
    let waiting = waiting.unwrap_or_else(|| PendingModifiedValues::builder().build());
    let compared = |version| versions::as_compared(version, want.engine_version.as_ref(), 1);
    let (version, next_version) =
        (compared(cluster.engine_version.clone()), compared(waiting.engine_version));
    let groups =
        cluster.security_groups().iter().filter(|group| group.status() != Some("removing"));
    let topic =
        cluster.notification_configuration().filter(|it| it.topic_status() == Some("active"));
    Cache {
        engine: text(cluster.engine()),
        engine_version: pending.read("engine_version", version, next_version, &want.engine_version),
        size: pending.read(
            "size",
            cluster.cache_node_type.clone(),
            waiting.cache_node_type,
            &want.size,
        ),
        node_count: pending.read(
            "node_count",
            cluster.num_cache_nodes,
            waiting.num_cache_nodes,
            &want.node_count,
        ),
        subnet_group: cluster.cache_subnet_group_name.clone(),
        group_ids: groups.filter_map(|group| group.security_group_id.clone()).collect(),
        transit_encryption: cluster.transit_encryption_enabled,
        maintenance_window: cluster.preferred_maintenance_window.clone(),
        upgrades_minor: cluster.auto_minor_version_upgrade,
        parameter_group: cluster
            .cache_parameter_group()
            .and_then(|it| it.cache_parameter_group_name.clone()),
        topic: Some(text(topic.and_then(|topic| topic.topic_arn()))),
        apply_immediately: want.apply_immediately,
        waiting: Some(pending.keys.clone()),
        ..Cache::default()
    }
}

/// Adds the outputs that come from that cluster.
pub fn with_outputs<K>(
    observed: Observed<K>,
    have: &Cache,
    cluster: Option<&CacheCluster>,
    pending: &Pending,
) -> Observed<K> {
    let group = cluster.and_then(|cluster| cluster.cache_parameter_group());
    let restart = group.filter(|group| group.parameter_apply_status() == Some("pending-reboot"));
    let notes = [restart.map(|_| "its parameters wait for a restart".to_owned()), pending.note()];
    let name = observed.id.clone();
    observed
        .output(NAME, &*name)
        .output(ENGINE, &*have.engine)
        .output(ENGINE_VERSION, cluster.and_then(|cluster| cluster.engine_version()))
        .output(FIRST_CLUSTER, cluster.and_then(|cluster| cluster.cache_cluster_id()))
        .output(PORT, have.port.map(|port| port.to_string()).as_deref())
        .output_value(HAS_TLS, &(have.transit_encryption == Some(true)))
        .output(NOTE, &*Vec::from_iter(notes.into_iter().flatten()).join("; "))
}

/// A group and a cluster are modified by calls that take these alike.
macro_rules! modified {
    ($request:expr, $have:expr, $want:expr) => {{
        let topic = changed(&$want.topic, &$have.topic);
        let status = topic.as_ref().map(|arn| if arn.is_empty() { "inactive" } else { "active" });
        $request
            .set_engine_version(changed(&$want.engine_version, &$have.engine_version))
            .set_security_group_ids(
                as_list(&$want.group_ids).filter(|_| $want.group_ids != $have.group_ids),
            )
            .set_preferred_maintenance_window(changed(
                &$want.maintenance_window,
                &$have.maintenance_window,
            ))
            .set_auto_minor_version_upgrade(changed(&$want.upgrades_minor, &$have.upgrades_minor))
            .set_cache_parameter_group_name(changed(&$want.parameter_group, &$have.parameter_group))
            .set_notification_topic_status(status.map(str::to_owned))
            .set_notification_topic_arn(topic.as_deref().and_then(given))
    }};
}

/// And they are made by calls that take these alike.
macro_rules! made {
    ($request:expr, $want:expr, $tags:expr) => {
        $request
            .engine(&$want.engine)
            .set_engine_version($want.engine_version.clone())
            .set_cache_node_type($want.size.clone())
            .set_port($want.port)
            .set_cache_subnet_group_name($want.subnet_group.clone())
            .set_security_group_ids(as_list(&$want.group_ids))
            .set_transit_encryption_enabled($want.transit_encryption)
            .set_preferred_maintenance_window($want.maintenance_window.clone())
            .set_auto_minor_version_upgrade($want.upgrades_minor)
            .set_cache_parameter_group_name($want.parameter_group.clone())
            .set_notification_topic_arn($want.topic.as_deref().and_then(given))
            .set_tags(super::service::tag_list($tags))
    };
}

fn is_about_state(fault: &Fault) -> bool {
    ["InvalidCacheClusterState", "InvalidReplicationGroupState"].contains(&fault.code())
}

/// Sends a change until AWS takes it, which it does only while the cache is `available`.
pub async fn modify(aws: &Aws, request: impl Operation + Clone) -> Result<()> {
    loop {
        match aws.change(request.clone()).await {
            Err(fault) if is_about_state(&fault) => aws.cx.wait("AWS is still changing it").await?,
            // An earlier attempt has done it.
            Err(fault) if fault.code() == "NoOperationFault" => return Ok(()),
            Err(fault) if fault.to_string().contains("No modifications were requested") => {
                return Ok(());
            }
            answer => return answer.map(drop),
        }
    }
}

/// It waits while AWS is at work on the cache, and so until its tags have been seen.
pub async fn delete<K>(
    aws: &Aws,
    observed: &Observed<K>,
    request: impl Operation + Clone,
) -> Result<()> {
    let blocked = |by: String| Err(Fault::Blocked { by, timeout: minutes(90) });
    if let Phase::Pending(work) = &observed.phase {
        return blocked(format!("its state: {work}"));
    }
    match aws.delete(request).await {
        Err(fault) if is_about_state(&fault) => blocked(format!("its state ({fault})")),
        Err(fault) if fault.code().starts_with("Snapshot") => Err(Fault::Failed(format!(
            "not deleted, since its final snapshot failed: {fault}; mend that and retry, or clean \
             up with --skipsnapshots"
        ))),
        answer => answer,
    }
}
