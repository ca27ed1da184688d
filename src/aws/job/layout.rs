//! Turns a job's `targets` into parts, each with what lets the job call it.

use mudeck_model::text::fingerprint;

use super::admission::{Admission, EVENTBRIDGE};
use super::target::{Batch, JobTarget};
use super::task::{self, Task};
use crate::container_cluster::Runnable;
use crate::support::arn;
use crate::support::callers::{self, Permission};
use crate::support::datastore::number;
use crate::support::declaring::*;
use crate::{function, role};

const MOST_TARGETS: usize = 5;
const MOST_INPUT: usize = 8192;
/// The types that admit a job by their own policy, each with its service in an ARN.
const ADMITTING: [(&str, &str); 3] =
    [("function", "lambda"), ("msg_queue", "sqs"), ("notifier", "sns")];

/// What one of the `targets` names.
struct Callee {
    /// What its parts' addresses end with.
    label: String,
    arn: Expr,
    /// Its service, as an ARN has it.
    service: String,
    sibling: Option<Address>,
    task: Option<Runnable>,
}

pub fn add_targets(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let targets = [spec.list("targets"), &triggered_functions(scope)].concat();
    if targets.is_empty() {
        scope.warn(spec.get("name"), "this job has no `targets`, and so does nothing");
    } else if targets.len() > MOST_TARGETS {
        let message = format!("a job takes {MOST_TARGETS} targets, and this has {}", targets.len());
        scope.error(spec.get("targets").or(spec.get("name")), message);
    }
    for written in &targets {
        if let Some(callee) = callee(scope, written) {
            add_target(scope, written, callee);
        }
    }
}

/// Targets for the functions whose `triggers` name this job, and that it does not list itself.
fn triggered_functions(scope: &mut Scope) -> Vec<Node> {
    let (name, spec) = (scope.name(), scope.spec.clone());
    let names_job = |it: &Node| function::names_own_job(scope, it) && it.text("name") == name;
    let is_listed = |function: &Address| {
        spec.list("targets").iter().any(|it| {
            scope.singular_of(it.text("type")) == Some("function")
                && it.text("name") == function.name()
        })
    };
    let mut functions = scope.siblings("function");
    functions.retain(|(it, keys)| keys.list("triggers").iter().any(names_job) && !is_listed(it));
    let targets = functions.iter().map(|(it, _)| json!({"type": "function", "name": it.name()}));
    let targets = scope.node(&targets.collect());
    scope.conform(&targets, &super::keys::targets_key()).items().to_vec()
}

fn callee(scope: &mut Scope, written: &Node) -> Option<Callee> {
    if let Some(arn) = written.get("id").as_text() {
        scope.forbid(written, &["name", "deploy_id"], "and `id` exclude each other");
        let service = arn::service(arn);
        if service.is_none() && !scope.holds_reference(arn) {
            scope.error(written.get("id"), "a target's `id` is an ARN");
            return None;
        }
        if service == Some("ecs") {
            let message = "to run a task, name a cluster of this basket by its `type` and `name`";
            scope.error(written.get("id"), message);
            return None;
        }
        scope.rely_on(arn);
        let (label, service) = (format!("arn/{}", fingerprint(arn)), service.unwrap_or_default());
        return Some(Callee {
            label,
            arn: arn.into(),
            service: service.into(),
            sibling: None,
            task: None,
        });
    }
    if !written.has("type") || !written.has("name") {
        scope.error(written, "a target needs a `type` and a `name`, or an ARN as its `id`");
        return None;
    }
    let (singular, name) = (scope.type_named(written.get("type"))?, written.get("name"));
    let is_here = !written.has("deploy_id");
    let sibling = if is_here { Some(scope.sibling_in_this_cloud(singular, name)?) } else { None };
    if let Some((address, (_, site))) =
        sibling.as_ref().and_then(|it| Some((it, scope.sibling(it)?)))
    {
        scope.require_same_site(name, address, &site);
    }
    let label = format!("{singular}/{}", name.as_text()?);
    if singular == task::CLUSTER {
        let runnable = task::find(scope, written, sibling.as_ref())?;
        let (label, arn) = (format!("{label}/{}", runnable.name), arn_of(sibling.as_ref()?));
        return Some(Callee { label, arn, service: "ecs".into(), sibling, task: Some(runnable) });
    }
    let Some((_, service)) = ADMITTING.into_iter().find(|(each, _)| *each == singular) else {
        let message = "a job calls a function, a queue, a topic or a cluster; give anything else \
                       by its ARN as `id`, with a `role`";
        scope.error(written.get("type"), message);
        return None;
    };
    let arn = scope.output_of_named(written, singular, name, ARN)?;
    Some(Callee { label, arn, service: service.into(), sibling, task: None })
}

fn add_target(scope: &mut Scope, written: &Node, callee: Callee) {
    let job = scope.address.clone();
    if callee.task.is_none() {
        scope.forbid(written, &["service"], "is for a `container_cluster`");
    }
    // One job may call the same thing twice, with other inputs.
    let first = scope.at(&format!("target/{}", callee.label));
    let repeats = (2..).map(|number| first.child(&number.to_string()));
    let mut addresses = std::iter::once(first.clone()).chain(repeats);
    let address = addresses.find(|it| scope.existing_part(it).is_none()).unwrap_or_default();
    // A rename changes the address.
    let recorded = scope.recorded::<JobTarget>(&address).into_iter().next().map(|it| it.id);
    let chosen = scope.chosen(&job, &format!("id of {}", address.label().unwrap_or_default()));
    let id = recorded.or(chosen).unwrap_or_else(|| format!("mudeck-{}", fingerprint(&*address)));
    let (role, permission) = permit(scope, written, &callee);
    let target = JobTarget {
        rule: output(&job, NAME),
        id,
        arn: callee.arn.clone(),
        role,
        message_group: message_group(scope, written, &callee),
        task: callee.task.as_ref().map(Task::of),
        ..parameters(scope, written)
    };
    let draft = scope.part(&address, target).within(&job).late();
    // A release that fails must not become what the job runs.
    draft.after(callee.task.map(|it| it.service));
    draft.preferably_after(permission).escapes_references_in(Some("input"));
}

