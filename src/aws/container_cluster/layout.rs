//! Turns a cluster's keys into its parts.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::Name;

use super::capacity::{EC2, FARGATE, Provider};
use super::cluster::{Cluster, ServiceFacts};
use super::container_keys::UNNAMED;
use super::definition::{Definition, EVERY_REVISION};
use super::keys::{self, NO_EKS, ServiceKeys, is_fargate};
use super::runnable::Runnable;
use super::scaling::Scaling;
use super::task_service::{TaskNetwork, TaskService};
use super::{balancing, container_layout, implied, roles};
use crate::loadbalancer::members;
use crate::server_pool;
use crate::support::datastore::number;
use crate::support::declaring::*;
use crate::support::{groups, network};

const NAMING: Naming = Naming::within(200, "_");
/// What ECS allows one task.
const MOST_SUBNETS: usize = 16;
const MOST_GROUPS: usize = 5;

/// What all the services of a cluster have in common.
struct Common {
    name: Name,
    capacity: Expr,
    network: TaskNetwork<Expr>,
    /// What a task should find in place when it starts.
    prerequisites: Vec<Address>,
}

pub fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    if !is_offered(scope) {
        return;
    }
    let services = keys::services(&spec);
    check_unused(scope, &services);
    let name = scope.cloud_name(NAMING);
    let (network, mut prerequisites) =
        if services.is_empty() { Default::default() } else { place(scope) };
    let capacity = add_capacity(scope, &name, &mut prerequisites);
    let common = Common { name, capacity, network, prerequisites };
    let was_set = was_set(scope, |cluster: Cluster| cluster.container_insights);
    let mut cluster = Cluster {
        container_insights: spec.get("container_insights").as_bool().or(was_set.then_some(false)),
        role_arn: Expr::default(),
        group_ids: common.network.group_ids.clone(),
        services: BTreeMap::new(),
    };
    let runnables: Vec<_> =
        services.iter().map(|service| add_service(scope, service, &common, &mut cluster)).collect();
    scope.main_part(cluster).named(common.name);
    scope.publish(&runnables);
}

fn is_offered(scope: &mut Scope) -> bool {
    let spec = scope.spec.clone();
    let (flavor, name) = (spec.get("flavor"), spec.get("name"));
    match (flavor.as_text(), spec.has("containers") || spec.get("containers").is_invalid()) {
        (Some("EKS" | "Kubernetes"), _) => scope.error(flavor, format!("mudeck {NO_EKS}")),
        (Some("Fargate"), false) => scope.error(
            name,
            format!("without `containers`, Mu makes this an EKS cluster, and mudeck {NO_EKS}"),
        ),
        (_, has_containers) => {
            if !has_containers {
                scope.warn(name, "this cluster has no `containers`, and so runs nothing");
            }
            return true;
        }
    }
    false
}

/// Reports the keys that nothing would use.
fn check_unused(scope: &mut Scope, services: &[ServiceKeys]) {
    let spec = scope.spec.clone();
    let names = || services.iter().map(|it| it.name);
    let mounts = spec.list("containers").iter().flat_map(|it| it.list("mount_points"));
    let mounted: Vec<_> = mounts.map(|it| it.text("source_volume")).collect();
    for list in ["services", "volumes"] {
        let mut seen = BTreeSet::new();
        for written in spec.list(list).iter().map(|it| it.get("name")) {
            let name = written.as_text().unwrap_or_default();
            if !seen.insert(name) {
                scope.error(written, format!("`{list}` has `{name}` twice"));
            } else if list == "services" && !names().any(|each| each == name) {
                let hint = suggestion(name, names());
                scope.error(written, format!("no container has the `service` `{name}`{hint}"));
            } else if list == "volumes" && !mounted.contains(&name) {
                scope.warn(written, "no container has this volume in its `mount_points`");
            }
        }
    }
    let of_pool = ["instance_type", "min_size", "max_size", "instance_subnet_pref", "image_id"];
    for key in of_pool.into_iter().filter(|key| spec.has(key)) {
        if implied::workers(scope).is_none() {
            let message =
                format!("`{key}` has no effect without `flavor: ECS` and an `instance_type`");
            scope.warn(spec.get(key), message);
        }
    }
    if !spec.flag("generate_iam_role") || services.iter().all(|it| it.task_role().is_some()) {
        let reason = "is for the role `NAME-task`, which no task has; put it on their own role";
        scope.forbid(&spec, &["iam_policies", "canned_iam_policies"], reason);
    }
}

/// The tasks' network, and the parts that give it its rules and its way out.
fn place(scope: &mut Scope) -> (TaskNetwork<Expr>, Vec<Address>) {
    let (block, on_fargate) = (scope.spec.get("vpc").clone(), is_fargate(&scope.spec));
    let found = network::resolve(scope, &block);
    let groups = groups::attached(scope, found.as_ref().map(|it| &it.id));
    let subnets = match found {
        Some(found) if block.is_given() => network::candidates(scope, &block, &found),
        found => found.map(|it| it.subnets).unwrap_or_default(),
    };
    let public = subnets.iter().filter(|it| it.is_public).count();
    let at = block.or(scope.spec.get("name")).clone();
    if subnets.len() > MOST_SUBNETS || groups.ids.len() > MOST_GROUPS {
        let message = format!("tasks take {MOST_SUBNETS} subnets and {MOST_GROUPS} groups at most");
        scope.error(&at, message);
    } else if on_fargate && (1..subnets.len()).contains(&public) {
        let message = "these subnets are both public and private, so tasks get no public address, \
                       and those in the public ones cannot pull their images";
        scope.warn(&at, message);
    }
    let network = TaskNetwork {
        subnet_ids: network::ids(&subnets).into_iter().collect(),
        group_ids: groups.ids.into_iter().collect(),
        public_ip: on_fargate && public > 0 && public == subnets.len(),
    };
    (network, subnets.into_iter().flat_map(|it| it.routes).chain(groups.rules).collect())
}

