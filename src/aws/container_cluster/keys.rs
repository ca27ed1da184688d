//! The keys of a cluster, of its services and of its volumes.

use super::container_keys::{self, CPU, MEMORY, label};
use crate::loadbalancer::members;
use crate::support::declaring::*;
use crate::support::{groups, network};
use crate::{alarm, role, server};

const COUNT: Shape = Shape::Int(0, 5000);
pub const NO_EKS: &str = "does not offer EKS; make it in a stack of `collections`";

pub fn vpc_key() -> Key {
    let about = "Where tasks run. Without it, the basket's only VPC, or else the default VPC.";
    network::placement_key("all_private", about, [])
}

fn services_key() -> Key {
    let percentage = || Shape::Int(1, 100);
    let service = map([
        key("name", label(), "The `service` of its containers.").required(),
        key("count", COUNT, "How many tasks run, in place of `instance_count`. A job's has 0."),
        key("min_count", COUNT, "The fewest, where AWS sets the count."),
        key("max_count", COUNT, "The most, where AWS sets the count."),
        key("scale_with_cpu", percentage(), "Add and remove tasks to hold this share of CPU."),
        key("scale_with_memory", percentage(), "The same for memory."),
        key("cpu", CPU, "Each task's CPU. Without it, the sum of its containers'."),
        key("memory", MEMORY, "Each task's memory. Without it, the sum of its containers'."),
        key("architecture", Shape::OneOf(&["x86_64", "arm64"]), "Its images' processor."),
        key("exec", Shape::Bool, "Turn on ECS Exec, so that `mudeck ssh` opens a shell in a task.")
            .default("false"),
        key(
            "health_check_grace_period",
            Shape::Seconds(0, 86_400),
            "How long a new task may fail its checks. Without it, 60 seconds behind a balancer.",
        ),
        role::reference_key("execution_role", "In place of the cluster's."),
        key("capacity_provider", text(), "One that an adopted cluster has already."),
    ]);
    key("services", list(service), "Settings for the services that `containers` name.")
}

fn volumes_key() -> Key {
    let docker = map([
        key("autoprovision", Shape::Bool, "Make it if it is missing.").default("true"),
        key("driver", text(), "Its driver.").default("local"),
        key("labels", Shape::Free, "Its labels."),
        key("driver_opts", Shape::Free, "The driver's options."),
    ]);
    let volume = map([
        key("name", label(), "What `mount_points` call it.").required(),
        key("type", Shape::OneOf(&["host", "docker", "efs"]), "Without it, its other keys tell."),
        key("storage_pool", text(), "A storage pool of this basket, which admits the tasks."),
        key("file_system_id", text(), "Or any other EFS file system."),
        key("root_directory", text(), "The folder of the file system to mount. Without it, `/`."),
        key("host_volume_source_path", text(), "A folder of the host. Not on Fargate."),
        key("docker_volume_configuration", docker, "For a Docker volume. Not on Fargate."),
    ]);
    key("volumes", list(volume), "What containers may mount.")
}

fn worker_keys() -> Vec<Key> {
    vec![
        key("instance_type", text(), "With `flavor: ECS`, that of the pool `NAMEworkers`."),
        key("min_size", COUNT, "The pool's fewest members. Without it, `instance_count`."),
        key("max_size", COUNT, "Its most. Without it, `instance_count`."),
        key("instance_subnet_pref", text(), "The pool's `subnet_pref`. Without it, the tasks'."),
        key("image_id", text(), "The pool's image. Without it, Amazon Linux 2023 for ECS.")
            .alias(&["ami_id", "host_image"]),
        key("gpu", Shape::Bool, "").lacking("has no stock image for GPUs; give one as `image_id`"),
        key("platform", text(), "").no_effect("its pool runs AWS's image for ECS"),
        key("run_list", Shape::Free, "").no_effect("its pool is not groomed, nor is it by Mu"),
    ]
}

pub fn keys() -> Vec<Key> {
    let mut keys = vec![
        key(
            "flavor",
            Shape::OneOf(&["Fargate", "ECS", "EKS", "Kubernetes"]),
            "`ECS` runs tasks on instances. The last two are not offered.",
        )
        .default("Fargate"),
        key("containers", list(map(container_keys::keys())), "What it runs."),
        services_key(),
        key("instance_count", COUNT, "How many tasks each service has.").default("2"),
        volumes_key(),
        vpc_key(),
        Key { about: "How a [release](../containers.md#releases) goes.", ..members::rollout_key() },
        role::reference_key(
            "execution_role",
            "The role with which ECS pulls images, reads secrets and writes logs. Without it, \
             `NAME-execution` is made.",
        ),
        key("generate_iam_role", Shape::Bool, "Make the roles that are not named.").default("true"),
        key("container_insights", Shape::Bool, "Without it, as the account has it."),
        alarm::inline_key(),
    ];
    keys.extend(server::keys::keys().into_iter().filter_map(|shared| match shared.name {
        "iam_policies" => Some(Key { about: "IAM documents for the role `NAME-task`.", ..shared }),
        "canned_iam_policies" => Some(Key { about: "Managed policies for that role.", ..shared }),
        _ => None,
    }));
    keys.extend(groups::keys().into_iter().chain(worker_keys()));
    let of_eks = ["kubernetes", "kubernetes_resources", "kubernetes_pools", "logging"];
    keys.extend(of_eks.map(|name| key(name, Shape::Free, "").lacking(NO_EKS)));
    keys
}

/// One service's keys, wherever in the cluster they are written.
pub struct ServiceKeys<'a> {
    pub name: &'a str,
    /// Its entry in `services`, if it has one.
    pub own: &'a Node,
    pub containers: Vec<&'a Node>,
}

impl ServiceKeys<'_> {
    /// The first that a container names.
    pub fn task_role(&self) -> Option<&Node> {
        self.containers.iter().map(|it| it.get("role")).find(|role| role.is_given())
    }

    pub fn execution_role<'n>(&'n self, cluster: &'n Node) -> Option<&'n Node> {
        Some(self.own.get("execution_role").or(cluster.get("execution_role")))
            .filter(|role| role.is_given())
    }
}

/// In the order in which containers first name them.
pub fn services(cluster: &Node) -> Vec<ServiceKeys<'_>> {
    static ABSENT: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::default);
    let mut services: Vec<ServiceKeys> = Vec::new();
    for container in cluster.list("containers") {
        let name = container.text("service");
        if let Some(service) = services.iter_mut().find(|it| it.name == name) {
            service.containers.push(container);
            continue;
        }
        let own = cluster.list("services").iter().find(|it| it.text("name") == name);
        services.push(ServiceKeys {
            name,
            own: own.unwrap_or(&ABSENT),
            containers: vec![container],
        });
    }
    services
}

pub fn is_fargate(cluster: &Node) -> bool {
    cluster.text("flavor") != "ECS"
}