/// The role that calls it, if any, and the part that gives the permission.
fn permit(scope: &mut Scope, written: &Node, callee: &Callee) -> (Expr, Option<Address>) {
    let named = written.get("role").or(scope.spec.get("role")).clone();
    if named.is_given() {
        return role::referred_to(scope, &named);
    }
    if let Some(runnable) = &callee.task {
        return task::permit(scope, runnable, &callee.arn);
    }
    if !ADMITTING.iter().any(|(_, service)| *service == callee.service) {
        scope.error(written.get("id"), "EventBridge needs a `role` to call this");
        return (Expr::default(), None);
    }
    (Expr::default(), Some(admit(scope, written, callee)))
}

/// Adds our statement to the policy of a function, a queue or a topic.
fn admit(scope: &mut Scope, written: &Node, callee: &Callee) -> Address {
    let (job, arn) = (scope.address.clone(), callee.arn.clone());
    if let Some(function) = callee.sibling.as_ref().filter(|_| callee.service == "lambda") {
        return callers::admit(scope, function, &job, EVENTBRIDGE, Some(arn_of(&job)));
    }
    let address = scope.at(&format!("permission/{}", callee.label));
    let owner = format!("{} {}", scope.deploy().id, scope.lasting_address(&job));
    let (sid, source) = (format!("MudeckJob{}", fingerprint(owner)), arn_of(&job));
    if callee.service == "lambda" {
        scope.part(
            &address,
            Permission { function: arn, sid, principal: EVENTBRIDGE.into(), source },
        );
        return address;
    }
    let keys = callee.sibling.as_ref().and_then(|it| scope.sibling(it)).map(|(keys, _)| keys);
    let has_key = |keys: Node| {
        ["kms", "kms_key_id"].iter().any(|it| keys.find(it).is_some_and(Node::is_given))
    };
    if keys.is_some_and(has_key) {
        let message = format!("its KMS key must let {EVENTBRIDGE} use it, or nothing is delivered");
        scope.warn(written.get("name"), message);
    }
    scope.part(&address, Admission { arn, sid, rule: source }).late();
    address
}

/// EventBridge gives no id by which to drop repeats, so a FIFO queue must go by the content.
fn message_group(scope: &mut Scope, written: &Node, callee: &Callee) -> Expr {
    let queue = callee.sibling.as_ref().filter(|_| callee.service == "sqs");
    let fifo = queue.and_then(|it| scope.sibling(it)).filter(|(keys, _)| keys.flag("fifo"));
    if fifo.as_ref().is_some_and(|(keys, _)| !keys.flag("dedup")) {
        scope.error(written.get("name"), "a job can send to a FIFO queue only if it has `dedup`");
    }
    match written.get("sqs_parameters").get("message_group_id").as_text() {
        Some(group) => group.into(),
        None => fifo.map(|_| scope.lasting_name()).unwrap_or_default().into(),
    }
}

/// What the target is sent, and what only some services take.
fn parameters(scope: &mut Scope, written: &Node) -> JobTarget<Expr> {
    if written.has("input") {
        scope.forbid(
            written,
            &["input_path", "input_transformer"],
            "and `input` exclude each other",
        );
    } else if written.has("input_path") {
        scope.forbid(written, &["input_transformer"], "and `input_path` exclude each other");
    }
    let (transformer, batch) = (written.get("input_transformer"), written.get("batch_parameters"));
    let paths = transformer.get("input_paths_map").entries().iter();
    let tagged = |it: &Node| {
        (it.text("key").into(), it.texts("values").into_iter().map(Expr::from).collect())
    };
    let instances = written.get("run_command_parameters").list("run_command_targets");
    JobTarget {
        input: input(scope, written.get("input")).into(),
        input_path: written.text("input_path").into(),
        input_template: transformer.text("input_template").into(),
        input_paths: paths
            .map(|it| (it.key.to_string(), it.node.as_text().unwrap_or_default().into()))
            .collect(),
        partition_key: written.get("kinesis_parameters").text("partition_key_path").into(),
        instances: instances.iter().map(tagged).collect(),
        batch: batch.is_given().then(|| Batch {
            job_definition: batch.text("job_definition").into(),
            job_name: batch.text("job_name").into(),
            size: number(batch.get("array_properties"), "size"),
            attempts: number(batch.get("retry_strategy"), "attempts"),
        }),
        ..JobTarget::default()
    }
}

fn input(scope: &mut Scope, written: &Node) -> String {
    let text = match written.as_text() {
        _ if !written.is_given() => return String::new(),
        Some(text) => text.to_owned(),
        None => scope.typed_json(written).to_string(),
    };
    if let Err(cause) = serde_json::from_str::<Json>(&text) {
        scope.error(written, format!("`input` must be a map, or JSON text ({cause})"));
    } else if text.len() > MOST_INPUT {
        scope
            .error(written, format!("`input` has {} characters, and {MOST_INPUT} fit", text.len()));
    }
    text
}
