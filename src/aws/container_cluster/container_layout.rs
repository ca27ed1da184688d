//! Turns a service's containers, with their secrets and volumes, into a task definition.

use std::collections::BTreeMap;

use mudeck_model::Name;
use serde::de::DeserializeOwned;

use super::container::{
    CLOUDWATCH, Container, GROUP_OPTION, Logging, PREFIX_OPTION, Port, REGION_OPTION,
};
use super::container_keys::NO_LOG;
use super::definition::Definition;
use super::keys::{ServiceKeys, is_fargate};
use super::secret::{ContainerSecret, VALUE_FROM};
use super::sizes::Size;
use super::volume::{Shared, Volume};
use super::{balancing, secret_grants};
use crate::log::LogGroup;
use crate::support::datastore::number;
use crate::support::declaring::*;

const MOST_CONTAINERS: usize = 10;
/// The most that Fargate waits for a container to start or to stop, in seconds.
const FARGATE_WAIT: i64 = 120;

/// A definition that has yet to be given its roles.
pub struct Draft {
    pub definition: Definition<Expr>,
    /// What its execution role must be let read.
    pub secrets: secret_grants::Needs,
}

pub fn draft(scope: &mut Scope, service: &ServiceKeys, cluster_name: &Name) -> Draft {
    let (mut containers, mut secrets) = (BTreeMap::new(), secret_grants::Needs::default());
    secrets.own_prefix = format!("{}/{}/", cluster_name.stem, service.name);
    for written in &service.containers {
        check(scope, service, written);
        let mut container = plain_settings(scope, written);
        container.log_configuration = logging(scope, service, written, cluster_name);
        for secret in written.list("secrets") {
            let place =
                format!("{}/{}/{}", service.name, written.text("name"), secret.text("name"));
            let source = source_of(scope, secret, &place, cluster_name, &mut secrets);
            let is_repeated =
                container.secrets.insert(secret.text("name").into(), source).is_some();
            if is_repeated || container.environment.contains_key(secret.text("name")) {
                scope.error(secret.get("name"), "this variable is given twice");
            }
        }
        let login = written.get("repository_credentials").get("credentials_parameter");
        login.as_text().into_iter().for_each(|arn| secrets.add_written(scope, arn));
        if containers.insert(written.text("name").to_owned(), container).is_some() {
            scope.error(written.get("name"), "another container of this service has that name");
        }
    }
    let first = service.containers[0];
    if !containers.values().any(|it| it.essential) && !scope.has_mistakes() {
        scope.error(first.get("essential"), "one container of each service must be `essential`");
    }
    if let Some(extra) = service.containers.get(MOST_CONTAINERS) {
        scope.error(extra, format!("a service has at most {MOST_CONTAINERS} containers"));
    }
    let mounted = containers.values().flat_map(|it| &it.mount_points);
    let volumes = mounted.map(|it| (it.source_volume.clone(), volume(scope, &it.source_volume)));
    let definition = Definition {
        volumes: volumes.collect(),
        size: size(scope, service, &containers),
        on_fargate: is_fargate(&scope.spec),
        containers,
        ..Definition::default()
    };
    Draft { definition, secrets }
}

/// Keys that have been checked against their shape, as the settings of the same names.
fn settings_of<T: DeserializeOwned + Default>(scope: &mut Scope, node: &Node, keys: Json) -> T {
    serde_json::from_value(keys).unwrap_or_else(|_| {
        // A key that is missing has been reported already. That leaves the maps that take any key.
        if !scope.has_mistakes() {
            scope.error(node, "each label and each option must be one text");
        }
        T::default()
    })
}

fn plain_settings(scope: &mut Scope, written: &Node) -> Container<Expr> {
    let mut keys = written.to_json();
    if let Some(keys) = keys.as_object_mut() {
        keys.retain(|key, _| !["environment", "secrets", "log_configuration"].contains(&&**key));
    }
    let mut container: Container<Expr> = settings_of(scope, written.get("docker_labels"), keys);
    for variable in written.list("environment") {
        let (name, value) = (variable.text("name").into(), variable.text("value").into());
        if container.environment.insert(name, value).is_some() {
            scope.error(variable.get("name"), "this variable is given twice");
        }
    }
    let balancers = written.list("loadbalancers").iter();
    for port in balancers.filter_map(|it| balancing::port_of(written, it)) {
        if container.port_mappings.iter().all(|it| it.container_port != port) {
            container.port_mappings.push(Port { container_port: port, protocol: "tcp".into() });
        }
    }
    if is_fargate(&scope.spec) {
        container.privileged = false;
        container.docker_security_options.clear();
    }
    container
}

