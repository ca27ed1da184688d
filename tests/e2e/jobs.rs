//! What is particular to jobs.

use crate::support::*;

const CALLEES: &str = "msg_queues: [{name: inbox}]
notifiers: [{name: news, subscriptions: [{resource: inbox}]}]
functions:
- {name: work, runtime: python3.13, handler: app.handle, code: {path: code},
   triggers: [{service: events, name: nightly}]}";

fn basket(targets: &str) -> String {
    let schedule = "{minute: 30, hour: 3, day_of_week: mon-fri}";
    format!("{CALLEES}\njobs: [{{name: nightly, schedule: {schedule}, targets: [{targets}]}}]")
}

/// The policies of the queue and of the topic.
fn policies(world: &World) -> [String; 2] {
    let url = world.output("msg_queue/inbox", "url");
    let queue = json!({"QueueUrl": url, "AttributeNames": ["Policy"]});
    let topic = json!({"TopicArn": world.output("notifier/news", "arn")});
    [("sqs:GetQueueAttributes", queue), ("sns:GetTopicAttributes", topic)]
        .map(|(read, asked)| text(&world.cloud.ask(read, asked)["Attributes"]["Policy"]).to_owned())
}

#[test]
fn each_target_admits_the_job_even_after_a_kill_and_one_that_is_dropped_no_longer_does() {
    let world = World::new();
    world.write("code/app.py", "def handle(event, context): pass\n");
    world.freeze_after("events:PutTargets");
    let targets = "{type: msg_queue, name: inbox}, {type: notifier, name: news}";
    world.deploy(&basket(targets), "--detach").exits(0);
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    world.assert_settled();

    let name = world.id("job/nightly");
    let rule = world.cloud.ask("events:DescribeRule", json!({"Name": name}));
    assert_eq!(rule["ScheduleExpression"], "cron(30 3 ? * MON-FRI *)");
    assert_eq!(world.added("JobTargets").len(), 3);
    let function = json!({"FunctionName": world.output("function/work", "arn")});
    let callers = world.cloud.ask("lambda:GetPolicy", function);
    assert!(text(&callers["Policy"]).contains(text(&rule["Arn"])), "{callers}");
    let [queue, topic] = policies(&world);
    assert!(queue.contains(text(&rule["Arn"])) && queue.contains("sns.amazonaws.com"), "{queue}");
    assert!(topic.contains("events.amazonaws.com"), "{topic}");

    world.groom_to(&basket(""), "--prune").exits(0);
    assert_eq!(world.added("JobTargets").len(), 1);
    let [queue, topic] = policies(&world);
    assert!(!format!("{queue}{topic}").contains("events.amazonaws.com"), "{queue}{topic}");
    assert!(queue.contains("sns.amazonaws.com"), "{queue}");
    world.assert_cleans_up();
}

#[test]
fn a_target_that_fails_inside_a_success_fails_the_run() {
    let world = World::new();
    let failed = json!({"TargetId": "x", "ErrorCode": "InternalException", "ErrorMessage": "no"});
    let result = json!({"FailedEntryCount": 1, "FailedEntries": [failed]});
    world.cloud.fault(json!({"do": "answer", "action": "events:PutTargets", "result": result}));
    let job = "msg_queues: [{name: inbox}]
jobs: [{name: hourly, targets: [{type: msg_queue, name: inbox}]}]";
    world.deploy(job, "").exits(1).says("InternalException");
    world.assert_cleans_up();
}
