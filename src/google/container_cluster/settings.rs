//! A cluster's settings, and how they are read from Google and sent to it.

use std::collections::BTreeMap;

use mudeck_model::CautionKind;

use super::pool::Pool;
use super::version;
use crate::support::prelude::*;
use crate::support::values::{blank_as_default, differs, is_unset};

/// A GKE cluster.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Cluster<T: Text = String> {
    /// The region or zone of its control plane.
    #[effect(replaces, key = "master_az")]
    pub location: T,
    /// The zones of its nodes.
    #[effect(in_place, key = "availability_zone")]
    pub zones: Option<Vec<T>>,
    #[effect(replaces, key = "vpc")]
    pub network: T,
    #[effect(replaces, key = "vpc", about = "its subnet")]
    pub subnetwork: Option<T>,
    /// Google fills in what was left to it, so this, `max_pods` and `master_block` are observed as
    /// None, and the record says what it was made with.
    #[effect(replaces, key = "ip_aliases")]
    pub allocation: Option<Allocation<T>>,
    #[effect(replaces, key = "kubernetes.max_pods")]
    pub max_pods: Option<i64>,
    #[effect(replaces, key = "private_cluster.master_ip_block")]
    pub master_block: Option<T>,
    #[effect(replaces, key = "private_cluster.private_nodes")]
    pub private_nodes: bool,
    #[effect(in_place, key = "private_cluster.private_master")]
    pub private_master: bool,
    /// The blocks that may reach its control plane, each with its label.
    #[effect(in_place, key = "authorized_networks")]
    pub admitted: BTreeMap<String, T>,
    #[effect(replaces, key = "kubernetes.alpha")]
    pub alpha: bool,
    #[effect(by = upgrades, key = "kubernetes.version")]
    pub version: Option<T>,
    #[effect(in_place, key = "kubernetes", about = "its add-ons")]
    pub addons: Addons,
    #[effect(in_place, key = "log_facility")]
    pub logging: bool,
    /// When its daily maintenance begins. Empty if it may at any time.
    #[effect(in_place, key = "preferred_maintenance_window")]
    pub window: T,
    /// The pool that it is made with. That is a part of its own, so it is observed as wanted.
    #[serde(deserialize_with = "blank_as_default")]
    #[effect(in_place, unobserved, internal = "its first node pool")]
    pub first_pool: Option<Pool<T>>,
}

/// How its pods and services get their addresses, as Google's `ipAllocationPolicy`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Allocation<T: Text = String> {
    #[serde(rename = "useRoutes", skip_serializing_if = "is_unset")]
    pub uses_routes: bool,
    #[serde(rename = "useIpAliases", skip_serializing_if = "is_unset")]
    pub uses_aliases: bool,
    #[serde(rename = "createSubnetwork", skip_serializing_if = "is_unset")]
    pub creates_subnet: bool,
    #[serde(rename = "subnetworkName", skip_serializing_if = "is_unset")]
    pub subnet_name: T,
    #[serde(rename = "nodeIpv4CidrBlock", skip_serializing_if = "is_unset")]
    pub node_block: T,
    #[serde(rename = "clusterIpv4CidrBlock", skip_serializing_if = "is_unset")]
    pub pod_block: T,
    #[serde(rename = "servicesIpv4CidrBlock", skip_serializing_if = "is_unset")]
    pub services_block: T,
    #[serde(rename = "clusterSecondaryRangeName", skip_serializing_if = "is_unset")]
    pub pod_range: T,
    #[serde(rename = "servicesSecondaryRangeName", skip_serializing_if = "is_unset")]
    pub services_range: T,
}

/// Which add-ons are on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Addons {
    #[serde(rename = "networkPolicyConfig")]
    pub network_policy: bool,
    #[serde(rename = "horizontalPodAutoscaling")]
    pub pod_autoscaling: bool,
    #[serde(rename = "httpLoadBalancing")]
    pub load_balancing: bool,
}

fn upgrades(_: &Cluster, _: &Cluster) -> Effect {
    let caution = "an upgrade takes 10 minutes or more, and cannot be undone";
    Effect::Careful(vec![CautionKind::Slow.says(caution)])
}

impl Addons {
    fn read(config: &Json) -> Self {
        let is_on = |addon: &str| config.get(addon).map(|addon| !addon.flag("disabled"));
        Self {
            network_policy: is_on("networkPolicyConfig").unwrap_or(false),
            pod_autoscaling: is_on("horizontalPodAutoscaling").unwrap_or(true),
            load_balancing: is_on("httpLoadBalancing").unwrap_or(true),
        }
    }

