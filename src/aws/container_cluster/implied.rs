//! The resources that a cluster makes for itself: a security group, two roles and a pool.

use super::{balancing, keys};
use crate::role::trusting;
use crate::support::declaring::*;
use crate::support::groups;
use crate::{alarm, server_pool};

pub fn task_role(cluster: &Address) -> Address {
    Address::new("role", &format!("{}-task", cluster.name()))
}

pub fn execution_role(cluster: &Address) -> Address {
    Address::new("role", &format!("{}-execution", cluster.name()))
}

/// The cluster's pool, if its keys ask for one.
pub fn workers(scope: &Scope) -> Option<Address> {
    let has_pool = !keys::is_fargate(&scope.spec) && scope.spec.has("instance_type");
    has_pool.then(|| Address::new("server_pool", &format!("{}workers", scope.name())))
}

pub fn imply(scope: &mut Scope) {
    if let ([(only, _)], false) = (&scope.siblings("vpc")[..], scope.spec.has("vpc")) {
        let is_here = scope.sibling(only).is_some_and(|(_, site)| site == scope.site);
        if is_here {
            let block = scope.conform(&scope.node(&json!({"name": only.name()})), &keys::vpc_key());
            scope.show("vpc", block);
        }
    }
    if scope.spec.has("containers") {
        groups::imply(scope);
    }
    alarm::imply_inline(scope);
    balancing::announce(scope);
    if scope.spec.flag("generate_iam_role") {
        imply_roles(scope);
    }
    if let Some(pool) = workers(scope) {
        imply_pool(scope, &pool);
    }
}

fn imply_roles(scope: &mut Scope) {
    let (spec, cluster) = (scope.spec.clone(), scope.address.clone());
    let services = keys::services(&spec);
    let trust = ("can_assume", scope.node(&trusting("ecs-tasks.amazonaws.com")));
    if services.iter().any(|it| it.task_role().is_none()) {
        let keys = [
            trust.clone(),
            ("raw_policies", spec.get("iam_policies").clone()),
            ("attachable_policies", spec.get("canned_iam_policies").clone()),
        ];
        scope.imply("role", task_role(&cluster).name(), keys);
    }
    if services.iter().any(|it| it.execution_role(&spec).is_none()) {
        let policies = scope.node(&json!(["AmazonECSTaskExecutionRolePolicy"]));
        scope.imply(
            "role",
            execution_role(&cluster).name(),
            [trust, ("attachable_policies", policies)],
        );
    }
}

fn imply_pool(scope: &mut Scope, pool: &Address) {
    let spec = scope.spec.clone();
    let mut block = spec.get("vpc").clone();
    if block.is_given() && spec.has("instance_subnet_pref") {
        block.set("subnet_pref", spec.get("instance_subnet_pref").clone());
    }
    let least = spec.get("min_size").or(spec.get("instance_count"));
    let larger = if spec.int("min_size") > spec.int("instance_count") {
        "min_size"
    } else {
        "instance_count"
    };
    let keys = [
        ("size", spec.get("instance_type").clone()),
        ("min_size", least.clone()),
        ("max_size", spec.get("max_size").or(spec.get(larger)).clone()),
        ("vpc", block),
        ("platform", scope.node(&json!("ecs"))),
        ("image_id", spec.get("image_id").clone()),
        ("canned_iam_policies", scope.node(&json!(["AmazonEC2ContainerServiceforEC2Role"]))),
    ];
    scope.imply("server_pool", pool.name(), keys);
    // The second line keeps tasks from taking the credentials of their host.
    let script = join([
        "#!/bin/sh\ncat >>/etc/ecs/ecs.config <<END\nECS_CLUSTER=".into(),
        output(&scope.address, NAME),
        "\nECS_AWSVPC_BLOCK_IMDS=true\nEND\n".into(),
    ]);
    server_pool::give_boot_script(scope, pool, &script);
}
