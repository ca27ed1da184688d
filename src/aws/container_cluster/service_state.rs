//! Reads a service, and says how far its deployments have got.

use aws_sdk_ecs::types::{Deployment, DeploymentRolloutState, Service, ServiceField};

use crate::support::ec2::text;
use crate::support::prelude::*;

pub const STATES: States = States {
    vocabulary: Vocabulary::Prose,
    meanings: &[
        ("ACTIVE", Meaning::Ready),
        ("DRAINING", Meaning::Deleting("its tasks are being drained and stopped")),
        ("INACTIVE", Meaning::Gone),
    ],
};

/// Those that are not there are left out. A deleted one is described for a while.
pub async fn described(aws: &Aws, cluster: &str, names: &[String]) -> Result<Vec<Service>> {
    let mut services = Vec::new();
    for names in names.chunks(10) {
        let request = aws.ecs().describe_services().cluster(cluster).include(ServiceField::Tags);
        let reply = aws.read(request.set_services(Some(names.to_vec()))).await.found()?;
        services.extend(reply.and_then(|it| it.services).unwrap_or_default());
    }
    services.retain(|it| STATES.phase_of(it.status(), None).is_some());
    Ok(services)
}

/// The cluster is empty in a plan that does not know it yet.
pub async fn find(aws: &Aws, cluster: &str, name: &str) -> Result<Option<Service>> {
    if cluster.is_empty() {
        return Ok(None);
    }
    Ok(described(aws, cluster, &[name.to_owned()]).await?.pop())
}

pub async fn require(aws: &Aws, cluster: &str, name: &str) -> Result<Service> {
    let gone = || Fault::Failed(format!("the service {name} has gone; groom to make it again"));
    find(aws, cluster, name).await?.ok_or_else(gone)
}

/// The deployment that ECS is working towards.
pub fn primary(service: &Service) -> Option<&Deployment> {
    service.deployments().iter().find(|it| it.status() == Some("PRIMARY"))
}

pub fn has_failed(deployment: &Deployment) -> bool {
    deployment.rollout_state() == Some(&DeploymentRolloutState::Failed)
}

pub fn is_settled(service: &Service) -> bool {
    primary(service).is_none_or(|it| match it.rollout_state() {
        Some(state) => *state == DeploymentRolloutState::Completed,
        // A service behind a classic balancer has no such state.
        None => service.deployments().len() == 1,
    })
}

/// The definition that its tasks have. It is the wanted one only once no other is serving.
pub fn definition_in_effect(service: &Service, wanted: &str) -> String {
    let own = text(service.task_definition());
    if own != wanted || is_settled(service) {
        return own;
    }
    let serving = service.deployments().iter().filter(|it| it.running_count > 0);
    let other = serving.filter_map(Deployment::task_definition).find(|it| *it != wanted);
    let is_dead = primary(service).is_some_and(has_failed);
    text(other.or((!is_dead).then_some(wanted)))
}

/// What ECS last said of it, such as that no instance has room for a task.
pub fn latest_event(service: &Service) -> Option<&str> {
    let message = service.events().first()?.message()?;
    let own_name = format!("(service {}) ", service.service_name()?);
    Some(message.strip_prefix(&own_name).unwrap_or(message).trim_end_matches('.'))
}
