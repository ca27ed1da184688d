//! A shell in a task, by ECS Exec. The AWS CLI and its Session Manager plugin carry the session.

use aws_sdk_ecs::types::Task;
use mudeck_model::Record;
use mudeck_model::text::alternatives;
use mudeck_provider::remote::{ShellRequest, Shells, find_program};

use super::cluster::SERVICES;
use super::tasks;
use crate::support::prelude::*;

pub struct Exec;

/// The newest task that the selector names and that has ECS Exec, with its service's name.
async fn choose(aws: &Aws, cluster: &Record, selector: &str) -> Result<(String, Task)> {
    let (service, id) = tasks::split_selector(selector);
    let services = cluster.outputs.get(SERVICES).unwrap_or_default();
    let running = tasks::running(aws, &cluster.name, None).await?.into_iter();
    let mut named: Vec<_> = running.map(|it| (services.label_of(tasks::family(&it)), it)).collect();
    named.retain(|(label, task)| {
        let is_named = (service.is_empty() || label == service) && tasks::id(task).starts_with(id);
        is_named && task.last_status() == Some("RUNNING")
    });
    let complaint = match named.last() {
        Some((label, _)) => format!(
            "ECS Exec is off for the service `{label}` of {}; give it `exec: true` under \
             `services`, and groom",
            cluster.resource
        ),
        None if selector.is_empty() => format!("{} has no task that is running", cluster.resource),
        None => format!("{} has no task of `{selector}` that is running", cluster.resource),
    };
    named.into_iter().rfind(|(_, it)| it.enable_execute_command).ok_or(Fault::Failed(complaint))
}

/// The one that is asked for, or else the one that is named as its service is, or else the first.
fn container<'a>(task: &'a Task, service: &str, asked: &str) -> Result<&'a str> {
    let names: Vec<_> = task.containers().iter().filter_map(|it| it.name()).collect();
    let chosen = match asked {
        "" => names.iter().min_by_key(|name| (**name != service, **name)),
        _ => names.iter().find(|name| **name == asked),
    };
    let unknown = || format!("that task has no container `{asked}`; use {}", alternatives(&names));
    chosen.copied().ok_or_else(|| Fault::Failed(unknown()))
}

#[async_trait]
impl Shells for Exec {
    async fn command(&self, cx: &Context, request: ShellRequest<'_>) -> Result<Vec<String>> {
        let (aws, cluster) = (Aws::connect(cx).await?, request.record);
        let (service, task) = choose(&aws, cluster, request.member).await?;
        let container = container(&task, &service, request.inner)?;
        find_program("aws")?;
        find_program("session-manager-plugin")?;
        let mut words =
            ["aws", "ecs", "execute-command", "--interactive"].map(String::from).to_vec();
        let profile = cx.site.profile.as_deref().or(cx.session.access.profile.as_deref());
        let endpoint = aws.custom_endpoint();
        let flags = [
            ("region", Some(aws.region())),
            ("profile", profile),
            ("endpoint-url", endpoint.as_deref()),
            ("cluster", Some(&cluster.name)),
            ("task", Some(tasks::id(&task))),
            ("container", Some(container)),
            ("command", Some(request.command.unwrap_or("/bin/sh"))),
        ];
        words.extend(
            flags.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", (*value)?))),
        );
        Ok(words)
    }
}
