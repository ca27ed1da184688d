//! `container_clusters`: a GKE cluster, its node pools, and the manifests that are applied to it.

mod adopt;
mod cluster;
mod keys;
mod manifests;
mod pool;
mod version;

use self::cluster::Cluster;
use self::manifests::Manifests;
use self::pool::Pool;
use super::server::{machine_type, metadata_of};
use super::support::declaring::*;
use super::support::{identity, network};
use mudeck_provider::grooming::admins;
use mudeck_model::text::fingerprint;

pub static TYPE: ResourceType = ResourceType {
    imply,
    kinds: &[&Cluster, &Pool, &Manifests],
    ..resource_type("container_cluster", "GKE clusters.", keys::keys, expand, &adopt::Clusters)
};

const FIRST_POOL: &str = "default";
const BLOCK_NAMES: [&str; 2] = ["pod_ip_block_name", "services_ip_block_name"];

fn imply(scope: &mut Scope) {
    if !scope.is_in_sandbox() {
        identity::imply(scope, &["roles/container.defaultNodeServiceAccount"]);
    }
}

fn pool(scope: &mut Scope, label: &str, written: &Node, account: &Json) -> Json {
    let (spec, count) = (scope.spec.clone(), written.int("instance_count"));
    let [least, most] = ["min_size", "max_size"].map(|key| written.get(key).as_int());
    let limits = least
        .or(most)
        .map(|given| [least.unwrap_or(count.min(given)), most.unwrap_or(count.max(given))]);
    if limits.is_some_and(|[least, most]| least > most) {
        scope.error(written.get("min_size"), "`min_size` is above `max_size`");
    }
    if spec.get("kubernetes").flag("alpha")
        && (written.flag("auto_upgrade") || written.flag("auto_repair"))
    {
        scope.error(
            spec.get("kubernetes").get("alpha"),
            "an alpha cluster needs `auto_upgrade: false` and `auto_repair: false`",
        );
    }
    let nodes = json!({
        "preemptible": written.flag("preemptible"),
        "local_ssds": written.int("local_ssd_count"),
        "cpu_platform": written.text("min_cpu_platform"),
        "service_account": account,
        "scopes": identity::scopes(&spec),
        "metadata": metadata_of(scope, spec.get("metadata")),
        "ssh_user": spec.text("ssh_user"),
    });
    json!({
        // What a pool cannot change is in its name, so that its replacement can stand beside it.
        "name": format!("{label}-{}", &fingerprint(nodes.to_string())[..4]),
        "nodes": nodes,
        "size": machine_type(scope, written.get("instance_type")),
        "count": limits.map_or(count, |[least, most]| count.min(most).max(least)),
        "autoscaling": limits.map_or(json!([]), |limits| json!(limits)),
        "disk_gb": written.int("disk_size_gb"),
        "image_type": written.get("image_type").as_text().map(str::to_uppercase),
        "version": spec.get("kubernetes").get("nodeversion").as_text(),
        "auto_upgrade": written.flag("auto_upgrade"),
        "auto_repair": written.flag("auto_repair"),
    })
}

/// How its pods and services get their addresses, as Google's `ipAllocationPolicy`.
fn allocation(scope: &mut Scope, spec: &Node) -> Json {
    let (custom, has_aliases) =
        (spec.get("custom_subnet"), spec.get("ip_aliases").as_bool() != Some(false));
    if !has_aliases {
        let needing = [
            "private_cluster",
            "custom_subnet",
            "pod_ip_block",
            "services_ip_block",
            BLOCK_NAMES[0],
            BLOCK_NAMES[1],
        ];
        scope.forbid(spec, &needing, "needs `ip_aliases`");
        scope.forbid(spec.get("kubernetes"), &["max_pods"], "needs `ip_aliases`");
        return json!({"useRoutes": true});
    }
    if custom.is_given() {
        scope.forbid(
            spec,
            &BLOCK_NAMES,
            "names a range of a subnet that exists, and `custom_subnet` makes a new one",
        );
        scope.forbid(spec.get("vpc"), &["subnet_name"], "cannot go with `custom_subnet`");
    }
    for (block, name) in ["pod_ip_block", "services_ip_block"]
        .into_iter()
        .zip(BLOCK_NAMES)
        .filter(|(_, name)| spec.has(name))
    {
        scope.forbid(spec, &[block], &format!("cannot go with `{name}`"));
    }
    super::support::values::given(json!({
        "useIpAliases": true,
        "createSubnetwork": custom.is_given().then_some(true),
        "subnetworkName": custom.text("name"),
        "nodeIpv4CidrBlock": custom.text("node_ip_block"),
        "clusterIpv4CidrBlock": spec.text("pod_ip_block"),
        "servicesIpv4CidrBlock": spec.text("services_ip_block"),
        "clusterSecondaryRangeName": spec.text(BLOCK_NAMES[0]),
        "servicesSecondaryRangeName": spec.text(BLOCK_NAMES[1]),
    }))
}

