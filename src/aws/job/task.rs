//! An ECS task that a job runs, and the role that lets it.

use aws_sdk_eventbridge::types::{
    AssignPublicIp, AwsVpcConfiguration, CapacityProviderStrategyItem, EcsParameters,
    NetworkConfiguration,
};

use super::admission::EVENTBRIDGE;
use crate::container_cluster::{self, Capacity, Runnable, TaskNetwork};
use crate::role;
use crate::support::declaring::*;
use crate::support::prelude::{Complete, Deserialize, Result, Serialize, Text, as_list};

pub const CLUSTER: &str = "container_cluster";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub struct Task<T: Text = String> {
    /// The ARN of one revision.
    pub definition: T,
    pub capacity: T,
    pub network: TaskNetwork<T>,
}

impl Task<Expr> {
    pub fn of(runnable: &Runnable) -> Self {
        let Runnable { definition, capacity, network, .. } = runnable.clone();
        Self { definition, capacity, network }
    }
}

impl Task {
    pub fn read(have: &EcsParameters) -> Self {
        let provider = have.capacity_provider_strategy().first().map(|it| it.capacity_provider());
        let vpc = have.network_configuration().and_then(|it| it.awsvpc_configuration());
        Self {
            definition: have.task_definition_arn.clone(),
            capacity: provider.or(have.launch_type().map(AsRef::as_ref)).unwrap_or("").to_owned(),
            network: vpc.map_or_else(TaskNetwork::default, |it| TaskNetwork {
                subnet_ids: it.subnets().iter().cloned().collect(),
                group_ids: it.security_groups().iter().cloned().collect(),
                public_ip: it.assign_public_ip() == Some(&AssignPublicIp::Enabled),
            }),
        }
    }

    pub fn parameters(&self) -> Result<EcsParameters> {
        let TaskNetwork { subnet_ids, group_ids, public_ip } = &self.network;
        let vpc = AwsVpcConfiguration::builder()
            .set_subnets(as_list(subnet_ids))
            .set_security_groups(as_list(group_ids))
            .set_assign_public_ip(public_ip.then_some(AssignPublicIp::Enabled));
        let network = NetworkConfiguration::builder().awsvpc_configuration(vpc.build().complete()?);
        let parameters = EcsParameters::builder()
            .task_definition_arn(&self.definition)
            .task_count(1)
            .network_configuration(network.build());
        let parameters = match Capacity::of(&self.capacity) {
            Capacity::LaunchType(word) => parameters.launch_type(word.into()),
            Capacity::Provider(name) => {
                let only = CapacityProviderStrategyItem::builder().capacity_provider(name);
                parameters.capacity_provider_strategy(only.weight(1).build().complete()?)
            }
        };
        parameters.build().complete()
    }
}

fn own_role(scope: &Scope) -> Address {
    Address::new("role", &format!("{}-job", scope.name()))
}

/// A cluster has no policy by which to admit a job, so the job needs a role.
pub fn imply_role(scope: &mut Scope) {
    let needs_it =
        |it: &Node| scope.singular_of(it.text("type")) == Some(CLUSTER) && !it.has("role");
    if !scope.spec.has("role") && scope.spec.list("targets").iter().any(needs_it) {
        let trust = scope.node(&role::trusting(EVENTBRIDGE));
        scope.imply("role", own_role(scope).name(), [("can_assume", trust)]);
    }
}

/// The service whose task a target runs. `cluster` is None if it is another deploy's.
pub fn find(scope: &mut Scope, target: &Node, cluster: Option<&Address>) -> Option<Runnable> {
    if cluster.is_none() {
        scope.error(target.get("deploy_id"), "a job runs only the tasks of its own basket");
    }
    container_cluster::runnable(scope, cluster?, target.get("service"), target.get("name"))
}

/// Lets the job's own role run the task. Returns that role's ARN, and the part with its policies.
pub fn permit(scope: &mut Scope, task: &Runnable, cluster_arn: &Expr) -> (Expr, Option<Address>) {
    let own = own_role(scope);
    let lasting = scope.lasting_address(&task.service.resource());
    let policy = format!("{}-{}", lasting.name(), task.name);
    let running = json!({
        "Effect": "Allow",
        "Action": "ecs:RunTask",
        "Resource": task.every_revision,
        "Condition": {"ArnEquals": {"ecs:cluster": cluster_arn}},
    });
    role::grant(scope, &own, &format!("run-{policy}"), running);
    if !task.roles.is_empty() {
        let passing = json!({
            "Effect": "Allow",
            "Action": "iam:PassRole",
            "Resource": task.roles,
            "Condition": {"StringEquals": {"iam:PassedToService": "ecs-tasks.amazonaws.com"}},
        });
        role::grant(scope, &own, &format!("pass-{policy}"), passing);
    }
    (arn_of(&own), Some(role::grants_of(&own)))
}
