//! The keys of a job.

use super::schedule;
use crate::support::declaring::*;
use crate::{alarm, role};

pub fn keys() -> Vec<Key> {
    vec![
        schedule::schedule_key(),
        targets_key(),
        key("disabled", Shape::Bool, "Keep it, but do not run it.").default("false"),
        key("description", text(), "At most 512 characters."),
        role::reference_key(
            "role",
            "The role that it calls its targets with. Without it, a function, a queue or a topic \
             is made to admit the job, and `NAME-job` is made to run a task.",
        ),
        alarm::inline_key(),
    ]
}

pub fn targets_key() -> Key {
    let transformer = map([
        key("input_template", text(), "What is sent, with `<name>` for each path.").required(),
        key("input_paths_map", Shape::Free, "A JSON path into the event, for each name."),
    ]);
    let sqs = map([key("message_group_id", text(), "Without it, the job's name.")]);
    let kinesis =
        map([key("partition_key_path", text(), "A JSON path into the event.").required()]);
    let batch = map([
        key("job_definition", text(), "Its name or ARN.").required(),
        key("job_name", text(), "The name of each run.").required(),
        key(
            "array_properties",
            map([key("size", Shape::Int(2, 10_000), "How many copies run.")]),
            "For an array job.",
        ),
        key(
            "retry_strategy",
            map([key("attempts", Shape::Int(1, 10), "How often it is tried.")]),
            "For a job that may fail.",
        ),
    ]);
    let instances = list(map([
        key("key", text(), "`InstanceIds`, or `tag:` and a tag's key.").required(),
        key("values", list(text()), "The ids, or the tag's values.").required(),
    ]));
    let command = map([key("run_command_targets", instances, "Where it runs.").required()]);
    let mut keys = vec![
        key("type", text(), "`function`, `msg_queue`, `notifier` or `container_cluster`."),
        key("name", text(), "A resource of that type, of this basket or another deploy."),
        key("service", text(), "Of a cluster: whose task to run. Without it, the only one's."),
        key("id", text(), "Or the ARN of anything that EventBridge can call."),
        key("input", Shape::Document, "The JSON to send in place of the event."),
        key("input_path", text(), "Or the JSON path of the part of the event to send."),
        key("input_transformer", transformer, "Or a template to fill from the event."),
        key("sqs_parameters", sqs, "For a FIFO queue."),
        key("kinesis_parameters", kinesis, "For a Kinesis stream."),
        key("batch_parameters", batch, "For a queue of AWS Batch."),
        key("run_command_parameters", command, "For a document of Systems Manager."),
        role::reference_key("role", "The role for this target, in place of the job's."),
        key("http_parameters", Shape::Free, "").no_effect("Mu does not send it either"),
    ];
    keys.extend(deploy_keys());
    key("targets", list(map(keys)), "What it calls: at most five.")
}
