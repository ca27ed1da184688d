//! What GKE would refuse in a cluster's keys.

use super::pool::Pool;
use super::settings::Cluster;
use crate::support::declaring::*;

const LEAST_DISK_GB: i64 = 12;
/// The keys of a node's metadata that GKE writes itself.
const RESERVED_METADATA: &str = "cluster-location cluster-name cluster-uid common-psm1 \
    configure-sh containerd-configure-sh disable-address-manager enable-os-login \
    gci-ensure-gke-docker gci-metrics-enabled gci-update-strategy install-ssh-psm1 \
    instance-template k8s-node-setup-psm1 kube-env startup-script user-data user-profile-psm1 \
    windows-startup-script-ps1";
const MOST_VALUE_KIB: usize = 32;

pub fn refused_metadata(key: &str) -> Option<&'static str> {
    RESERVED_METADATA.split(' ').any(|it| it == key).then_some("is a key that GKE keeps for itself")
}

/// `address` is the pool's, and `written` has its keys.
pub fn check_disk(scope: &mut Scope, address: &Address, written: &Node) {
    let node = written.get("disk_size_gb");
    if let Some(size) = node.as_int().filter(|size| *size < LEAST_DISK_GB) {
        let message = format!("a node's disk has at least {LEAST_DISK_GB} GB");
        scope.error_unless_deployed(address, |it: &Pool| it.disk_gb == Some(size), node, message);
    }
}

fn check_metadata(scope: &mut Scope, spec: &Node) {
    let pool = scope.at("pool").child(super::FIRST_POOL);
    for item in spec.list("metadata") {
        let (key, value) = (item.text("key"), item.text("value"));
        if value.len() > MOST_VALUE_KIB << 10 {
            let has_it = |it: &Pool| {
                it.nodes.iter().any(|nodes| nodes.metadata.get(key).is_some_and(|it| it == value))
            };
            let message = format!("on a cluster `{key}` may have at most {MOST_VALUE_KIB} KiB");
            scope.error_unless_deployed(&pool, has_it, item.get("key"), message);
        }
    }
}

fn check_blocks(scope: &mut Scope, spec: &Node) {
    let blocks = [
        spec.get("pod_ip_block"),
        spec.get("services_ip_block"),
        spec.get("custom_subnet").get("node_ip_block"),
        spec.get("private_cluster").get("master_ip_block"),
    ];
    for block in blocks.into_iter().filter(|it| it.as_text().is_some_and(|it| it.contains(':'))) {
        scope.error(block, "GKE takes only an IPv4 block here");
    }
}

/// GKE's limit is higher where the control plane has no public address.
pub fn check_admitted(scope: &mut Scope, own: &Cluster<Expr>, written: &Node) {
    let (count, most) = (own.admitted.len(), if own.private_master { 100 } else { 50 });
    if count > most {
        let message = format!(
            "this control plane admits at most {most} blocks, with mudeck's own; here are {count}"
        );
        let has_them = |deployed: &Cluster| deployed.admitted.len() >= count;
        scope.error_unless_deployed(&scope.address.clone(), has_them, written, message);
    }
}

/// Checks the keys that need no other resource.
pub fn check(scope: &mut Scope, spec: &Node) {
    check_metadata(scope, spec);
    check_blocks(scope, spec);
    let region = scope.site.region.clone();
    for zone in ["master_az", "availability_zone"].map(|key| spec.get(key)) {
        if zone.as_text().is_some_and(|zone| region_of(zone) != region) {
            scope.error(zone, format!("this is not a zone of {region}; set `region` too"));
        }
    }
    if spec.text("log_facility") == "basic" {
        scope.error(
            spec.get("log_facility"),
            "Google has removed `basic` logging; use `kubernetes`",
        );
    }
    let master_block = spec.get("private_cluster").get("master_ip_block");
    if master_block.as_text().is_some_and(|block| !block.ends_with("/28")) {
        scope.error(master_block, "the control plane's block is a /28");
    }
}

pub fn require_free_master_block(scope: &mut Scope, own: &Cluster<Expr>, written: &Node) {
    let Some(block) = own.master_block.as_ref().and_then(Expr::as_literal) else { return };
    let has_it_too = |other: Cluster<Expr>| {
        other.network == own.network && other.master_block == own.master_block
    };
    if scope.all_settings().any(has_it_too) {
        let message = format!(
            "another cluster in this network has {block} for its control plane; give this one \
             another `master_ip_block`"
        );
        let has_it = |deployed: &Cluster| deployed.master_block.as_deref() == Some(block);
        scope.error_unless_deployed(&scope.address.clone(), has_it, written, message);
    }
}
