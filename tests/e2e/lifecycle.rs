//! The main job: deploy, groom and clean up.

use crate::support::*;

const SHOP: &str = "deploy \"$PROJECT/baskets/shop.yaml\" --id TRIAL --yes";

#[test]
fn the_example_goes_from_deploy_to_cleanup() {
    let mut world = World::new();
    world.cloud.ask("logs:CreateLogGroup", json!({"logGroupName": "TRIAL-APP-of-a-stranger"}));
    world.cloud.ask("ec2:AllocateAddress", json!({"Domain": "vpc"}));
    world.take_stock();

    let summary = world.ok(SHOP).says("open to the world: tcp 443").says("/_dashboards/").out;
    let mut census = world.census();
    for (listing, count) in [
        ("Vpcs", 1),
        ("Subnets", 4),
        ("NatGateways", 1),
        ("Instances", 1),
        ("DomainNames", 1),
        ("logGroups", 2),
        ("Queues", 2),
        ("Subscriptions", 1),
    ] {
        assert_eq!(census[listing], count, "{listing}");
    }
    let domain = world
        .cloud
        .ask("opensearch:DescribeDomain", json!({"DomainName": world.added("DomainNames")[0]}));
    assert!(summary.contains(&format!(
        "https://{}/_dashboards/",
        text(&domain["DomainStatus"]["Endpoints"]["vpc"])
    )));
    world.assert_settled();

    let retention = || {
        world.cloud.ask("logs:DescribeLogGroups", json!({"logGroupNamePrefix": "TRIAL-APP"}))
            ["logGroups"][0]["retentionInDays"]
            .clone()
    };
    world.cloud.ask(
        "logs:PutRetentionPolicy",
        json!({"logGroupName": "TRIAL-APP", "retentionInDays": 365}),
    );
    let mark = world.cloud.mark();
    world.run("groom TRIAL --noop --exit-code").exits(3).says("365 -> 7");
    world.ok("groom TRIAL --yes");
    assert_eq!(retention(), 7);
    assert!(world.cloud.writes(mark).iter().all(|action| action == "logs:PutRetentionPolicy"));

    let shop = read("baskets/shop.yaml");
    let without_filter = shop
        .lines()
        .filter(|line| !line.contains("filters:") && !line.contains("name: errors"))
        .collect::<Vec<_>>()
        .join("\n");
    world.write(
        "next.yaml",
        without_filter
            .replace("{create: true, retries_before_fail: 5}", "")
            .replace("2 minutes", "3 minutes"),
    );
    world.write("parts/boot.sh", read("baskets/parts/boot.sh"));
    world
        .ok("groom TRIAL --basket next.yaml -p web_size=t3.small --yes")
        .says("--prune deletes it");
    let queue =
        json!({"QueueUrl": world.output("msg_queue/packing", "url"), "AttributeNames": ["All"]});
    assert_eq!(
        world.cloud.ask("sqs:GetQueueAttributes", queue)["Attributes"]["VisibilityTimeout"],
        "180"
    );
    assert_eq!(
        world.cloud.ask(
            "logs:DescribeMetricFilters",
            json!({
                "logGroupName": "TRIAL-APP",
            })
        )["metricFilters"],
        json!([])
    );
    census.remove("MetricFilters");
    assert_eq!(world.census(), census);

    world.ok("groom TRIAL --prune --yes");
    assert_eq!(world.added("Queues"), ["TRIAL-PACKING"]);
    let server =
        world.cloud.ask("ec2:DescribeInstances", json!({"InstanceIds": [world.id("server/web")]}));
    assert_eq!(
        server["Reservations"][0]["Instances"][0]["InstanceType"], "t3.small",
        "parameters carry over"
    );

    world.ok("cleanup TRIAL --yes").says("snapshot/web");
    assert_eq!(world.census(), [("Snapshots".to_owned(), 2)].into());
    assert!(!world.path("home/deploys/TRIAL/keys").exists());
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.added("Snapshots").len(), 2, "what is retained goes only when it is named");
    world.ok("cleanup TRIAL --only snapshot/web --yes");
    world.assert_as_before();
    assert_eq!(world.status()["state"], "cleaned");
}

#[test]
fn the_printed_policy_allows_every_call_that_the_example_makes() {
    let world = World::new();
    world.ok(SHOP);
    world.ok("groom TRIAL -p web_size=t3.small -p office=198.51.100.0/24 --ttl 1h --yes");
    world.ok("logs TRIAL");
    world.ok("logs TRIAL server/web");
    world.ok("cleanup TRIAL --yes");
    world.assert_policy_allows_every_call("\"$PROJECT/baskets/shop.yaml\"");
}

#[test]
fn installing_the_sandbox_is_one_line_and_a_failure_says_where_the_rest_is() {
    let mut operator = Operator::new();
    operator.set("PIP_NO_INDEX", 1);
    let said = operator.run("sandbox start").exits(1).says("No matching distribution");
    assert_eq!(said.errors.lines().count(), 2, "{}", said.errors);
    let log = operator.path(".cache/mudeck/moto-5.2.7.log");
    assert!(said.errors.contains(log.to_str().unwrap()) && log.exists(), "{}", said.errors);
}

