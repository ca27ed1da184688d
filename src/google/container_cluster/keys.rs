//! A cluster's keys in a basket.

use mudeck_provider::grooming::login_name;

use crate::server::metadata_keys::metadata_key;
use crate::support::declaring::*;
use crate::support::{identity, network};

const TPU_RETIRED: &str = "does not offer it, since Google has retired these TPUs";

/// What the cluster's own keys say of its first pool, and `node_pools` of each other.
fn pool_keys() -> Vec<Key> {
    vec![
        key("instance_type", machine_shape(), "Its nodes' machine type.").required(),
        key(
            "instance_count",
            Shape::Int(0, 1000),
            "Nodes in each zone; with autoscaling, only at first.",
        )
        .default("2"),
        key("min_size", Shape::Int(0, 1000), "Autoscale, to no fewer in each zone."),
        key(
            "max_size",
            Shape::Int(1, 1000),
            "Autoscale, to no more. A limit that is missing is the count.",
        ),
        key(
            "disk_size_gb",
            Shape::Int(10, 65_536),
            "Each node's disk; a new one has at least 12. Without it, 50.",
        ),
        key(
            "disk_type",
            Shape::OneOf(&[
                "pd-standard",
                "pd-balanced",
                "pd-ssd",
                "hyperdisk-balanced",
                "hyperdisk-extreme",
                "hyperdisk-throughput",
            ]),
            "Without it, Google's choice, which counts against the quota for SSD.",
        ),
        key(
            "image_type",
            pattern(
                "[A-Za-z0-9_]+",
                "an image type in letters, digits and `_`, such as COS_CONTAINERD",
            ),
            "Without it, Google's choice.",
        ),
        key("local_ssd_count", Shape::Int(0, 24), "Each node's local disks.").default("0"),
        key("min_cpu_platform", text(), "Such as `Intel Cascade Lake`."),
        key("preemptible", Shape::Bool, "Cheap nodes, which Google may take back.")
            .default("false"),
        key(
            "auto_upgrade",
            Shape::Bool,
            "Let Google upgrade its nodes. False holds them until their version's support ends.",
        )
        .default("true"),
        key("auto_repair", Shape::Bool, "Let Google replace those that fail.").default("true"),
    ]
}

pub fn keys() -> Vec<Key> {
    let version = || {
        pattern(
            r"latest|1\.[0-9]+(\.[0-9]+(-gke\.[0-9]+)?)?",
            "`latest`, or a version written as 1.33, 1.33.5 or 1.33.5-gke.100",
        )
    };
    let kubernetes = map([
        key(
            "version",
            version(),
            "The least version: Google's own upgrades are no drift. Without it, Google's default.",
        ),
        key("nodeversion", version(), "The same for its nodes."),
        key("max_pods", Shape::Int(8, 256), "On each node. Without it, 30."),
        key("alpha", Shape::Bool, "An alpha cluster, which Google deletes after 30 days."),
        key("network_policy_addon", Shape::Bool, "The add-on for network policies."),
        key(
            "horizontal_pod_autoscaling",
            Shape::Bool,
            "That add-on, which is on unless this is false.",
        ),
        key("http_load_balancing", Shape::Bool, "The same."),
        key("dashboard", Shape::Bool, "").lacking("does not offer it, since Google has removed it"),
    ]);
    let private = map([
        key("private_nodes", Shape::Bool, "Its nodes have no public addresses.").default("true"),
        key("private_master", Shape::Bool, "Nor has its control plane.").default("false"),
        key("master_ip_block", Shape::Cidr, "The control plane's /28.").default("172.20.0.0/28"),
    ]);
    let subnet = map([
        key("name", network_tag(), "Its name."),
        key("node_ip_block", Shape::Cidr, "Its addresses."),
    ]);
    let admitted = map([
        key("ip_block", Shape::Cidr, "The addresses.").required(),
        key("label", text(), "Whose they are."),
    ]);
    let pool = std::iter::once(
        key(
            "name",
            pattern(
                "[a-z][a-z0-9-]{0,31}",
                "at most 32 lower-case letters, digits and `-`, with a letter first",
            ),
            "Unique in the cluster.",
        )
        .required(),
    );
    let mut keys = pool_keys();
    keys.extend([
        key(
            "node_pools",
            list(map(pool.chain(pool_keys()))),
            "Pools besides the one that the keys above describe.",
        ),
        key("flavor", Shape::OneOf(&["GKE", "Kubernetes"]), "Both mean GKE."),
        key(
            "master_az",
            zone_shape(),
            "Make it a cluster of this one zone. Without it, it spans three of its region.",
        ),
        key("availability_zone", zone_shape(), "Keep its nodes in this zone."),
        key(
            "preferred_maintenance_window",
            pattern("([01][0-9]|2[0-3]):[0-5][0-9]", "a time as HH:MM, from 00:00 to 23:59"),
            "When Google's four hours of upkeep begin each day, in UTC.",
        ),
        key("kubernetes", kubernetes, "Versions and add-ons."),
        key(
            "kubernetes_resources",
            list(Shape::Free),
            "Manifests for `kubectl apply`, which is run again when they change.",
        ),
        network::block_key([network::subnet_key()]),
        key("private_cluster", private, "Keep it off the internet."),
        key(
            "authorized_networks",
            list(admitted),
            "Who may reach the control plane, besides the setting `admin_cidrs` or this machine. \
             Without it, **everyone** may try.",
        ),
        key(
            "ip_aliases",
            Shape::Bool,
            "Give pods addresses of the VPC. True unless this is false.",
        ),
        key("custom_subnet", subnet, "Have Google make it a subnet of its own."),
        key("pod_ip_block", Shape::Cidr, "The pods' addresses."),
        key("pod_ip_block_name", network_tag(), "Or the subnet's secondary range that has them."),
        key("services_ip_block", Shape::Cidr, "The services' addresses."),
        key("services_ip_block_name", network_tag(), "Or the range that has them."),
        key(
            "log_facility",
            Shape::OneOf(&["kubernetes", "basic", "none"]),
            "`none` sends Google no logs or metrics. `basic` is refused, since Google has removed \
             it.",
        )
        .default("kubernetes"),
        metadata_key("Its nodes' metadata. The lines of `ssh-keys` stand beside the deploy's key."),
        key("ssh_user", login_name(), "Install the deploy's key on its nodes, for this login."),
        identity::scopes_key(),
        key("master_user", text(), "")
            .lacking("does not offer it, since Google has removed passwords for the control plane"),
        key("tpu", Shape::Bool, "").lacking(TPU_RETIRED),
        key("tpu_ip_block", text(), "").lacking(TPU_RETIRED),
    ]);
    keys.extend(identity::keys());
    keys
}
