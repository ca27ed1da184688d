//! What can be read of any stack, ours or not.

use std::collections::BTreeMap;

use aws_sdk_cloudformation::types::{Stack, StackEvent};
use mudeck_model::Record;
use mudeck_provider::logs::{LogEvent, LogPage, LogQuery, LogStyle, Logs};

use crate::support::ec2::text;
use crate::support::prelude::*;

/// CloudFormation has one code for a missing stack and for a bad request.
pub(super) fn if_found<T>(reply: Result<T>) -> Result<Option<T>> {
    match reply {
        Err(fault)
            if fault.code() == "ValidationError"
                && fault.to_string().contains("does not exist") =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub(super) async fn find(aws: &Aws, stack: &str) -> Result<Option<Stack>> {
    Ok(if_found(aws.read(aws.stacks().describe_stacks().stack_name(stack)).await)?
        .and_then(|reply| reply.stacks?.pop()))
}

pub(super) fn outputs_of(stack: &Stack) -> BTreeMap<String, String> {
    stack
        .outputs()
        .iter()
        .map(|output| (text(output.output_key()), text(output.output_value())))
        .collect()
}

/// CloudFormation answers a name that no stack can have with a complaint about its pattern.
fn could_exist(stack: &str) -> bool {
    let is_name = stack.starts_with(|it: char| it.is_ascii_alphabetic())
        && stack.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
        && stack.len() <= 128;
    is_name || stack.starts_with("arn:")
}

/// A stack's outputs. None if there is no such stack.
pub async fn outputs(cx: &Context, stack: &str) -> Result<Option<BTreeMap<String, String>>> {
    if !could_exist(stack) {
        return Ok(None);
    }
    Ok(find(&Aws::connect(cx).await?, stack).await?.as_ref().map(outputs_of))
}

/// The metadata of one of a stack's resources, as JSON text.
pub async fn metadata(cx: &Context, stack: &str, resource: &str) -> Result<Option<String>> {
    if !could_exist(stack) || !resource.chars().all(|it| it.is_ascii_alphanumeric()) {
        return Ok(None);
    }
    let aws = Aws::connect(cx).await?;
    let reply = if_found(
        aws.read(
            aws.stacks().describe_stack_resource().stack_name(stack).logical_resource_id(resource),
        )
        .await,
    )?;
    Ok(reply.and_then(|reply| reply.stack_resource_detail?.metadata))
}

fn status_of(event: &StackEvent) -> &str {
    event.resource_status().map_or("", AsRef::as_ref)
}

/// Newest first, and no further back than the first page with an event that `is_enough`.
async fn history(
    aws: &Aws,
    stack: &str,
    is_enough: impl Fn(&StackEvent) -> bool,
) -> Result<Vec<StackEvent>> {
    let (mut events, mut token) = (Vec::new(), None);
    loop {
        let page = aws
            .read(aws.stacks().describe_stack_events().stack_name(stack).set_next_token(token))
            .await?;
        token = page.next_token.clone().filter(|_| !page.stack_events().iter().any(&is_enough));
        events.extend(page.stack_events.into_iter().flatten());
        if token.is_none() {
            return Ok(events);
        }
    }
}

/// The first failure of the stack's last operation that is not just the echo of another.
pub(super) async fn first_cause(aws: &Aws, stack: &str) -> Result<Option<String>> {
    let is_start = |event: &StackEvent| {
        event.physical_resource_id() == Some(stack)
            && event.resource_status_reason() == Some("User Initiated")
    };
    let events = history(aws, stack, is_start).await?;
    let is_real = |event: &&StackEvent| {
        let (status, reason) =
            (status_of(event), event.resource_status_reason().unwrap_or("cancelled"));
        (status.ends_with("FAILED") || status.ends_with("ROLLBACK_IN_PROGRESS"))
            && !reason.contains("cancelled")
    };
    let first = events.iter().take_while(|event| !is_start(event)).filter(is_real).last();
    Ok(first.map(|event| {
        format!(
            "{} failed: {}",
            text(event.logical_resource_id()),
            text(event.resource_status_reason())
        )
    }))
}

/// Why CloudFormation accepted the deletion with this token, and then put the stack back as it was.
pub(super) async fn cancellation(aws: &Aws, stack: &str, token: &str) -> Result<Option<String>> {
    let newest = history(aws, stack, |_| true).await?.into_iter().next();
    let ending = newest.filter(|event| {
        event.client_request_token() == Some(token) && !status_of(event).starts_with("DELETE")
    });
    Ok(ending
        .map(|event| format!("CloudFormation's refusal: {}", text(event.resource_status_reason()))))
}

/// The events since `start`, oldest first.
async fn events(cx: &Context, stack: &str, start: i64) -> Result<Vec<LogEvent>> {
    let time = |event: &StackEvent| {
        event.timestamp().and_then(|at| at.to_millis().ok()).unwrap_or_default()
    };
    let all = history(&Aws::connect(cx).await?, stack, |event| time(event) < start).await?;
    let line = |event: &StackEvent| {
        let stream = text(event.logical_resource_id());
        LogEvent {
            id: text(event.event_id()),
            at: time(event),
            message: format!(
                "{stream} {} {}",
                status_of(event),
                text(event.resource_status_reason())
            ),
            stream,
        }
    };
    Ok(all.iter().rev().map(line).filter(|event| event.at >= start).collect())
}

/// A stack's events, as its log.
pub(super) struct StackEvents;

#[async_trait]
impl Logs for StackEvents {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.id()
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        Ok(LogPage::Events { events: events(cx, query.name, query.start).await?, next: None })
    }
}
