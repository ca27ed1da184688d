//! Health, drift and metrics, on the screen and in JSON.

use std::time::Duration;

use crate::support::*;

const SITE: &str = "
vpcs: [{name: main, zone_count: 2}]
loadbalancers: [{name: front, vpc: main, listeners: [{lb_protocol: HTTP, lb_port: 80}]}]
servers:
- {name: one, size: t3.micro, vpc: {name: main, subnet_pref: public}, loadbalancers: [front]}
server_pools:
- {name: web, size: t3.small, min_size: 1, max_size: 1, vpc: main, loadbalancers: [front]}";
const QUEUES: &str = "
msg_queues: [{name: jobs, failqueue: {create: true}}, {name: mail}]
alarms:
- name: deep
  metric_name: ApproximateNumberOfMessagesVisible
  dimensions: [{cloud_class: msg_queue, name: jobs}]
  statistic: Maximum
  period: 60
  evaluation_periods: 1
  comparison_operator: GreaterThanThreshold
  threshold: 5000";
const METRICS: &str = "cloudwatch:GetMetricData";

fn live(world: &World, exit_status: i32) -> Json {
    world.run("status TRIAL --live --exit-code --json").exits(exit_status).json()
}

#[track_caller]
fn assert_health(status: &Json, address: &str, state: &str, reason: &str) {
    let health = &resource(status, address)["health"];
    assert!(health["state"] == state && text(&health["reason"]).contains(reason), "{health}");
    chrono::DateTime::parse_from_rfc3339(text(&health["at"])).unwrap();
}

/// The tree's row for this address comes to have all these words.
#[track_caller]
fn assert_row(console: &Terminal, address: &str, words: &[&str]) {
    let is_it = |line: &str| {
        let row = line.split("││").next().unwrap();
        row.contains(&format!(" {address}")) && words.iter().all(|word| row.contains(word))
    };
    let is_shown = eventually(|| console.screen().lines().any(is_it));
    assert!(is_shown, "no row for {address} has {words:?}:\n{}", console.screen());
}

fn answer(world: &World, action: &str, result: Json) {
    world.cloud.fault(json!({"do": "answer", "action": action, "result": result, "times": -1}));
}

#[test]
fn a_firing_alarm_a_deleted_queue_and_a_changed_one_show_and_are_mended() {
    let world = World::with(QUEUES);
    assert_eq!(live(&world, 0)["health"]["state"], "ok");
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("✓ healthy at");

    let (mark, cloud) = (world.cloud.mark(), &world.cloud);
    let [jobs, failed, mail] =
        ["jobs", "jobs-fail", "mail"].map(|it| world.id(&format!("msg_queue/{it}")));
    let alarm = world.id("alarm/deep");
    cloud.ask(
        "cloudwatch:SetAlarmState",
        json!({"AlarmName": alarm, "StateValue": "ALARM", "StateReason": "Threshold Crossed"}),
    );
    cloud.ask("sqs:DeleteQueue", json!({"QueueUrl": mail}));
    cloud.ask("sqs:SendMessage", json!({"QueueUrl": failed, "MessageBody": "poison"}));
    cloud.ask(
        "sqs:SetQueueAttributes",
        json!({"QueueUrl": jobs, "Attributes": {"MaximumMessageSize": "2048"}}),
    );
    assert_row(&console, "alarm/deep", &["✗", "down", "firing: Threshold Crossed"]);
    assert_row(&console, "msg_queue/mail", &["✗", "gone"]);
    assert_row(&console, "msg_queue/jobs ", &["degraded", "its fail queue holds 1"]);
    console.press("\x12").shows("✗ 2 down, 1 degraded, 2 drifted at");

    let status = live(&world, 3);
    assert_health(&status, "alarm/deep", "down", "Threshold Crossed");
    assert_health(&status, "msg_queue/mail", "down", "deleted outside mudeck");
    assert_health(&status, "msg_queue/jobs", "degraded", "its fail queue holds 1 message");
    assert_eq!(resource(&status, "msg_queue/mail")["drift"]["state"], "gone");
    let change = &resource(&status, "msg_queue/jobs")["drift"]["changes"][0];
    assert_eq!(
        json!([change["key"], change["basket"], change["cloud"]]),
        json!(["max_msg_size", 262_144, 2048])
    );
    assert_eq!(resource(&status, "alarm/deep")["state"], "ready");
    world.ok("status TRIAL --live").says("262144 -> 2048");
    world.ok("list --live").says("2 down, 1 degraded, 2 drifted");
    assert_eq!(world.ok("list --live --json").json()["deploys"][0]["health"]["state"], "down");

    // The basket counts in KiB.
    console.press(":go msg_queue/jobs\r").shows("262144 -> 2048").press("a");
    console.shows("+   max_msg_size: 2 ").press("\x1b").closes("accepts this");
    console.press("M").shows("1 to update");
    assert_eq!(cloud.writes(mark), [""; 0]);
    console.press("y").shows("groom done").shows("2 down, 1 degraded, 1 drifted");
    let size = json!({"QueueUrl": jobs, "AttributeNames": ["MaximumMessageSize"]});
    assert_eq!(
        cloud.ask("sqs:GetQueueAttributes", size)["Attributes"]["MaximumMessageSize"],
        "262144"
    );
}

