//! Puts a service's containers behind their balancers.

use std::collections::BTreeSet;

use super::keys::ServiceKeys;
use super::task_service::Balanced;
use crate::loadbalancer::members::{self, Joinable, JoinableGroup};
use crate::support::bastion;
use crate::support::datastore::number;
use crate::support::declaring::*;

/// What ECS allows one service.
const MOST_GROUPS: usize = 5;

#[derive(Default)]
pub struct Balancing {
    pub joined: BTreeSet<Balanced<Expr>>,
    /// ECS refuses a target group that no listener or rule leads to yet.
    pub listeners: Vec<Address>,
}

/// The port that one of a container's `loadbalancers` sends to, if that can be told.
pub fn port_of(container: &Node, reference: &Node) -> Option<i32> {
    let only = match container.list("port_mappings") {
        [only] => number(only, "container_port"),
        _ => None,
    };
    number(reference, "container_port").or(only)
}

/// Tells the basket's balancers which of their groups are to take tasks, before they are expanded.
pub fn announce(scope: &mut Scope) {
    for container in scope.spec.clone().list("containers") {
        for reference in container.list("loadbalancers").iter().filter(|it| !it.has("deploy_id")) {
            let balancer = Address::new("loadbalancer", reference.text("name"));
            let port = port_of(container, reference).map(|port| port.to_string());
            let group = reference.get("targetgroup").as_text().map(str::to_owned).or(port);
            members::expect_addresses(scope, &balancer, group.unwrap_or_default());
        }
    }
}

pub fn join(scope: &mut Scope, service: &ServiceKeys) -> Balancing {
    let mut balancing = Balancing::default();
    for container in &service.containers {
        for reference in container.list("loadbalancers") {
            let Some(port) = port_of(container, reference) else {
                scope.error(reference, "say which `container_port` gets this balancer's traffic");
                continue;
            };
            let Some(balancer) = members::find(scope, reference) else { continue };
            let container = container.text("name");
            for group in groups_for(scope, reference, balancer, port) {
                let target_group = group.arn;
                balancing.joined.insert(Balanced {
                    target_group,
                    container: container.into(),
                    port,
                });
            }
            if balancing.joined.len() > MOST_GROUPS {
                scope.error(reference, format!("a service can be in {MOST_GROUPS} target groups"));
            }
            let found = scope.locate(reference, "loadbalancer");
            if let Found::Sibling(address) = &found {
                balancing.listeners.extend(members::listeners_of(scope, address));
            }
            let sources = members::sources(scope, reference, found);
            bastion::admit(scope, port.try_into().unwrap_or_default(), sources, "its balancer");
        }
    }
    balancing
}

fn groups_for(
    scope: &mut Scope,
    reference: &Node,
    balancer: Joinable,
    port: i32,
) -> Vec<JoinableGroup> {
    let asked = reference.get("targetgroup");
    let names: Vec<_> = balancer.target_groups.iter().map(|it| it.name.clone()).collect();
    let mut groups = balancer.target_groups;
    groups.retain(|it| asked.as_text().map_or(it.port == Some(port), |name| it.name == name));
    let complaint = match (groups.iter().find(|it| it.target_type != "ip"), asked.as_text()) {
        _ if balancer.classic.is_some() => "a classic balancer cannot send to tasks".to_owned(),
        (Some(JoinableGroup { name, .. }), _) => {
            format!("tasks join by their addresses, so give the group `{name}` `target_type: ip`")
        }
        _ if !groups.is_empty() || scope.has_mistakes() => return groups,
        (_, Some(name)) => {
            let hint = suggestion(name, names.iter().map(String::as_str));
            format!("that balancer has no target group `{name}`{hint}")
        }
        (_, None) => format!(
            "that balancer sends nothing to the port {port}; give its listener `instance_port: \
             {port}`, or name a `targetgroup` here"
        ),
    };
    scope.error(asked.or(reference), complaint);
    Vec::new()
}