/// Where tasks run, unless their service says otherwise.
fn add_capacity(scope: &mut Scope, cluster_name: &Name, prerequisites: &mut Vec<Address>) -> Expr {
    let Some(pool) = implied::workers(scope) else {
        return if is_fargate(&scope.spec) { FARGATE } else { EC2 }.into();
    };
    let address = scope.at("capacity");
    // Its name may not begin with `aws`, `ecs` or `fargate`, as an app's might.
    let name =
        Name { stem: format!("cp-{}", cluster_name.stem), limit: 255, ..cluster_name.clone() };
    let provider = Provider { group: arn_of(&pool), cluster: output(&scope.address, NAME) };
    scope.part(&address, provider).named(name);
    prerequisites.push(server_pool::fleet_of(&pool));
    output(&address, NAME)
}

/// Adds a service with its definition, and tells the cluster of it.
fn add_service(
    scope: &mut Scope,
    service: &ServiceKeys,
    common: &Common,
    cluster: &mut Cluster<Expr>,
) -> Runnable {
    let (spec, own, label) = (scope.spec.clone(), service.own, service.name);
    let [address, family] = ["service", "definition"].map(|it| scope.at(&format!("{it}/{label}")));
    let name = match label {
        UNNAMED => common.name.clone(),
        _ => scope.cloud_name_for(&format!("{}-{label}", scope.lasting_name()), NAMING),
    };
    let mut draft = container_layout::draft(scope, service, &common.name);
    let grants = roles::give(scope, service, &mut draft);
    let (definition, secrets) = (draft.definition, draft.secrets.own);
    introduce(scope, cluster, label, &family, &name, &definition);
    let balancing = balancing::join(scope, service);
    let usual_grace = if balancing.joined.is_empty() { 0 } else { 60 };
    let is_scaled = add_scaling(scope, service, &address);
    let count = number(own, if is_scaled { "min_count" } else { "count" });
    let provider = own.get("capacity_provider").as_text().map(Expr::from);
    let settings = TaskService {
        cluster: output(&scope.address, NAME),
        capacity: provider.unwrap_or_else(|| common.capacity.clone()),
        definition: arn_of(&family),
        network: common.network.clone(),
        balancers: balancing.joined,
        exec: own.flag("exec"),
        count: count.or(number(&spec, "instance_count")).unwrap_or_default(),
        grace_period: number(own, "health_check_grace_period").unwrap_or(usual_grace),
        is_scaled,
        rollout: members::rollout(&spec).unwrap_or_default(),
        billed_size: definition.on_fargate.then_some(definition.size),
    };
    let roles = [&definition.task_role, &definition.execution_role].into_iter();
    let runnable = Runnable {
        name: label.to_owned(),
        service: address.clone(),
        definition: arn_of(&family),
        every_revision: output(&family, EVERY_REVISION),
        capacity: settings.capacity.clone(),
        network: common.network.clone(),
        roles: roles.filter(|arn| **arn != Expr::default()).cloned().collect(),
    };
    scope.part(&family, definition).named(name.clone());
    let part = scope.part(&address, settings).named(name).after(balancing.listeners).late();
    // A secret that is dropped is then deleted only once no task needs it.
    part.after(secrets);
    part.preferably_after(common.prerequisites.iter().chain(&grants));
    runnable
}

/// Gives the cluster what its record must say of a service.
fn introduce(
    scope: &Scope,
    cluster: &mut Cluster<Expr>,
    label: &str,
    family: &Address,
    name: &Name,
    definition: &Definition<Expr>,
) {
    let log = definition.containers.values().find_map(|it| it.log_in(&scope.site.region));
    let (log_group, stream_prefix) = log.unwrap_or_default();
    // An adopted one has a name of its own.
    let family = scope.record(family).map_or(name.first(), |record| record.name.clone());
    cluster.services.insert(label.to_owned(), ServiceFacts { family, log_group, stream_prefix });
    if cluster.role_arn == Expr::default() {
        cluster.role_arn = definition.task_role.clone();
    }
}

/// True if AWS is to set the service's count.
fn add_scaling(scope: &mut Scope, service: &ServiceKeys, part: &Address) -> bool {
    let (own, address) = (service.own, scope.at(&format!("scaling/{}", service.name)));
    let (Some(min_count), Some(max_count)) = (number(own, "min_count"), number(own, "max_count"))
    else {
        let keys = ["min_count", "max_count", "scale_with_cpu", "scale_with_memory"];
        scope.forbid(own, &keys, "needs both `min_count` and `max_count`");
        return false;
    };
    scope.forbid(own, &["count"], "and `min_count` exclude each other");
    if min_count > max_count {
        scope.error(own.get("min_count"), "`min_count` must not be more than `max_count`");
    }
    let recorded: Vec<Scaling> = scope.recorded(&address);
    let percentage = |key, had: fn(&Scaling) -> Option<i32>| {
        number(own, key).or(recorded.iter().find_map(had).map(|_| 0))
    };
    let scaling = Scaling {
        cluster: output(&scope.address, NAME),
        service: output(part, NAME),
        min_count,
        max_count,
        cpu: percentage("scale_with_cpu", |it| it.cpu),
        memory: percentage("scale_with_memory", |it| it.memory),
    };
    scope.part(&address, scaling).within(part).late();
    true
}
