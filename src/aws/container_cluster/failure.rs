//! Why a task stopped, in ECS's words and its own.

use aws_sdk_ecs::types::{Container, Task};
use mudeck_model::text::{fit, inert};

use super::{definition, tasks};
use crate::support::prelude::*;

const LAST_LINES: i32 = 3;
const LONGEST_LINE: usize = 200;

/// Whether it has failed, and has got far enough in stopping to say how. A rollback or a smaller
/// count stops tasks too.
pub fn is_known(task: &Task) -> bool {
    let reason = task.stopped_reason().unwrap_or_default();
    !reason.is_empty() && !reason.starts_with("Scaling activity")
}

/// One that ECS stopped exits with a code as well, so those that ended by themselves come first.
fn culprit(task: &Task) -> Option<&Container> {
    const BY_SIGNAL: [i32; 2] = [137, 143];
    task.containers().iter().min_by_key(|it| match it.exit_code {
        _ if it.reason.is_some() => 0,
        Some(code) if code != 0 && !BY_SIGNAL.contains(&code) => 1,
        _ => 2,
    })
}

/// The reason, with the exit code and the last log lines of the container that is to blame.
pub async fn explain(aws: &Aws, task: &Task) -> Result<String> {
    let mut words = task.stopped_reason().unwrap_or_default().trim_end_matches('.').to_owned();
    let Some(container) = culprit(task) else { return Ok(words) };
    let name = container.name().unwrap_or_default();
    if let Some(code) = container.exit_code {
        words += &format!(" (`{name}` exited with code {code})");
    }
    if let Some(reason) = container.reason().filter(|it| !words.contains(it.trim_end_matches('.')))
    {
        words += &format!(": {reason}");
    }
    let lines = last_lines(aws, task, name).await?;
    if !lines.is_empty() {
        words += &format!("; its log ends: {}", lines.join(" | "));
    }
    Ok(words)
}

/// There are none if it never started, or writes elsewhere than to CloudWatch.
async fn last_lines(aws: &Aws, task: &Task, container: &str) -> Result<Vec<String>> {
    let revision =
        definition::describe(aws, task.task_definition_arn().unwrap_or_default()).await?;
    let log = revision.and_then(|it| it.settings.containers.get(container)?.log_in(aws.region()));
    let Some((group, prefix)) = log else { return Ok(Vec::new()) };
    let request = aws
        .logs()
        .get_log_events()
        .log_group_name(group)
        .log_stream_name(format!("{prefix}/{container}/{}", tasks::id(task)))
        .start_from_head(false)
        .limit(LAST_LINES);
    let reply = aws.read(request).await.found().if_allowed()?.flatten();
    let lines = reply.iter().flat_map(|it| it.events()).filter_map(|event| event.message());
    Ok(lines.map(|line| fit(&inert(line.trim()), LONGEST_LINE).into_owned()).collect())
}
