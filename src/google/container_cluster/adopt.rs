use super::FIRST_POOL;
use super::cluster::Cluster;
use super::pool::Pool;
use crate::support::prelude::*;
use crate::support::{identity, network};
use crate::user;

pub struct Clusters;

fn pool_keys(pool: &Object) -> Json {
    let (config, count) = (
        &pool.extra["config"],
        pool["count"].as_i64().unwrap_or(pool.extra.number("initialNodeCount")),
    );
    json!({
        "instance_type": pool["size"],
        "instance_count": count,
        "min_size": pool["autoscaling"][0],
        "max_size": pool["autoscaling"][1],
        "disk_size_gb": pool["disk_gb"],
        "image_type": Some(pool.text("image_type")).filter(|image| *image != "COS_CONTAINERD"),
        "local_ssd_count": config.number("localSsdCount"),
        "min_cpu_platform": config["minCpuPlatform"],
        "preemptible": config.flag("preemptible"),
        "auto_upgrade": pool["auto_upgrade"],
        "auto_repair": pool["auto_repair"],
    })
}

#[async_trait]
impl Adopter for Clusters {
    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "user"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        let candidate = |cluster: &Json| {
            let mut extra = cluster.clone();
            if cluster.flag("autopilot/enabled") || cluster.items("nodePools").is_empty() {
                extra["obstacle"] = "it has no node pool of its own".into();
            }
            let candidate = Candidate::resource(Cluster::INFO, cluster.text("name")).noting(&[(
                !cluster.text("workloadIdentityConfig/workloadPool").is_empty(),
                "Workload Identity",
            )]);
            Candidate { spec: json!({"location": cluster["location"]}), extra, ..candidate }
        };
        Ok(google
            .list(
                Api::Container.get(format!("{}/locations/-/clusters", google.project())),
                "clusters",
            )
            .await?
            .iter()
            .map(candidate)
            .collect())
    }

    async fn inside(
        &self,
        _: &Context,
        cluster: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let candidate = |pool: &Json| Candidate {
            extra: pool.clone(),
            ..Candidate::entry(Pool::INFO, json!({"cluster": cluster.id(), "name": pool["name"]}))
        };
        Ok(cluster
            .extra
            .items("nodePools")
            .iter()
            .filter(|_| purpose != Purpose::Cleanup)
            .map(candidate)
            .collect())
    }

    fn basket_keys(&self, writer: &mut Writer, cluster: &Object) -> Json {
        let (whole, spec, mut pools) = (
            &cluster.extra,
            &cluster.seen.spec,
            writer.inventory.inside(cluster, Pool::INFO.name),
        );
        let Some(first) = pools.next() else { return json!({}) };
        writer.claim(&format!("pool/{FIRST_POOL}"), first);
        let other = |pool: &Object| {
            let name: String = pool.text("name").chars().take(32).collect();
            let (name, mut keys) =
                (if name == FIRST_POOL { format!("{name}-2") } else { name }, pool_keys(pool));
            writer.claim(&format!("pool/{name}"), pool);
            keys["name"] = name.into();
            keys
        };
        let (others, mut keys): (Json, _) = (pools.map(other).collect(), pool_keys(first));
        // A cluster that uses routes may have no allocation policy at all.
        let (has_aliases, config) =
            (whole.flag("ipAllocationPolicy/useIpAliases"), &first.extra["config"]);
        let (location, zones) = (cluster.text("location"), spec.texts("zones"));
        let is_zonal = location != cluster.site.region;
        let block =
            |field: &str| Some(whole["ipAllocationPolicy"].text(field)).filter(|_| has_aliases);
        let off = |addon: &str| (cluster["addons"][addon] == false).then_some(false);
        let kubernetes = crate::support::values::given(json!({
            "max_pods": Some(whole.number("defaultMaxPodsConstraint/maxPodsPerNode")).filter(|most| has_aliases && ![0, 30].contains(most)),
            "alpha": spec.flag("alpha").then_some(true),
            "network_policy_addon": spec.flag("addons/networkPolicyConfig").then_some(true),
            "horizontal_pod_autoscaling": off("horizontalPodAutoscaling"),
            "http_load_balancing": off("httpLoadBalancing"),
        }));
        let private = json!({"private_nodes": cluster["private_nodes"], "private_master": cluster["private_master"], "master_ip_block": whole["privateClusterConfig"]["masterIpv4CidrBlock"]});
        let mut metadata = config.map("metadata");
        metadata.retain(|key, _| {
            key != "disable-legacy-endpoints" && key != crate::server::SSH_KEYS
        });
        let more = json!({
            "node_pools": others,
            "master_az": is_zonal.then_some(location),
            "availability_zone": zones.first().filter(|_| zones.len() == 1 && !is_zonal),
            "preferred_maintenance_window": cluster["window"],
            "kubernetes": Some(kubernetes).filter(|keys| *keys != json!({})),
            "vpc": network::written(writer, cluster),
            "private_cluster": Some(private).filter(|_| has_aliases && (spec.flag("private_nodes") || spec.flag("private_master"))),
            "authorized_networks": spec.map("admitted").iter().map(|(block, label)| json!({"ip_block": block, "label": label})).collect::<Json>(),
            "ip_aliases": (!has_aliases).then_some(false),
            "pod_ip_block": block("clusterIpv4CidrBlock"),
            "services_ip_block": block("servicesIpv4CidrBlock"),
            "log_facility": if spec.flag("logging") { "kubernetes" } else { "none" },
            "metadata": metadata.iter().map(|(key, value)| json!({"key": key, "value": value})).collect::<Json>(),
            "scopes": identity::written_scopes(&config.texts("oauthScopes")),
            "service_account": user::written(writer, Some(config.text("serviceAccount")).filter(|email| email.contains('@')).unwrap_or_default(), cluster),
        });
        more.as_object().into_iter().flatten().for_each(|(key, value)| keys[key] = value.clone());
        keys
    }
}
