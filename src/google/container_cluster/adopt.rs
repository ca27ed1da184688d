//! Adopts clusters, with their node pools.

use super::FIRST_POOL;
use super::pool::{LEGACY_ENDPOINTS, Pool};
use super::settings::Cluster;
use crate::server::{SSH_KEYS, lasting_keys};
use crate::support::prelude::*;
use crate::support::{identity, network};
use crate::user;

pub struct Clusters;

fn cluster_candidate(cluster: &Json) -> Candidate {
    let mut extra = cluster.clone();
    if cluster.flag("autopilot/enabled") || cluster.items("nodePools").is_empty() {
        extra["obstacle"] = "it has no node pool of its own".into();
    }
    let has_workload_identity = !cluster.text("workloadIdentityConfig/workloadPool").is_empty();
    let candidate = Candidate::resource(Cluster::INFO, cluster.text("name"))
        .found_by(Cluster { location: cluster.string("location"), ..Cluster::default() })
        .noting(&[(has_workload_identity, "Workload Identity")]);
    Candidate { extra, ..candidate }
}

fn has_own_subnet(cluster: &Object) -> bool {
    cluster.extra.flag("ipAllocationPolicy/createSubnetwork")
}

/// Whether GKE made this subnet for a cluster, and so deletes it with that.
pub fn is_clusters_subnet(inventory: &Inventory, link: &str) -> bool {
    inventory.having(Cluster::INFO.name, "subnetwork", link).any(has_own_subnet)
}

/// The keys that a cluster has for its first pool, and `node_pools` for each other.
fn pool_keys(object: &Object) -> Json {
    let (pool, config) = (object.settings::<Pool>().unwrap_or_default(), &object.extra["config"]);
    let image_type = pool.image_type.as_deref().unwrap_or_default();
    json!({
        "instance_type": pool.size,
        "instance_count": pool.count.unwrap_or(object.extra.number("initialNodeCount")),
        "min_size": pool.limits().first(),
        "max_size": pool.limits().last(),
        "disk_size_gb": pool.disk_gb,
        "image_type": Some(image_type).filter(|image| *image != "COS_CONTAINERD"),
        "local_ssd_count": config.number("localSsdCount"),
        "min_cpu_platform": config["minCpuPlatform"],
        "preemptible": config.flag("preemptible"),
        "auto_upgrade": pool.auto_upgrade,
        "auto_repair": pool.auto_repair,
    })
}

/// Claims a pool besides the first, and returns its item of `node_pools`.
fn claim_other_pool(writer: &mut Writer, pool: &Object) -> Json {
    let name: String = pool.text("name").chars().take(32).collect();
    let name = if name == FIRST_POOL { format!("{name}-2") } else { name };
    writer.claim(&format!("pool/{name}"), pool);
    let mut keys = pool_keys(pool);
    keys["name"] = name.into();
    keys
}

/// The `kubernetes` block. None if all is as usual.
fn kubernetes_keys(cluster: &Cluster, max_pods: Option<i64>) -> Option<Json> {
    let keys = without_blanks(json!({
        "max_pods": max_pods.filter(|most| ![0, 30].contains(most)),
        "alpha": cluster.alpha.then_some(true),
        "network_policy_addon": cluster.addons.network_policy.then_some(true),
        "horizontal_pod_autoscaling": (!cluster.addons.pod_autoscaling).then_some(false),
        "http_load_balancing": (!cluster.addons.load_balancing).then_some(false),
    }));
    (keys != json!({})).then_some(keys)
}

