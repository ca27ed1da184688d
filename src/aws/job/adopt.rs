//! Finds the rules that have a schedule, and writes them as `jobs`.

use mudeck_model::text::fingerprint;

use super::rule::Rule;
use super::target::{self, JobTarget};
use super::task::CLUSTER;
use crate::container_cluster::service_running;
use crate::support::describing::*;

pub struct Jobs;

#[async_trait]
impl Adopter for Jobs {
    fn permissions(&self) -> &'static str {
        "events:ListRules"
    }

    fn sweep_permissions(&self) -> &'static str {
        "events:ListRules events:DescribeRule events:ListTagsForResource"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["role", "container_cluster"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let mut rules = aws.pages(aws.events().list_rules(), |page| page.rules()).await?;
        rules.retain(|rule| rule.schedule_expression.is_some() && rule.managed_by.is_none());
        let candidate = |rule: &aws_sdk_eventbridge::types::Rule| {
            Candidate::resource(Rule::INFO, rule.name())
                .noting(&[(rule.event_pattern.is_some(), "its event pattern, which is kept")])
        };
        Ok(rules.iter().map(candidate).collect())
    }

    async fn inside(&self, cx: &Context, job: &mut Object, _: Purpose) -> Result<Vec<Candidate>> {
        if !job.is(Rule::INFO) {
            return Ok(Vec::new());
        }
        let targets = target::listed(&Aws::connect(cx).await?, job.id()).await?;
        let entry = |found: aws_sdk_eventbridge::types::Target| {
            Candidate::entry(JobTarget {
                rule: job.name.clone(),
                id: found.id,
                ..JobTarget::default()
            })
        };
        Ok(targets.into_iter().map(entry).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, job: &Object) -> Json {
        let (mut targets, mut labels) = (Vec::new(), Vec::new());
        for entry in writer.inventory.inside(job, JobTarget::INFO.name) {
            let Some((label, keys)) = target_keys(writer, entry) else {
                writer.lacks(format!("its target {}, which stays as it is", entry.id()));
                continue;
            };
            labels.push(label.clone());
            let label = match labels.iter().filter(|each| **each == label).count() {
                1 => format!("target/{label}"),
                repeat => format!("target/{label}/{repeat}"),
            };
            writer.choose(&format!("id of {label}"), entry["id"].clone());
            writer.claim(&label, entry);
            targets.push(keys);
        }
        json!({
            "schedule": job["schedule"],
            "disabled": job["disabled"],
            "description": job["description"],
            "targets": targets,
        })
    }
}

/// Its label and its keys. None for a task that is no service's of this basket.
fn target_keys(writer: &Writer, entry: &Object) -> Option<(String, Json)> {
    let have: JobTarget = entry.settings()?;
    let sibling = writer.sibling(&have.arn, entry).map(|(it, name)| (it.of_type.singular, name));
    let (label, mut keys) = match sibling {
        _ if let Some(task) = &have.task => {
            let (cluster, name) = writer.sibling(&have.arn, entry)?;
            let service = service_running(writer.inventory, cluster, &task.definition)?;
            let label = format!("{CLUSTER}/{name}/{service}");
            (label, json!({"type": CLUSTER, "name": name, "service": service}))
        }
        Some((singular @ ("function" | "msg_queue" | "notifier"), name)) => {
            (format!("{singular}/{name}"), json!({"type": singular, "name": name}))
        }
        _ => (format!("arn/{}", fingerprint(&have.arn)), json!({"id": have.arn})),
    };
    keys["role"] = role_reference(writer, &have.role, entry);
    keys["input"] = entry["input"].clone();
    keys["input_path"] = entry["input_path"].clone();
    if !have.input_template.is_empty() {
        keys["input_transformer"] =
            json!({"input_template": have.input_template, "input_paths_map": have.input_paths});
    }
    if !have.message_group.is_empty() {
        keys["sqs_parameters"] = json!({"message_group_id": have.message_group});
    }
    if !have.partition_key.is_empty() {
        keys["kinesis_parameters"] = json!({"partition_key_path": have.partition_key});
    }
    let instances =
        have.instances.iter().map(|(key, values)| json!({"key": key, "values": values}));
    if !have.instances.is_empty() {
        keys["run_command_parameters"] =
            json!({"run_command_targets": instances.collect::<Json>()});
    }
    keys["batch_parameters"] = json!(have.batch.map(|batch| json!({
        "job_definition": batch.job_definition,
        "job_name": batch.job_name,
        "array_properties": {"size": batch.size},
        "retry_strategy": {"attempts": batch.attempts},
    })));
    Some((label, keys))
}
