//! The stack's life. Its resources are reported as rows under it.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudformation::operation::create_change_set::builders::CreateChangeSetFluentBuilder;
use aws_sdk_cloudformation::types::{self, Capability, Parameter, Tag, TemplateStage};
use parking_lot::Mutex;
use serde_json::Value as Json;

use super::change_set::ChangeSet;
use super::reads::{describe, first_cause, outputs_of, present};
use mudeck_engine::concealed;
use mudeck_model::{Change, RowState};
use crate::support::ec2::{made, text};
use crate::support::prelude::*;

const MASK: &str = "****";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stack {
    template: String,
    url: String,
    parameters: Json,
    /// What to do on failure, and the minutes allowed. Only a create uses them.
    creation: (String, i32),
}

/// The stacks that this run has brought up to date.
type Updated = Mutex<BTreeSet<String>>;

/// Creating a stack and making a change set take a template alike.
macro_rules! templated {
    ($request:expr, $want:expr) => {{
        let want: &Stack = $want;
        let parameters = want.parameters.as_object().into_iter().flatten().map(|(key, value)| {
            Parameter::builder().parameter_key(key).parameter_value(text(value.as_str())).build()
        });
        $request
            .set_template_body(given(&want.template))
            .set_template_url(given(&want.url))
            .set_parameters(Some(parameters.collect()))
            .set_capabilities(capabilities())
    }};
}

fn capabilities() -> Option<Vec<Capability>> {
    Some(vec![Capability::CapabilityNamedIam, Capability::CapabilityAutoExpand])
}

fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

fn status(stack: &types::Stack) -> &str {
    stack.stack_status().map_or("", AsRef::as_ref)
}

fn in_words(status: &str) -> String {
    status.to_lowercase().replace('_', " ")
}

