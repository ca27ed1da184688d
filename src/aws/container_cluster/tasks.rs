//! A cluster's tasks, and the rows that show them.

use aws_sdk_ecs::types::{DesiredStatus, HealthStatus, Task};
use mudeck_model::text::count;
use mudeck_provider::remote::{Member, Members};

use crate::support::arn::last_word;
use crate::support::ec2::text;
use crate::support::prelude::*;

/// Enough of a task's 32 characters to tell it from the others of its service.
const SHORT_ID: usize = 8;

async fn listed(
    aws: &Aws,
    cluster: &str,
    service: Option<&str>,
    status: DesiredStatus,
) -> Result<Vec<Task>> {
    let request = aws.ecs().list_tasks().cluster(cluster).desired_status(status);
    let request = request.set_service_name(service.map(str::to_owned));
    let arns = aws.pages(request, |page| page.task_arns()).await.found()?.unwrap_or_default();
    let mut tasks = Vec::new();
    for arns in arns.chunks(100) {
        let request = aws.ecs().describe_tasks().cluster(cluster).set_tasks(Some(arns.to_vec()));
        tasks.extend(aws.read(request).await.found()?.and_then(|it| it.tasks).unwrap_or_default());
    }
    tasks.sort_by_key(|task| task.created_at);
    Ok(tasks)
}

/// Those of one service or of all that run or are starting, the oldest first.
pub async fn running(aws: &Aws, cluster: &str, service: Option<&str>) -> Result<Vec<Task>> {
    listed(aws, cluster, service, DesiredStatus::Running).await
}

/// ECS keeps them for about an hour.
pub async fn stopped(aws: &Aws, cluster: &str, service: &str) -> Result<Vec<Task>> {
    listed(aws, cluster, Some(service), DesiredStatus::Stopped).await
}

/// The family and the revision in the ARN of a task definition.
pub fn family_and_revision(definition: &str) -> (&str, &str) {
    let name = definition.rsplit('/').next().unwrap_or(definition);
    name.split_once(':').unwrap_or((name, ""))
}

pub fn family(task: &Task) -> &str {
    family_and_revision(task.task_definition_arn().unwrap_or_default()).0
}

pub fn id(task: &Task) -> &str {
    last_word(task.task_arn().unwrap_or_default())
}

pub fn short_id(task: &Task) -> &str {
    id(task).get(..SHORT_ID).unwrap_or(id(task))
}

/// A service's name, or a member's id, as the service and what its tasks' ids begin with.
pub fn split_selector(selector: &str) -> (&str, &str) {
    selector.split_once('.').unwrap_or((selector, ""))
}

/// `service` is what the basket calls the task's service.
pub fn member(service: &str, task: &Task) -> Member {
    let is_unhealthy = task.health_status() == Some(&HealthStatus::Unhealthy);
    let state = if is_unhealthy { "unhealthy" } else { task.last_status().unwrap_or_default() };
    let (_, revision) = family_and_revision(task.task_definition_arn().unwrap_or_default());
    let mut details = task.attachments().iter().flat_map(|it| it.details());
    let address = details.find(|it| it.name() == Some("privateIPv4Address"));
    Member {
        id: format!("{service}.{}", short_id(task)),
        note: format!("{} (revision {revision})", state.to_lowercase()),
        is_unhealthy,
        private_ip: text(address.and_then(|it| it.value())),
        public_ip: String::new(),
        zone: text(task.availability_zone()),
    }
}

/// What the cluster's row says.
pub fn tally(members: &Members) -> String {
    count(members.0.len(), "task")
}
