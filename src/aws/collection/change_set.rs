//! Change sets, which change nothing until they are executed, so that a plan may read one.

use aws_sdk_cloudformation::operation::create_change_set::builders::CreateChangeSetFluentBuilder;
use aws_sdk_cloudformation::operation::describe_change_set::builders as describing;
use aws_sdk_cloudformation::types::{ChangeSetStatus, ChangeSetType, ResourceChange};
use mudeck_model::Change;

use crate::support::ec2::text;
use crate::support::prelude::*;

pub struct ChangeSet {
    stack: String,
    name: String,
    /// None if CloudFormation found nothing to change.
    pub changes: Option<Vec<Change>>,
}

fn change(listed: &ResourceChange) -> Change {
    let action = match (
        text(listed.action().map(AsRef::as_ref)).to_lowercase(),
        listed.replacement().map(AsRef::as_ref),
    ) {
        (_, Some("True")) => "replace".to_owned(),
        (_, Some("Conditional")) => "modify, or perhaps replace".to_owned(),
        (action, _) => action,
    };
    let field =
        format!("{} ({})", text(listed.logical_resource_id()), text(listed.resource_type()));
    Change {
        field,
        replaces: action.contains("replace"),
        removes: action == "remove",
        to: action.into(),
        ..Change::default()
    }
}

/// A change set's changes, with those inside its nested stacks. `path` leads to its own stack.
async fn changes_in(
    aws: &Aws,
    request: describing::DescribeChangeSetFluentBuilder,
    path: &str,
) -> Result<Vec<Change>> {
    let (listed, mut changes) = (aws.pages(request, |page| page.changes()).await?, Vec::new());
    for each in listed.iter().filter_map(|each| each.resource_change()) {
        let own = change(each);
        changes.push(Change { field: format!("{path}{}", own.field), ..own });
        if let Some(nested) = each.change_set_id() {
            let request = aws.stacks().describe_change_set().change_set_name(nested);
            let path = format!("{path}{}/", text(each.logical_resource_id()));
            changes.extend(Box::pin(changes_in(aws, request, &path)).await?);
        }
    }
    Ok(changes)
}

impl ChangeSet {
    /// Makes one, and waits for CloudFormation to work out its changes.
    pub async fn make(
        aws: &Aws,
        stack: &str,
        request: CreateChangeSetFluentBuilder,
    ) -> Result<Self> {
        let name = format!("mudeck-{}", aws.cx.system().uuid().simple());
        let request = request
            .stack_name(stack)
            .change_set_type(ChangeSetType::Update)
            .include_nested_stacks(true);
        aws.read(request.change_set_name(&name).client_token(&name))
            .await
            .unless("AlreadyExistsException")?;
        let mut set = Self { stack: stack.to_owned(), name: name.clone(), changes: None };
        let request = aws.stacks().describe_change_set().stack_name(stack).change_set_name(name);
        loop {
            let reply = aws.read(request.clone()).await?;
            let reason = text(reply.status_reason());
            match reply.status() {
                Some(ChangeSetStatus::CreateComplete) => break,
                Some(ChangeSetStatus::Failed)
                    if reason.contains("didn't contain changes")
                        || reason.contains("No updates") =>
                {
                    return Ok(set);
                }
                Some(ChangeSetStatus::Failed) => {
                    return set.discard(aws).await.and(Err(Fault::Failed(format!(
                        "CloudFormation refuses the change: {reason}"
                    ))));
                }
                _ => aws.cx.wait("CloudFormation is working out the change").await?,
            }
        }
        set.changes = Some(changes_in(aws, request, "").await?);
        Ok(set)
    }

    pub async fn discard(&self, aws: &Aws) -> Result<()> {
        aws.read(
            aws.stacks().delete_change_set().stack_name(&self.stack).change_set_name(&self.name),
        )
        .await
        .found()
        .map(drop)
    }

    pub async fn execute(&self, aws: &Aws) -> Result<()> {
        let request = aws
            .stacks()
            .execute_change_set()
            .stack_name(&self.stack)
            .change_set_name(&self.name)
            .client_request_token(&self.name);
        aws.change(request).await.unless("TokenAlreadyExistsException").map(drop)
    }
}
