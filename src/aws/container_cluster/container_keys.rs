//! The keys of one container.

use aws_sdk_ecs::types::{ContainerCondition, ResourceType as Device, UlimitName};

use crate::role;
use crate::support::declaring::*;

const PORT: Shape = Shape::Int(1, 65_535);
pub const CPU: Shape = Shape::Int(0, 196_608);
pub const MEMORY: Shape = Shape::Int(0, 1 << 24);
/// The `service` of the containers that name none.
pub const UNNAMED: &str = "default";
/// The `log_driver` of a container that has no log.
pub const NO_LOG: &str = "none";

pub fn label() -> Shape {
    pattern("[A-Za-z0-9][A-Za-z0-9_-]{0,63}", "1 to 64 letters, digits, `_` and `-`")
}

fn flag(name: &'static str, about: &'static str) -> Key {
    key(name, Shape::Bool, about).default("false")
}

fn values() -> [Key; 2] {
    let variable = map([
        key("name", pattern("[^=]{1,255}", "1 to 255 characters, with no `=`"), "Its name.")
            .required(),
        key("value", text(), "Its value.").nullable(),
    ]);
    let name =
        pattern("[A-Za-z_][A-Za-z0-9_]{0,127}", "letters, digits and `_`, with no digit first");
    let secret = map([
        key("name", name, "The variable that has it.").required(),
        key("value", text(), "Its value, which mudeck keeps in Secrets Manager."),
        key(
            "value_from",
            text(),
            "Or the ARN of a secret, or the name or ARN of an SSM parameter.",
        ),
    ]);
    [
        key(
            "environment",
            Shape::Pairs(Box::new(variable)),
            "Variables that plans and the task definition show.",
        ),
        key("secrets", Shape::Pairs(Box::new(secret)), "Variables that neither shows."),
    ]
}

fn traffic() -> [Key; 3] {
    let port = map([
        key("container_port", PORT, "The port that it listens on.").required(),
        key("host_port", PORT, "It must be the same, since each task has its own address."),
        key("protocol", Shape::OneOf(&["tcp", "udp"]), "Its protocol.").default("tcp"),
    ]);
    let mut balancer = reference_keys(&["concurrent_load_balancer"], &["existing_load_balancer"]);
    balancer.extend([
        key("container_port", PORT, "The port that gets the traffic. Without it, the only one."),
        key("targetgroup", text(), "The group to join. Without it, those that are on that port."),
    ]);
    let check = map([
        key("command", list(text()), "`CMD` and a program's words, or `CMD-SHELL` and one line.")
            .required(),
        key("interval", Shape::Seconds(5, 300), "How often it runs.").default("30"),
        key("timeout", Shape::Seconds(2, 120), "How long it may take.").default("5"),
        key("retries", Shape::Int(1, 10), "How many failures make it unhealthy.").default("3"),
        key("start_period", Shape::Seconds(0, 300), "How long failures do not count.").default("0"),
    ]);
    [
        key("port_mappings", list(port), "Its ports. One behind a balancer need not be listed."),
        key(
            "loadbalancers",
            list(Shape::MapOrText(balancer, "name")),
            "Balancers that it is behind.",
        ),
        key("health_check", check, "A command in the container that says whether it is healthy."),
    ]
}

fn neighbours() -> [Key; 3] {
    let read_only = || flag("read_only", "It may not write there.");
    let mount = map([
        key("source_volume", label(), "One of `volumes`. Any other is an empty folder.").required(),
        key("container_path", text(), "Where it is mounted.").required(),
        read_only(),
    ]);
    let shared = map([key("source_container", text(), "Its name.").required(), read_only()]);
    let dependency = map([
        key("container_name", text(), "Another container of the service.").required(),
        key("condition", Shape::OneOf(ContainerCondition::values()), "What is waited for.")
            .required(),
    ]);
    [
        key("mount_points", list(mount), "The volumes that it mounts."),
        key("volumes_from", list(shared), "Containers whose volumes it mounts too."),
        key("depends_on", list(dependency), "Containers that it starts after."),
    ]
}