    fn body(&self) -> Json {
        json!({
            "networkPolicyConfig": {"disabled": !self.network_policy},
            "horizontalPodAutoscaling": {"disabled": !self.pod_autoscaling},
            "httpLoadBalancing": {"disabled": !self.load_balancing},
        })
    }
}

impl Cluster {
    /// The settings of one of Google's clusters.
    pub fn read(cluster: &Json, want: &Self) -> Self {
        let endpoints = cluster.at("controlPlaneEndpointsConfig/ipEndpointsConfig");
        let admitted = endpoints
            .items("authorizedNetworksConfig/cidrBlocks")
            .iter()
            .map(|each| (each.string("cidrBlock"), each.string("displayName")));
        let running = cluster.text("currentMasterVersion");
        Self {
            location: cluster.string("location"),
            zones: Some(cluster.strings("locations")),
            network: cluster.string("networkConfig/network"),
            subnetwork: Some(cluster.string("networkConfig/subnetwork")),
            allocation: None,
            max_pods: None,
            master_block: None,
            private_nodes: cluster.flag("networkConfig/defaultEnablePrivateNodes")
                || cluster.flag("privateClusterConfig/enablePrivateNodes"),
            private_master: endpoints.is_object() && !endpoints.flag("enablePublicEndpoint"),
            admitted: admitted.collect(),
            alpha: cluster.flag("enableKubernetesAlpha"),
            version: Some(version::observed(running, want.version.as_deref())),
            addons: Addons::read(&cluster["addonsConfig"]),
            logging: cluster["loggingService"] != "none",
            window: cluster.string("maintenancePolicy/window/dailyMaintenanceWindow/startTime"),

            first_pool: want.first_pool.clone(),
        }
    }

    fn endpoints_body(&self) -> Json {
        let block =
            |(block, label)| without_blanks(json!({"cidrBlock": block, "displayName": label}));
        json!({"ipEndpointsConfig": {
            "enabled": true,
            "enablePublicEndpoint": !self.private_master,
            "authorizedNetworksConfig": {
                "enabled": self.private_master || !self.admitted.is_empty(),
                "cidrBlocks": self.admitted.iter().map(block).collect::<Json>(),
            },
        }})
    }

    /// Where it sends its logs, or its metrics.
    fn service(&self, name: &str) -> String {
        if self.logging { format!("{name}.googleapis.com/kubernetes") } else { "none".to_owned() }
    }

    /// Its window, as Google's `maintenancePolicy`.
    pub fn maintenance_body(&self) -> Json {
        if self.window.is_empty() {
            json!({})
        } else {
            json!({"window": {"dailyMaintenanceWindow": {"startTime": self.window}}})
        }
    }

    /// The cluster as a request to make it has it, but for its labels.
    pub async fn body(&self, cx: &Context, name: &str) -> Result<Json> {
        let first_pool = self.first_pool.clone().unwrap_or_default().body(cx, !self.alpha).await?;
        let max_pods = self.max_pods.map(|most| json!({"maxPodsPerNode": most.to_string()}));
        let private = self.master_block.as_ref().map(|block| json!({"masterIpv4CidrBlock": block}));
        Ok(without_blanks(json!({
            "name": name,
            "locations": self.zones,
            "network": self.network,
            "subnetwork": self.subnetwork,
            "ipAllocationPolicy": self.allocation,
            "defaultMaxPodsConstraint": max_pods,
            "networkConfig": {"defaultEnablePrivateNodes": self.private_nodes},
            "privateClusterConfig": private,
            "controlPlaneEndpointsConfig": self.endpoints_body(),
            "enableKubernetesAlpha": self.alpha,
            "initialClusterVersion": self.version,
            "addonsConfig": self.addons.body(),
            "loggingService": self.service("logging"),
            "monitoringService": self.service("monitoring"),
            "maintenancePolicy": self.maintenance_body(),
            "nodePools": [first_pool],
        })))
    }

    /// Google takes one change at a time, so there is an update for each that `have` needs.
    pub fn updates(&self, have: &Self) -> Vec<Json> {
        let mut updates = Vec::new();
        if self.admitted != have.admitted || self.private_master != have.private_master {
            updates.push(json!({"desiredControlPlaneEndpointsConfig": self.endpoints_body()}));
        }
        if self.addons != have.addons {
            updates.push(json!({"desiredAddonsConfig": self.addons.body()}));
        }
        if self.logging != have.logging {
            updates.push(json!({
                "desiredLoggingService": self.service("logging"),
                "desiredMonitoringService": self.service("monitoring"),
            }));
        }
        if differs(&self.zones, &have.zones) {
            updates.push(json!({"desiredLocations": self.zones}));
        }
        if differs(&self.version, &have.version) {
            updates.push(json!({"desiredMasterVersion": self.version}));
        }
        updates
    }
}