/// What ECS would refuse only once the rest had been made.
fn check(scope: &mut Scope, service: &ServiceKeys, written: &Node) {
    for port in written.list("port_mappings").iter().filter(|it| it.has("host_port")) {
        if port.int("host_port") != port.int("container_port") {
            let message = "a task has its own address, so `host_port` must be the `container_port`";
            scope.error(port.get("host_port"), message);
        }
    }
    let command = written.get("health_check").list("command").first();
    if let Some(word) = command.filter(|it| !matches!(it.as_text(), Some("CMD" | "CMD-SHELL"))) {
        scope.error(word, "a health check's `command` begins with `CMD` or `CMD-SHELL`");
    }
    if service.own.flag("exec") && written.flag("readonly_root_filesystem") {
        let message = "ECS Exec must write to the root file system, so no shell opens in this one";
        scope.warn(written.get("readonly_root_filesystem"), message);
    }
    let memory = written.int("memory");
    if memory > 0 && written.int("memory_reservation") > memory {
        scope.error(written.get("memory_reservation"), "this must not be more than `memory`");
    }
    let others = service.containers.iter().map(|it| it.text("name"));
    let others: Vec<_> = others.filter(|name| *name != written.text("name")).collect();
    for (list, key) in [("depends_on", "container_name"), ("volumes_from", "source_container")] {
        for entry in written.list(list).iter().filter(|it| !others.contains(&it.text(key))) {
            let (name, hint) = (entry.text(key), suggestion(entry.text(key), others.clone()));
            scope.error(
                entry.get(key),
                format!("its service has no other container `{name}`{hint}"),
            );
        }
    }
    if is_fargate(&scope.spec) {
        check_for_fargate(scope, written);
    }
}

fn check_for_fargate(scope: &mut Scope, written: &Node) {
    scope.forbid(written, &["resource_requirements"], "needs `flavor: ECS`");
    let is_set = |key: &&str| written.has(key) && written.get(key).as_bool() != Some(false);
    for key in ["privileged", "docker_security_options"].into_iter().filter(is_set) {
        scope.warn(written.get(key), format!("`{key}` has no effect on Fargate"));
    }
    for key in ["start_timeout", "stop_timeout"] {
        if written.int(key) > FARGATE_WAIT {
            scope.error(written.get(key), format!("Fargate waits {FARGATE_WAIT} seconds at most"));
        }
    }
    let driver = written.get("log_configuration").get("log_driver");
    if driver.as_text().is_some_and(|it| ![CLOUDWATCH, "splunk", NO_LOG].contains(&it)) {
        scope.error(driver, "Fargate has only the drivers `awslogs` and `splunk`");
    }
}

fn logging(
    scope: &mut Scope,
    service: &ServiceKeys,
    container: &Node,
    cluster_name: &Name,
) -> Option<Logging<Expr>> {
    let written = container.get("log_configuration");
    let mut logging: Logging<Expr> = match written.is_given() {
        true => settings_of(scope, written.get("options"), written.to_json()),
        false => Logging { log_driver: CLOUDWATCH.into(), ..Logging::default() },
    };
    if logging.log_driver == NO_LOG {
        scope.forbid(written, &["options"], "needs a driver");
        return None;
    }
    if logging.log_driver == CLOUDWATCH {
        let options = &mut logging.options;
        options.entry(REGION_OPTION.into()).or_insert(scope.site.region.as_str().into());
        options.entry(PREFIX_OPTION.into()).or_insert(service.name.into());
        options.entry(GROUP_OPTION.into()).or_insert_with(|| own_log_group(scope, cluster_name));
    }
    Some(logging)
}

/// Adds the cluster's log group, and returns its name.
fn own_log_group(scope: &mut Scope, cluster_name: &Name) -> Expr {
    let (address, stem) = (scope.at("log"), format!("/ecs/{}", cluster_name.stem));
    let group = LogGroup::<Expr> { retention_days: 14, ..LogGroup::default() };
    scope.part(&address, group).named(Name { stem, limit: 512, ..cluster_name.clone() });
    output(&address, NAME)
}