fn process() -> Vec<Key> {
    let amount = || Shape::Int(-1, i32::MAX.into());
    let ulimit = map([
        key("name", Shape::OneOf(UlimitName::values()), "What is limited.").required(),
        key("soft_limit", amount(), "The limit that it starts with.").required(),
        key("hard_limit", amount(), "The most that it may raise that to.").required(),
    ]);
    let control = map([
        key("namespace", text(), "Such as `net.core.somaxconn`.").required(),
        key("value", text(), "Its value.").required(),
    ]);
    let device = map([
        key("type", Shape::OneOf(Device::values()), "What it needs.").required(),
        key("value", text(), "How many, or which.").required(),
    ]);
    vec![
        key("entry_point", list(text()), "In place of the image's own."),
        key("command", list(text()), "In place of the image's own."),
        key("user", text(), "Whom it runs as."),
        key("working_directory", text(), "Where it runs."),
        flag("readonly_root_filesystem", "It may write only to its volumes."),
        flag("interactive", "Keep its standard input open."),
        flag("pseudo_terminal", "Give it a terminal."),
        flag("privileged", "Give it root's powers over its host. Not on Fargate."),
        key("docker_security_options", list(text()), "For SELinux or AppArmor. Not on Fargate."),
        key("docker_labels", Shape::Free, "Its labels."),
        key("start_timeout", Shape::Seconds(2, 3600), "How long others wait for it to start."),
        key(
            "stop_timeout",
            Shape::Seconds(2, 3600),
            "How long it has to stop before it is killed.",
        ),
        key("ulimits", list(ulimit), "The limits of its processes."),
        key("system_controls", list(control), "Its kernel parameters."),
        key("resource_requirements", list(device), "The GPUs that it needs. Not on Fargate."),
    ]
}

pub fn keys() -> Vec<Key> {
    const DRIVERS: &[&str] =
        &["awslogs", "fluentd", "gelf", "journald", "json-file", "splunk", "syslog", NO_LOG];
    let logging = map([
        key("log_driver", Shape::OneOf(DRIVERS), "Where it goes.").default("awslogs"),
        key("options", Shape::Free, "The driver's options, such as `awslogs-group`."),
    ]);
    let credentials =
        map([
            key("credentials_parameter", text(), "The ARN of the secret that has them.").required()
        ]);
    let mut keys = vec![
        key("name", label(), "Unique in its service.").required(),
        key("image", text(), "Such as `public.ecr.aws/nginx/nginx:1.27`.").required(),
        key("service", label(), "Those of one service run together, in each of its tasks.")
            .default(UNNAMED),
        key("cpu", CPU, "Its share, in 1024ths of a CPU.").default("256"),
        key("memory", MEMORY, "The most that it may use, in MB. With 0, all of its task's.")
            .default("512"),
        key("memory_reservation", Shape::Int(6, 1 << 24), "What is set aside for it, in MB."),
        key("essential", Shape::Bool, "Its task stops when it does.").default("true"),
        role::reference_key("role", "The role of its service's tasks, in place of `NAME-task`."),
        key("repository_credentials", credentials, "The login for a private registry."),
        key(
            "log_configuration",
            logging,
            "Without it, its output goes to the cluster's log group.",
        ),
    ];
    keys.extend(values().into_iter().chain(traffic()).chain(neighbours()).chain(process()));
    let own_address = "a task has an address of its own, and ECS then takes no such setting";
    let unsent = ["hostname", "links", "dns_servers", "dns_search_domains"];
    keys.extend(unsent.map(|name| key(name, Shape::Free, "").no_effect(own_address)));
    keys.push(key("linux_parameters", Shape::Free, "").no_effect("Mu does not send it either"));
    keys.extend(["extra_hosts", "disable_networking"].map(|name| {
        key(name, Shape::Free, "").lacking("gives each task an address, and ECS then refuses this")
    }));
    keys
}