/// Each block, with its label.
fn admitted(scope: &mut Scope, spec: &Node, is_private: bool) -> Json {
    let own = if spec.has("authorized_networks") && !is_private {
        admins::blocks(scope, spec.get("authorized_networks"))
    } else {
        Vec::new()
    };
    let written = spec
        .list("authorized_networks")
        .iter()
        .map(|each| (each.text("ip_block"), each.text("label")));
    own.iter().map(|block| (&**block, "mudeck")).chain(written).collect()
}

fn expand(scope: &mut Scope) {
    if is_beyond_sandbox(scope) {
        return;
    }
    let (spec, cluster, name, region) =
        (scope.spec.clone(), scope.address.clone(), own_name(scope, 40), scope.site.region.clone());
    let (kubernetes, private) = (spec.get("kubernetes"), spec.get("private_cluster"));
    for zone in ["master_az", "availability_zone"]
        .map(|key| spec.get(key))
        .into_iter()
        .filter(|zone| zone.as_text().is_some_and(|zone| region_of(zone) != region))
    {
        scope.error(zone, format!("this is not a zone of {region}; set `region` too"));
    }
    if spec.text("log_facility") == "basic" {
        scope.error(
            spec.get("log_facility"),
            "Google has removed `basic` logging; use `kubernetes`",
        );
    }
    if private.get("master_ip_block").as_text().is_some_and(|block| !block.ends_with("/28")) {
        scope.error(private.get("master_ip_block"), "the control plane's block is a /28");
    }
    let (network, (account, mut prerequisites)) = (network::resolve(scope), identity::resolve(scope));
    let subnetwork = network
        .as_ref()
        .filter(|_| !spec.has("custom_subnet"))
        .map(|network| network::subnet(scope, network));
    let network = network.unwrap_or_default();
    prerequisites.extend(network.prerequisites);
    let mut pools = vec![(FIRST_POOL, pool(scope, FIRST_POOL, &spec, &account))];
    for (written, label) in
        spec.list("node_pools").iter().map(|written| (written, written.text("name")))
    {
        if pools.iter().any(|(other, _)| *other == label) {
            scope.error(written.get("name"), format!("another pool is called `{label}`"));
        }
        pools.push((label, pool(scope, label, written, &account)));
    }
    let (allocation, is_on) =
        (allocation(scope, &spec), |key| kubernetes.get(key).as_bool() != Some(false));
    let zones = spec
        .get("availability_zone")
        .as_text()
        .map(|zone| sorted([zone].into_iter().chain(spec.get("master_az").as_text())));
    let want = json!({
        "location": spec.get("master_az").as_text().unwrap_or(&region),
        "zones": zones,
        "network": network.link,
        "subnetwork": subnetwork,
        "max_pods": (allocation["useIpAliases"] == true).then(|| kubernetes.get("max_pods").as_int().unwrap_or(30)),
        "allocation": allocation,
        "private_nodes": private.flag("private_nodes"),
        "private_master": private.flag("private_master"),
        "master_block": private.get("master_ip_block").as_text().filter(|_| private.flag("private_nodes")),
        "admitted": admitted(scope, &spec, private.flag("private_master")),
        "alpha": kubernetes.flag("alpha"),
        "version": kubernetes.get("version").as_text(),
        "addons": {"networkPolicyConfig": kubernetes.flag("network_policy_addon"), "horizontalPodAutoscaling": is_on("horizontal_pod_autoscaling"), "httpLoadBalancing": is_on("http_load_balancing")},
        "logging": spec.text("log_facility") != "none",
        "window": spec.text("preferred_maintenance_window"),
        // Google keeps a cluster that is in no release channel only for pools that refuse upgrades.
        "is_pinned": pools.iter().any(|(_, pool)| pool["auto_upgrade"] == false || pool["auto_repair"] == false),
        "first_pool": pools[0].1,
    });
    let is_open = !spec.has("authorized_networks") && !private.flag("private_master");
    scope
        .main_part(Cluster::INFO, want)
        .named(name)
        .preferably_after(prerequisites)
        .exposes(is_open.then(|| "its control plane answers any address".to_owned()));
    let mut previous = None;
    for (label, mut want) in pools {
        want["cluster"] = id_of(&cluster);
        // A cluster does one thing at a time.
        let address = scope.at(&format!("pool/{label}"));
        scope
            .part(&address, Pool::INFO, want)
            .within(&cluster)
            .preferably_after(previous.replace(address.clone()));
    }
    manifests::add(scope, previous);
}