/// Where ECS reads one of the `secrets`. A value is given a secret of its own, at `place`.
fn source_of(
    scope: &mut Scope,
    written: &Node,
    place: &str,
    cluster_name: &Name,
    needs: &mut secret_grants::Needs,
) -> Expr {
    if let Some(source) = written.get("value_from").as_text() {
        scope.forbid(written, &["value"], "and `value_from` exclude each other");
        needs.add_written(scope, source);
        return source.into();
    }
    if written.text("value").is_empty() && !scope.has_mistakes() {
        scope.error(written.get("name"), "a secret needs a `value`, or a `value_from`");
    }
    let address = scope.at(&format!("secret/{place}"));
    let name = Name { suffix: format!("/{place}"), limit: 512, ..cluster_name.clone() };
    let secret = ContainerSecret::<Expr> { value: Secret::new(written.text("value").into()) };
    scope.part(&address, secret).named(name).holds_secrets(true);
    needs.own.push(address.clone());
    output(&address, VALUE_FROM)
}

fn volume(scope: &mut Scope, name: &str) -> Volume<Expr> {
    let spec = scope.spec.clone();
    let Some(written) = spec.list("volumes").iter().find(|it| it.text("name") == name) else {
        return Volume::default();
    };
    let (pool, docker) = (written.get("storage_pool"), written.get("docker_volume_configuration"));
    let is_shared = pool.is_given() || written.has("file_system_id");
    let implied = if is_shared {
        "efs"
    } else if docker.is_given() {
        "docker"
    } else {
        "host"
    };
    let sort = written.get("type").as_text().unwrap_or(implied);
    for (owner, keys) in [
        ("efs", &["storage_pool", "file_system_id", "root_directory"][..]),
        ("docker", &["docker_volume_configuration"]),
        ("host", &["host_volume_source_path"]),
    ] {
        if sort != owner {
            scope.forbid(written, keys, &format!("is for a volume of the type `{owner}`"));
        }
    }
    if is_fargate(&spec) && (sort == "docker" || written.has("host_volume_source_path")) {
        scope.error(written.get("name"), "Fargate has no host, so this volume needs `flavor: ECS`");
    }
    let docker_keys = match docker.is_given() {
        true => docker.to_json(),
        false => json!({"autoprovision": true, "driver": "local"}),
    };
    Volume {
        host_path: written.text("host_volume_source_path").into(),
        docker: (sort == "docker").then(|| settings_of(scope, docker, docker_keys)),
        file_system: (sort == "efs").then(|| Shared {
            id: file_system(scope, written),
            root_directory: written.get("root_directory").as_text().unwrap_or("/").into(),
        }),
    }
}

fn file_system(scope: &mut Scope, volume: &Node) -> Expr {
    let pool = volume.get("storage_pool");
    if let Some(id) = volume.get("file_system_id").as_text() {
        scope.forbid(volume, &["storage_pool"], "and `file_system_id` exclude each other");
        scope.rely_on(id);
        return id.into();
    }
    if !pool.is_given() {
        scope.error(volume.get("name"), "this volume needs a `storage_pool` or a `file_system_id`");
    }
    // As a written reference, it makes the cluster one of the pool's clients.
    let sibling = pool.as_text().and_then(|_| scope.sibling_named("storage_pool", pool));
    sibling.map(|address| format!("{{{{{address}.id}}}}")).unwrap_or_default().into()
}

fn size(
    scope: &mut Scope,
    service: &ServiceKeys,
    containers: &BTreeMap<String, Container<Expr>>,
) -> Size {
    let (own, on_fargate) = (service.own, is_fargate(&scope.spec));
    let mut amount = |key, of: fn(&Container<Expr>) -> i32| {
        let sum = containers.values().map(of).fold(0, i32::saturating_add);
        let asked = number(own, key).filter(|asked| *asked > 0);
        if asked.is_some_and(|asked| asked < sum) {
            scope.error(own.get(key), format!("its containers' `{key}` add up to more, {sum}"));
        }
        asked.unwrap_or(if on_fargate { sum } else { 0 })
    };
    let cpu = amount("cpu", |it| it.cpu);
    let memory = amount("memory", |it| it.memory_reservation.unwrap_or(it.memory));
    let largest = containers.values().map(|it| it.memory).max().filter(|_| on_fargate);
    let arm64 = own.text("architecture") == "arm64";
    let size = Size { cpu, memory: memory.max(largest.unwrap_or_default()), arm64 };
    if !on_fargate {
        return size;
    }
    size.on_fargate().unwrap_or_else(|| {
        let message = format!("Fargate has no task as large as {}", size.words());
        scope.error(own.get("name").or(service.containers[0].get("name")), message);
        size
    })
}
