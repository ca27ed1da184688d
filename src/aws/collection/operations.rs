//! Follows what CloudFormation does to a stack, and shows its resources as rows under it.

use std::collections::BTreeSet;

use aws_sdk_cloudformation::operation::create_change_set::builders::CreateChangeSetFluentBuilder;
use aws_sdk_cloudformation::types;
use mudeck_model::{Change, RowState};

use super::change_set::ChangeSet;
use super::reads::cancellation;
use super::reads::{find, first_cause, if_found};
use crate::support::ec2::text;
use crate::support::prelude::*;

pub fn status(stack: &types::Stack) -> &str {
    stack.stack_status().map_or("", AsRef::as_ref)
}

pub fn in_words(status: &str) -> String {
    status.to_lowercase().replace('_', " ")
}

/// Shows each of the stack's resources as a row under it.
pub async fn report_resources(aws: &Aws, stack: &str) -> Result<()> {
    if aws.cx.session.journal.is_none() {
        return Ok(());
    }
    let mut listed = BTreeSet::new();
    for resource in if_found(
        aws.pages(aws.stacks().list_stack_resources().stack_name(stack), |page| {
            page.stack_resource_summaries()
        })
        .await,
    )?
    .into_iter()
    .flatten()
    {
        let status = resource.resource_status().map_or("", AsRef::as_ref);
        let (state, message) = match status {
            _ if status.ends_with("IN_PROGRESS") => (RowState::Working, in_words(status)),
            _ if status.ends_with("FAILED") => {
                (RowState::Failed, text(resource.resource_status_reason()))
            }
            "DELETE_COMPLETE" => (RowState::Deleted, String::new()),
            "DELETE_SKIPPED" => (RowState::Kept, String::new()),
            _ => (RowState::Ready, String::new()),
        };
        let name = text(resource.logical_resource_id());
        aws.cx.report_child(&name, &text(resource.resource_type()), state, message);
        listed.insert(name);
    }
    aws.cx.end_children(|name| !listed.contains(name));
    Ok(())
}

/// Waits for the operation that is under way, and fails unless it ends as `success`.
pub async fn await_end(aws: &Aws, id: &str, success: &str) -> Result<()> {
    while let Some(stack) = find(aws, id).await? {
        report_resources(aws, id).await?;
        match status(&stack) {
            busy if busy.ends_with("IN_PROGRESS") => {
                aws.cx.wait(format!("CloudFormation: {}", in_words(busy))).await?
            }
            ended if ended == success => break,
            ended => return Err(Fault::Failed(failure(aws, id, ended).await?)),
        }
    }
    Ok(())
}

/// Waits for the deletion that was asked for with this token.
pub async fn await_deletion(aws: &Aws, id: &str, token: &str) -> Result<()> {
    while let Some(stack) = find(aws, id).await? {
        report_resources(aws, id).await?;
        match status(&stack) {
            "DELETE_COMPLETE" => break,
            "DELETE_IN_PROGRESS" => aws.cx.wait("CloudFormation is deleting it").await?,
            "DELETE_FAILED" => return Err(Fault::Failed(failure(aws, id, "DELETE_FAILED").await?)),
            _ => match cancellation(aws, id, token).await? {
                // A stack that imports from it may be on its way out too.
                Some(reason) => return Err(Fault::Blocked { by: reason, timeout: minutes(15) }),
                None => aws.cx.wait("waiting for CloudFormation to begin").await?,
            },
        }
    }
    Ok(())
}

/// Says why the last operation failed.
pub async fn failure(aws: &Aws, id: &str, status: &str) -> Result<String> {
    Ok(format!(
        "{} (the stack is {status})",
        first_cause(aws, id).await?.unwrap_or_else(|| "CloudFormation gives no cause".to_owned())
    ))
}

/// Executes the change set, if `is_approved` takes each of its changes.
pub async fn apply(
    aws: &Aws,
    id: &str,
    request: CreateChangeSetFluentBuilder,
    is_approved: impl Fn(&Change) -> bool,
) -> Result<()> {
    let set = ChangeSet::make(aws, id, request).await?;
    match set.changes.as_ref().map(|changes| changes.iter().find(|change| !is_approved(change))) {
        None => set.discard(aws).await,
        Some(Some(change)) => {
            let complaint = format!(
                "CloudFormation would {} {}, which was not in the approved plan; run `mudeck \
                 groom` to plan again",
                text(change.to.as_str()),
                change.field
            );
            set.discard(aws).await.and(Err(Fault::Failed(complaint)))
        }
        Some(None) => {
            let before = find(aws, id).await?.and_then(|stack| stack.last_updated_time);
            set.execute(aws).await?;
            // The stack can show its old state for a moment.
            for _ in 0..5 {
                if find(aws, id).await?.is_none_or(|stack| {
                    stack.last_updated_time != before || status(&stack).ends_with("IN_PROGRESS")
                }) {
                    break;
                }
                aws.cx.wait("waiting for CloudFormation to begin").await?;
            }
            await_end(aws, id, "UPDATE_COMPLETE").await
        }
    }
}