async fn report_resources(aws: &Aws, stack: &str) -> Result<()> {
    if aws.cx.session.journal.is_none() {
        return Ok(());
    }
    let mut listed = BTreeSet::new();
    for resource in present(aws.pages(aws.stacks().list_stack_resources().stack_name(stack), |page| page.stack_resource_summaries()).await)?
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
async fn await_end(aws: &Aws, id: &str, success: &str) -> Result<()> {
    while let Some(stack) = describe(aws, id).await? {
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

async fn failure(aws: &Aws, id: &str, status: &str) -> Result<String> {
    Ok(format!(
        "{} (the stack is {status})",
        first_cause(aws, id).await?.unwrap_or_else(|| "CloudFormation gives no cause".to_owned())
    ))
}

/// Executes the change set, if `is_approved` takes each of its changes.
async fn apply(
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
                "CloudFormation would {} {}, which was not in the approved plan; run `mudeck groom` to plan again",
                text(change.to.as_str()),
                change.field
            );
            set.discard(aws).await.and(Err(Fault::Failed(complaint)))
        }
        Some(None) => {
            let before = describe(aws, id).await?.and_then(|stack| stack.last_updated_time);
            set.execute(aws).await?;
            // The stack can show its old state for a moment.
            for _ in 0..5 {
                if describe(aws, id).await?.is_none_or(|stack| {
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

impl Stack {
    /// CloudFormation shows neither a template's URL nor a `NoEcho` value, so for those the journal speaks.
    async fn read(aws: &Aws, stack: &types::Stack, target: &Target<Self>) -> Result<Self> {
        let (want, id) = (&target.spec, text(stack.stack_id()));
        let (is_updated, shown) = (
            aws.cx.session.shared::<Updated>("stacks").lock().contains(&id),
            concealed(Self::INFO, &serde_json::to_value(want)?),
        );
        let is_current = |field| is_updated || target.last_want[field] == shown[field];
        let listed: BTreeMap<_, _> = stack
            .parameters()
            .iter()
            .map(|each| (text(each.parameter_key()), text(each.parameter_value())))
            .collect();
        let agrees = |(key, value): (&String, &Json)| {
            listed.get(key).is_some_and(|have| value == have || have == MASK)
        };
        let parameters = if is_current("parameters")
            && want.parameters.as_object().into_iter().flatten().all(agrees)
        {
            want.parameters.clone()
        } else {
            serde_json::json!([listed])
        };
        let mut template = String::new();
        if !want.template.is_empty() {
            let request =
                aws.stacks().get_template().stack_name(id).template_stage(TemplateStage::Original);
            template = present(aws.read(request).await)?
                .and_then(|reply| reply.template_body)
                .unwrap_or_default();
            // It gives back `?` for what is not ASCII, and keeps its old text if a change set was empty.
            if is_updated
                || is_current("template")
                    && template.trim()
                        == want.template.trim().replace(|letter: char| !letter.is_ascii(), "?")
            {
                template.clone_from(&want.template);
            }
        }
        let url = if is_current("url") {
            want.url.clone()
        } else {
            text(target.last_want["url"].as_str())
        };
        Ok(Self { template, url, parameters, creation: want.creation.clone() })
    }
}

#[async_trait]
impl Kind for Stack {
    const INFO: &KindInfo = &KindInfo {
        secret: &["template", "parameters"],
        data: Some("the data in its resources"),
        timeout: minutes(660),
        permissions: "cloudformation:DescribeStacks cloudformation:DescribeStackEvents cloudformation:ListStackResources cloudformation:GetTemplate
            cloudformation:CreateStack cloudformation:DeleteStack cloudformation:CreateChangeSet cloudformation:DescribeChangeSet
            cloudformation:ExecuteChangeSet cloudformation:DeleteChangeSet cloudformation:TagResource cloudformation:UntagResource",
        ..KindInfo::new("aws.stack", "stack", Ownership::Named)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut found = describe(aws, &target.name).await?;
        if let Some(id) = target
            .id
            .as_ref()
            .filter(|_| found.is_none() && !target.existence_only && aws.cx.just_created())
        {
            // `on_failure: DELETE` leaves it to be found by its id alone.
            found = describe(aws, id).await?;
        }
        let Some(stack) = found else { return Ok(Vec::new()) };
        let id = text(stack.stack_id());
        if target.is_claimed {
            report_resources(aws, &id).await?;
        }
        let phase = match status(&stack) {
            "DELETE_IN_PROGRESS" => Phase::Deleting("CloudFormation is deleting it".into()),
            busy if busy.ends_with("IN_PROGRESS") => {
                Phase::Pending(format!("CloudFormation: {}", in_words(busy)))
            }
            failed @ ("CREATE_FAILED" | "ROLLBACK_COMPLETE" | "ROLLBACK_FAILED"
            | "DELETE_COMPLETE")
                if !target.existence_only =>
            {
                Phase::Broken(failure(aws, &id, failed).await?)
            }
            stuck @ ("DELETE_FAILED" | "UPDATE_FAILED" | "UPDATE_ROLLBACK_FAILED")
                if !target.existence_only =>
            {
                return Err(Fault::Failed(format!(
                    "{}; mend it in CloudFormation's console",
                    failure(aws, &id, stuck).await?
                )));
            }
            _ => Phase::Ready,
        };
        let spec = if phase == Phase::Ready && !target.existence_only {
            Self::read(aws, &stack, target).await?
        } else {
            target.spec.clone()
        };
        let mut seen = Observed::new(&id, spec)
            .tagged(stack.tags().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect())
            .in_phase(phase);
        seen.outputs = outputs_of(&stack).into_iter().chain(seen.outputs).collect();
        Ok(vec![seen.output("name", &*target.name).output("arn", &*id)])
    }

    async fn preview(
        aws: &Aws,
        target: &Target<Self>,
        seen: &Observed<Self>,
    ) -> Result<Vec<Change>> {
        let set = ChangeSet::make(
            aws,
            &seen.id,
            templated!(aws.stacks().create_change_set(), &target.spec),
        )
        .await?;
        set.discard(aws).await.map(|()| set.changes.unwrap_or_default())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let (on_failure, minutes) = &target.spec.creation;
        let request = templated!(aws.stacks().create_stack(), &target.spec)
            .stack_name(&target.name)
            .client_request_token(format!("m{}", target.token));
        made(
            aws.create(request
                    .on_failure(on_failure.as_str().into())
                    .timeout_in_minutes(*minutes)
                    .set_tags(tag_list(&target.tags))).await?
            .stack_id,
        )
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let is_approved = |change: &Change| {
            !change.replaces && !change.removes || aws.cx.approved.contains(change)
        };
        apply(
            aws,
            &seen.id,
            templated!(aws.stacks().create_change_set(), &target.spec),
            is_approved,
        )
        .await?;
        aws.cx.session.shared::<Updated>("stacks").lock().insert(seen.id.clone());
        Ok(())
    }

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let all: Tags = seen
            .tags
            .clone()
            .into_iter()
            .filter(|(key, _)| !unset.contains(key))
            .chain(set.clone())
            .collect();
        let listed =
            describe(aws, &seen.id).await?.and_then(|stack| stack.parameters).unwrap_or_default();
        let parameters = listed.into_iter().map(|each| {
            Parameter::builder()
                .set_parameter_key(each.parameter_key)
                .use_previous_value(true)
                .build()
        });
        let request = aws
            .stacks()
            .create_change_set()
            .use_previous_template(true)
            .set_parameters(Some(parameters.collect()));
        apply(
            aws,
            &seen.id,
            request.set_capabilities(capabilities()).set_tags(tag_list(&all)),
            |change| !change.replaces && !change.removes,
        )
        .await
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.stacks().delete_stack().stack_name(&seen.id)).await?;
        while describe(aws, &seen.id)
            .await?
            .is_some_and(|stack| !status(&stack).starts_with("DELETE"))
        {
            aws.cx.wait("waiting for CloudFormation to begin").await?;
        }
        await_end(aws, &seen.id, "DELETE_COMPLETE").await?;
        aws.cx.end_children(|_| true);
        Ok(())
    }
}