#[test]
fn what_cannot_be_read_is_unknown_and_never_ok() {
    let world = World::with(QUEUES);
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("✓ healthy at");
    world.cloud.refuse("(sqs|cloudwatch):.*", "AccessDenied", "no reads today");
    assert_row(&console, "msg_queue/mail", &["?", "unknown", "is denied"]);
    console.shows("? 4 unknown at").press(":go mail\r-").shows("unknown: cloudwatch:GetMetricData");
    let status = live(&world, 1);
    assert_eq!(status["health"]["state"], "unknown");
    for address in ["alarm/deep", "msg_queue/mail"] {
        assert_health(&status, address, "unknown", "no reads today");
        assert_eq!(resource(&status, address)["drift"]["state"], "unknown");
    }
    world.cloud.mend();
    console.shows("✓ healthy at").hang_up();

    world.cloud.refuse("sts:GetCallerIdentity", "AccessDenied", "not you");
    assert_health(&live(&world, 1), "msg_queue/jobs", "unknown", "not you");
    world.run("status TRIAL --exit-code").exits(2);
}

#[test]
fn a_failing_target_and_a_failing_status_check_show_on_all_that_they_touch() {
    let world = World::with(SITE);
    assert_health(&live(&world, 0), "loadbalancer/front", "ok", "2/2 healthy");
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("healthy at").press(":go server_pool/web\r\r");
    world.cloud.set(json!({"failing": "t3.small"}));
    assert_row(&console, "loadbalancer/front", &["▲", "degraded", "1/2 healthy"]);
    assert_row(&console, "member/i-", &["✗", "down", "unhealthy"]);
    world.cloud.set(json!({"failing": "t3."}));
    assert_row(&console, "server/one", &["✗", "down", "unhealthy"]);
    console.hang_up();
    let status = live(&world, 3);
    for address in ["server/one", "loadbalancer/front", "server_pool/web"] {
        assert_health(&status, address, "down", "Health checks failed with these codes: [502]");
    }

    world.cloud.set(json!({"failing": ""}));
    let retirement = json!({
        "Code": "instance-retirement",
        "Description": "The instance is running on degraded hardware",
    });
    let over = json!({"Code": "system-reboot", "Description": "[Completed] scheduled reboot"});
    for (check, event, state, reason) in [
        ("impaired", &over, "down", "its system status check fails"),
        ("initializing", &over, "unknown", "initializing"),
        ("ok", &retirement, "degraded", "instance-retirement"),
    ] {
        let listed = json!({
            "InstanceId": world.id("server/one"),
            "SystemStatus": {"Status": check},
            "InstanceStatus": {"Status": "ok"},
            "Events": [event],
        });
        answer(&world, "ec2:DescribeInstanceStatus", json!({"InstanceStatuses": [listed]}));
        assert_health(&world.ok("status TRIAL --live --json").json(), "server/one", state, reason);
        world.cloud.mend();
    }
    world.ok("power TRIAL stop one --yes");
    assert_health(&live(&world, 3), "server/one", "down", "it is stopped");
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn a_domain_and_a_database_say_how_they_are() {
    let world = World::at_scale(1, 0.01);
    let basket = "
vpcs: [{name: main, zone_count: 2}]
search_domains: [{name: find, instance_type: t3.small.search}]
databases: [{name: pg, engine: postgres, size: db.t4g.micro, vpc: main}]";
    world.deploy(basket, "").exits(0);
    assert_health(&live(&world, 0), "search_domain/find", "ok", "green");
    world.groom_to(&basket.replace("db.t4g.micro", "db.t4g.small"), "").exits(0);
    answer(&world, "es:DescribeDomainHealth", json!({"ClusterHealth": "Red"}));
    let status = live(&world, 3);
    assert_health(&status, "search_domain/find", "down", "red");
    assert_health(&status, "database/pg", "ok", "size");
    assert_eq!(resource(&status, "database/pg")["drift"]["state"], "none");

    world.cloud.mend();
    world.cloud.refuse("es:DescribeDomainHealth", "AccessDeniedException", "not this one");
    world.cloud.ask("rds:StopDBInstance", json!({"DBInstanceIdentifier": world.id("database/pg")}));
    let status = live(&world, 3);
    assert_health(&status, "database/pg", "down", "it is stop");
    assert_health(&status, "search_domain/find", "unknown", "not this one");
    assert_eq!(resource(&status, "search_domain/find")["drift"]["state"], "none");
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn finding_the_drift_of_a_stack_or_a_secret_writes_nothing_and_shows_no_secret() {
    let world = World::new();
    let template = |name: &str| {
        let topic = json!({"Type": "AWS::SNS::Topic", "Properties": {"TopicName": name}});
        json!({"Resources": {"Topic": topic}}).to_string()
    };
    world.write("stack.json", template("one"));
    world.write("code/main.py", "def handler(event, context): return 1\n");
    let basket = "
collections: [{name: old, template_file: stack.json}]
functions:
- name: work
  runtime: python3.12
  handler: main.handler
  code: {path: code}
  environment_variable: [{key: TOKEN, value: first-secret}]";
    world.deploy(basket, "").exits(0);
    live(&world, 0);
    let (stack, function) = (world.id("collection/old"), world.id("function/work"));
    world.cloud.ask(
        "cloudformation:UpdateStack",
        json!({"StackName": stack, "TemplateBody": template("two")}),
    );
    let variables = json!({"Variables": {"TOKEN": "second-secret"}});
    world.cloud.ask(
        "lambda:UpdateFunctionConfiguration",
        json!({"FunctionName": function, "Environment": variables}),
    );
    let mark = world.cloud.mark();
    let status = live(&world, 3);
    for address in ["collection/old", "function/work"] {
        assert_eq!(resource(&status, address)["drift"]["state"], "changed");
    }
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("2 drifted").press(":go function/work\r").shows("may hold secrets");
    console.press("a").shows("mudeck cannot write an edit for this");
    assert!(!format!("{status}{}", console.bytes()).contains("-secret"));
    assert_eq!(world.cloud.writes(mark), [""; 0]);
}

#[test]
fn no_edit_is_offered_for_what_a_basket_cannot_express_or_what_cannot_be_read() {
    let world = World::with(SITE.split("servers:").next().unwrap());
    let listener = world.id("loadbalancer/front/listener/80");
    let response = json!({"StatusCode": "503", "ContentType": "text/plain"});
    let action = json!({"Type": "fixed-response", "FixedResponseConfig": response});
    world
        .cloud
        .ask("elbv2:ModifyListener", json!({"ListenerArn": listener, "DefaultActions": [action]}));
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("1 drifted").press(":go loadbalancer/front\ra").shows("a basket cannot express");
    assert!(!console.screen().contains("- name: front"), "{}", console.screen());

    world.cloud.refuse(".*:DescribeRules", "AccessDenied", "no rules today");
    console.press("\x1b").closes("accepts this").press("a").shows("DescribeRules");
}

#[test]
fn a_server_on_google_has_health_and_a_metric() {
    let world = World::with(
        "cloud: Google
project: trial-project
servers: [{name: web, size: e2-small, availability_zone: us-central1-b}]",
    );
    live(&world, 0);
    let mut console = Terminal::open(&world, "watch TRIAL");
    assert_row(&console, "server/web", &["ready", "████ 37%", "$?"]);
    let link = "/compute/v1/projects/trial-project/zones/us-central1-b/instances/trial-web/stop";
    world.cloud.ask("google:call", json!({"link": link}));
    assert_row(&console, "server/web", &["down", "it is stopped"]);
    console.hang_up();
    assert_health(&live(&world, 3), "server/web", "down", "it is stopped");
}

/// The name in each query of each call for metrics.
fn batches(world: &World, mark: u64) -> Vec<Vec<String>> {
    let calls = world.cloud.calls(mark);
    let batch = |call: &Json| {
        let queries = items(&call["params"]["MetricDataQueries"]).iter();
        queries
            .map(|it| text(&it["MetricStat"]["Metric"]["Dimensions"][0]["Value"]).into())
            .collect()
    };
    calls.iter().filter(|call| call["action"] == METRICS).map(batch).collect()
}

#[test]
fn metrics_are_read_for_the_screen_alone_in_batches_and_only_while_somebody_is_there() {
    let topics: Vec<_> = (10..50).map(|number| format!("{{name: n{number}}}")).collect();
    let mut world = World::new();
    world.cloud.calm();
    world.deploy(&format!("{QUEUES}\nnotifiers: [{}]", topics.join(", ")), "").exits(0);
    let datum = json!({
        "MetricName": "ApproximateNumberOfMessagesVisible",
        "Dimensions": [{"Name": "QueueName", "Value": world.output("msg_queue/jobs", "name")}],
        "Timestamp": (chrono::Utc::now() - Duration::from_secs(150)).to_rfc3339(),
        "Value": 742,
    });
    world
        .cloud
        .ask("cloudwatch:PutMetricData", json!({"Namespace": "AWS/SQS", "MetricData": [datum]}));

    let mark = world.cloud.mark();
    let mut console = Terminal::open(&world, "watch TRIAL");
    assert_row(&console, "msg_queue/jobs ", &["█", "742 waiting"]);
    let read = batches(&world, mark);
    assert!(read[0].len() > 20, "{read:?}");
    assert!(!read.concat().iter().any(|name| name.ends_with("N49")), "{read:?}");
    console.shows("healthy at").press(":go msg_queue/jobs\r-").shows("Last 3h");
    console.shows("742 waiting  alarm at 5k waiting").shows("╌╌╌╌").shows("─▴");
    console.hang_up();

    world.set("MUDECK_TIME_SCALE", 0.02);
    world.write(".config/mudeck/settings.yaml", "metrics: false\nidle_minutes: 1\n");
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("are not being read");
    // Calls that were on their way arrive first. Then comes six times the rest between surveys.
    std::thread::sleep(Duration::from_secs(1));
    let mark = world.cloud.mark();
    std::thread::sleep(Duration::from_secs(2));
    assert_eq!(world.cloud.mark(), mark);
    console.press(":go msg_queue/jobs\r-").shows("Metrics are off");
    assert!(eventually(|| world.cloud.mark() > mark + 10));
    assert_eq!(batches(&world, mark).len(), 0);
}