#[test]
fn the_sandbox_starts_itself_and_keeps_apart_from_real_deploys() {
    let mut operator = Operator::new();
    operator.set("MUDECK_MOTO", tool("moto_server").display());
    operator.set("MUDECK_TIME_SCALE", 0.05);
    let said = [
        &format!("{SHOP} --sandbox"),
        "groom TRIAL --noop --exit-code --sandbox",
        "list --json",
        "logs TRIAL --sandbox",
        "cleanup TRIAL --yes --sandbox",
        "deploy \"$PROJECT/baskets/webapp.yaml\" --id WEB --yes --sandbox",
        "groom WEB -p size=t3.small --yes --sandbox",
        "groom WEB --noop --exit-code --sandbox",
        "cleanup WEB --yes --sandbox",
        "sandbox stop",
    ]
    .map(|command| operator.run(command));
    let [deployed, _, real, logs, ..] = said.map(|each| each.exits(0));
    let is_labelled =
        |line: &str| line.contains("(made up)") || line.contains(r#""made_up": true"#);
    assert!(logs.out.lines().count() > 100 && logs.out.lines().all(is_labelled), "{}", logs.out);
    deployed.says("SANDBOX").says("/_dashboards/");
    assert_eq!(real.json(), json!({"deploys": []}));
    operator.run("sandbox status").exits(1);
}

#[test]
fn nothing_changes_without_approval() {
    let world = World::new();
    world.basket("logs: [{name: app}]");
    world.run("deploy basket.yaml").exits(2).says("--yes");
    world.run("deploy basket.yaml --yes --read-only").exits(2);
    world.run("deploy basket.yaml --yes -n").exits(2).says("--noop");
    world.ok("deploy basket.yaml --dryrun").says("1 to create");
    assert_eq!(world.cloud.writes(0), [""; 0]);
    assert_eq!(world.ok("list --json").json(), json!({"deploys": []}));
}

#[test]
fn events_and_listings_have_the_promised_fields() {
    let world = World::new();
    world.basket("logs: [{name: app}]");
    let events: Vec<Json> = world
        .ok("deploy basket.yaml -e stage --yes --json")
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for field in ["v", "seq", "at", "deploy_id", "event", "resource", "part", "state", "message"] {
        assert!(events.iter().all(|event| event.get(field).is_some()), "{field}");
    }
    let (id, listed) =
        (text(&events[0]["deploy_id"]), world.ok("list --json").json()["deploys"][0].clone());
    assert!(regex::Regex::new(r"^TRIAL-STAGE-\d{10}-[A-Z]{2}$").unwrap().is_match(id));
    let expected = json!({
        "deploy_id": id,
        "appname": "trial",
        "environment": "stage",
        "state": "ready",
        "action": "deploy",
        "account": "123456789012",
        "regions": ["us-east-1"],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(listed[field], *value);
    }
    let tags = world
        .cloud
        .ask("logs:ListTagsLogGroup", json!({"logGroupName": format!("{id}-APP")}))["tags"]
        .clone();
    assert_eq!(
        [&tags["MU-ID"], &tags["MU-APP"], &tags["MU-ENV"], &tags["MU-PART"]],
        [id, "TRIAL", "STAGE", "log/app"]
    );
    world.run("deploy basket.yaml -e stage --yes").exits(2).says(&format!("mudeck groom {id}"));
    world.run("cleanup trial --yes").exits(2).says("whole id");
    world.ok("watch trial-st").says("is ready");
}

const CHAIN: &str = "
notifiers: [{name: news}]
msg_queues: [{name: jobs}]
logs: [{name: app, dependencies: [{type: notifier, name: news}]}]";

#[test]
fn a_failure_skips_its_dependants_and_a_retry_finishes() {
    let world = World::new();
    world.cloud.refuse(
        "sns:CreateTopic",
        "AuthorizationError",
        "not authorized to perform: SNS:CreateTopic",
    );
    world
        .deploy(CHAIN, "")
        .exits(1)
        .says("notifier/news: sns:CreateTopic is denied")
        .says("mudeck policy");
    assert_eq!(
        ["notifier/news", "log/app", "msg_queue/jobs"]
            .map(|each| world.resource(each)["state"].clone()),
        ["failed", "skipped", "ready"]
    );
    world.run("watch TRIAL").exits(1);
    world.cloud.mend();
    world.ok("retry TRIAL news");
    assert_eq!(world.census().len(), 3);
}

#[test]
fn a_failed_deploy_is_torn_down_on_request() {
    let world = World::new();
    world.cloud.refuse("logs:CreateLogGroup", "LimitExceededException", "too many groups");
    world.deploy(CHAIN, "--cleanup-on-failure").exits(1).says("too many groups");
    world.assert_as_before();
}

#[test]
fn a_cleanup_keeps_what_is_asked_for_and_all_that_it_needs() {
    let world = World::with(CHAIN);
    world.ok("cleanup TRIAL --keep app --yes").says("log/app needs it");
    assert_eq!(world.census().into_keys().collect::<Vec<_>>(), ["Topics", "logGroups"]);
    assert_eq!(
        world.cloud.ask(
            "logs:ListTagsLogGroup",
            json!({
                "logGroupName": "TRIAL-APP",
            })
        )["tags"]["MU-RETAIN"],
        "true"
    );
    world.run("groom TRIAL --yes").exits(2).says("--revive");
    world.ok("groom TRIAL --revive --yes");
    world.assert_cleans_up();
}

#[test]
fn a_groom_can_take_one_resource_or_an_earlier_revision() {
    let world = World::with("logs: [{name: one}]");
    world.groom_to("logs: [{name: one}, {name: two}, {name: three}]", "--only two").exits(0);
    assert_eq!(world.added("logGroups"), ["TRIAL-ONE", "TRIAL-TWO"]);
    world.ok("groom TRIAL --revision 1 --prune --yes");
    assert_eq!(world.added("logGroups"), ["TRIAL-ONE"]);
}