/// The cluster's keys but for its pools'. `config` is Google's for the first pool's nodes.
fn cluster_keys(writer: &Writer, object: &Object, config: &Json) -> Json {
    let (cluster, whole) = (object.settings::<Cluster>().unwrap_or_default(), &object.extra);
    // A cluster that uses routes may have no allocation policy at all.
    let has_aliases = whole.flag("ipAllocationPolicy/useIpAliases");
    let block = |field| has_aliases.then(|| whole["ipAllocationPolicy"].text(field));
    let max_pods = has_aliases.then(|| whole.number("defaultMaxPodsConstraint/maxPodsPerNode"));
    let is_zonal = cluster.location != object.site.region;
    let zones = cluster.zones.as_deref().unwrap_or_default();
    let is_private = has_aliases && (cluster.private_nodes || cluster.private_master);
    let private = json!({
        "private_nodes": cluster.private_nodes,
        "private_master": cluster.private_master,
        "master_ip_block": whole["privateClusterConfig"]["masterIpv4CidrBlock"],
    });
    let admitted =
        cluster.admitted.iter().map(|(block, label)| json!({"ip_block": block, "label": label}));
    let mut metadata = config.map("metadata");
    metadata.insert(SSH_KEYS.into(), lasting_keys(config["metadata"].text(SSH_KEYS)).into());
    metadata.retain(|key, value| key != LEGACY_ENDPOINTS && value != "");
    let metadata = metadata.iter().map(|(key, value)| json!({"key": key, "value": value}));
    let account = Some(config.text("serviceAccount")).filter(|email| email.contains('@'));
    let subnet = cluster.subnetwork.as_deref().unwrap_or_default();
    let custom_subnet = has_own_subnet(object).then(|| {
        without_blanks(
            json!({"name": last_segment(subnet), "node_ip_block": block("nodeIpv4CidrBlock")}),
        )
    });
    let subnet = if custom_subnet.is_some() { "" } else { subnet };
    json!({
        "master_az": is_zonal.then_some(&cluster.location),
        "availability_zone": zones.first().filter(|_| zones.len() == 1 && !is_zonal),
        "preferred_maintenance_window": cluster.window,
        "kubernetes": kubernetes_keys(&cluster, max_pods),
        "vpc": network::adopted_block(writer, object, &cluster.network, subnet),
        "private_cluster": is_private.then_some(private),
        "authorized_networks": admitted.collect::<Json>(),
        "ip_aliases": (!has_aliases).then_some(false),
        "custom_subnet": custom_subnet,
        "pod_ip_block": block("clusterIpv4CidrBlock"),
        "services_ip_block": block("servicesIpv4CidrBlock"),
        "log_facility": if cluster.logging { "kubernetes" } else { "none" },
        "metadata": metadata.collect::<Json>(),
        "scopes": identity::adopted_scopes(&config.strings("oauthScopes")),
        "service_account": user::adopted_account(writer, account.unwrap_or_default(), object),
    })
}

#[async_trait]
impl Adopter for Clusters {
    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "user"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        let request = Api::Container.get(format!("{}/locations/-/clusters", google.project()));
        Ok(google.list(request, "clusters").await?.iter().map(cluster_candidate).collect())
    }

    async fn inside(
        &self,
        _: &Context,
        cluster: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if purpose == Purpose::Cleanup {
            return Ok(Vec::new());
        }
        let candidate = |pool: &Json| {
            let spec =
                Pool { cluster: cluster.id().into(), name: pool.string("name"), ..Pool::default() };
            Candidate { extra: pool.clone(), ..Candidate::entry(spec) }
        };
        Ok(cluster.extra.items("nodePools").iter().map(candidate).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, cluster: &Object) -> Json {
        let mut pools = writer.inventory.inside(cluster, Pool::INFO.name);
        let Some(first) = pools.next() else { return json!({}) };
        writer.claim(&format!("pool/{FIRST_POOL}"), first);
        let mut keys = cluster_keys(writer, cluster, &first.extra["config"]);
        keys["node_pools"] = pools.map(|pool| claim_other_pool(writer, pool)).collect();
        for (key, value) in pool_keys(first).as_object().into_iter().flatten() {
            keys[key] = value.clone();
        }
        keys
    }
}
