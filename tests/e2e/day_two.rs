//! What comes after the first deploy: references, reviewed plans, renames and history.

mod history;
mod ignoring;
mod plans;
mod renames;
mod saved_plans;
mod wiring;

use crate::support::*;

const CORE: &str = r#"
appname: core
tags: {team: platform}
vpcs: [{name: main, availability_zones: [us-east-1a], create_bastion: false}]
msg_queues: [{name: jobs, delay: 5}]
outputs:
  queue: "{{msg_queue/jobs.url}}"
  network: "{{vpc/main.id}}"
"#;

const SHOP: &str = r#"
appname: shop
parameters: [{name: ports, list: true, default: [443]}]
firewall_rules:
- name: door
  vpc: {name: main, app: core}
  tags: [{key: network, value: "{{@core.network}}"}]
  rules:
<% ports.each do |port| %>
  - {port: <%= port %>, hosts: [192.0.2.0/24]}
<% end %>
roles:
- name: worker
  can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]
  policies:
  - name: send
    permissions: ["sqs:SendMessage"]
    targets: [{type: msg_queue, identifier: jobs, app: core}]
outputs: {sends_to: "{{@core.queue}}"}
"#;

fn queue_urls(world: &World) -> Vec<String> {
    let urls = world.cloud.ask("sqs:ListQueues", json!({}));
    items(&urls["QueueUrls"]).iter().map(|url| text(url).to_owned()).collect()
}

fn queue_attribute(world: &World, url: &str, name: &str) -> String {
    let asked = json!({"QueueUrl": url, "AttributeNames": [name]});
    text(&world.cloud.ask("sqs:GetQueueAttributes", asked)["Attributes"][name]).to_owned()
}

fn set_queue_attribute(world: &World, url: &str, name: &str, value: &str) {
    let attributes = json!({"QueueUrl": url, "Attributes": {name: value}});
    world.cloud.ask("sqs:SetQueueAttributes", attributes);
}

fn queue_tags(world: &World, url: &str) -> Json {
    world.cloud.ask("sqs:ListQueueTags", json!({"QueueUrl": url}))["Tags"].clone()
}

fn door(world: &World) -> Json {
    let filter = json!({"Filters": [{"Name": "tag:MU-PART", "Values": ["firewall_rule/door"]}]});
    world.cloud.ask("ec2:DescribeSecurityGroups", filter)["SecurityGroups"][0].clone()
}

fn open_ports(world: &World) -> Vec<i64> {
    let rules = door(world)["IpPermissions"].clone();
    let mut ports: Vec<_> = items(&rules).iter().filter_map(|it| it["FromPort"].as_i64()).collect();
    ports.sort();
    ports
}

fn whole_id(world: &World, start: &str) -> String {
    text(&world.ok(&format!("status {start} --json")).json()["deploy_id"]).to_owned()
}

#[test]
fn two_deploys_go_through_plan_apply_a_stale_plan_a_rename_a_rollback_and_cleanup() {
    let world = World::new();
    world.write("core.yaml", CORE);
    world.write("shop.yaml", SHOP);
    world.run("plan shop.yaml").exits(2).says("core");

    world.ok("plan core.yaml --out core.plan").says("msg_queue/jobs");
    world.assert_as_before();
    world.ok("apply core.plan --yes");
    let (core, [url]) = (whole_id(&world, "CORE"), &queue_urls(&world)[..]) else { panic!() };
    let [network] = &world.added("Vpcs")[..] else { panic!() };
    assert_eq!(world.ok("output CORE network").out, format!("{network}\n"));
    assert_eq!(queue_tags(&world, url)["team"], "platform");

    // One line serves the first push and the second.
    world.ok("apply shop.yaml --yes");
    let (shop, group) = (whole_id(&world, "SHOP"), door(&world));
    assert_eq!(group["VpcId"], **network);
    assert!(items(&group["Tags"]).contains(&json!({"Key": "network", "Value": network})));
    let role = world.cloud.ask("iam:GetAccountAuthorizationDetails", json!({"Filter": ["Role"]}));
    assert!(role.to_string().contains(&queue_attribute(&world, url, "QueueArn")), "{role}");
    assert_eq!(world.ok("output SHOP sends_to").out, world.ok("output CORE queue").out);
    world.write("staging.yaml", "ports: [443, 8443]");
    world.ok("apply shop.yaml --params staging.yaml --yes");
    assert_eq!(
        (open_ports(&world), &door(&world)["GroupId"]),
        (vec![443, 8443], &group["GroupId"])
    );

    world.ok("plan shop.yaml -p ports=22 --out shop.plan");
    world.ok("apply shop.yaml -p ports=443,9443 --yes");
    let mark = world.cloud.mark();
    world.run("apply shop.plan --yes").exits(1).says("stale").says("has moved on");
    assert_eq!((world.cloud.writes(mark).len(), open_ports(&world)), (0, vec![443, 9443]));

    let renamed = CORE.replace("{name: jobs,", "{name: tasks,").replace("/jobs.", "/tasks.");
    world.write("core.yaml", &renamed);
    world.run("plan core.yaml --prune").exits(1).says(&shop).says("`renamed_from: jobs`");
    let renamed = renamed.replace("delay: 5", "delay: 9, renamed_from: jobs");
    world.write("core.yaml", renamed);
    world.cloud.ask("sqs:SendMessage", json!({"QueueUrl": url, "MessageBody": "precious"}));
    world.ok("apply core.yaml --yes");
    assert_eq!(queue_urls(&world), [url.as_str()]);
    assert_eq!(queue_tags(&world, url)["MU-PART"], "msg_queue/tasks");
    assert_eq!(queue_attribute(&world, url, "DelaySeconds"), "9");
    world.ok("plan shop.yaml -p ports=443,9443 --exit-code");

    world.ok("groom CORE --revision 1 --yes");
    assert_eq!(queue_tags(&world, url)["MU-PART"], "msg_queue/jobs");
    assert_eq!(queue_attribute(&world, url, "DelaySeconds"), "5");
    assert_eq!(world.cloud.accepted("sqs:CreateQueue").len(), 1);
    let runs = world.ok("history CORE --json").json()["runs"].clone();
    let summary = |run: &Json| format!("{} {} {}", run["action"], run["revision"], run["outcome"]);
    assert_eq!(
        items(&runs).iter().map(|run| summary(run).replace('"', "")).collect::<Vec<_>>(),
        ["deploy 1 done", "groom 2 done", "groom 3 done"]
    );

    world.run(&format!("cleanup {core} --yes")).says(&shop);
    assert_eq!((queue_urls(&world).len(), world.added("Vpcs").len()), (1, 1));
    world.ok(&format!("cleanup {shop} --yes"));
    world.ok(&format!("cleanup {core} --yes"));
    world.assert_as_before();
}

#[test]
fn an_app_with_several_deploys_is_refused_until_one_is_named() {
    let world = World::new();
    world.write("core.yaml", "appname: core\nmsg_queues: [{name: jobs}]\noutputs: {word: one}");
    world.write("shop.yaml", "appname: shop\noutputs: {word: '{{@core.word}}'}\nlogs: [{name: a}]");
    world.ok("apply core.yaml -e prod --id LIVE --yes");
    world.run("plan shop.yaml").exits(2).says("`core`");
    world.write("typo.yaml", "appname: typo\noutputs: {it: '{{@core.wrod}}'}\nlogs: [{name: a}]");
    world.run("plan typo.yaml -e prod").exits(2).says("did you mean `word`");

    world.ok("deploy core.yaml -e prod --id SECOND --yes");
    for command in ["plan shop.yaml -e prod", "apply core.yaml -e prod --yes"] {
        world.run(command).exits(2).says("LIVE").says("SECOND");
    }
    world.ok("apply core.yaml --id SECOND --yes").says("No changes");
    world.run("apply core.yaml --id SECOND -e dev --yes").exits(2).says("SECOND is in prod");
    assert_eq!(queue_urls(&world).len(), 2);
}

#[test]
fn parameters_come_from_files_in_order_and_then_from_flags() {
    let operator = Operator::new();
    let basket = "appname: trial\nparameters: [{name: a}, {name: b}, {name: c}]\nlogs: [{name: \
                  '<%= a %>-<%= b %>-<%= c %>'}]";
    operator.write("basket.yaml", basket);
    operator.write("first.yaml", "a: 007\nb: first\nc: first");
    operator.write("second.json", r#"{"b": "second", "c": "second"}"#);
    let check = |flags| operator.run(&format!("check basket.yaml --json {flags}"));
    check("-p c=flag --params first.yaml --params second.json").exits(0).says("007-second-flag");

    for (content, complaint) in [("", "is empty"), ("a: {b: c}", "a map"), ("a=1", "`name: value`")]
    {
        operator.write("second.json", content);
        check("--params first.yaml --params second.json").exits(2).says(complaint);
    }
}

#[test]
fn only_what_is_past_its_ttl_is_cleaned_up_as_expired() {
    let world = World::new();
    for (id, ttl) in [("BRIEF", "--ttl 1s"), ("LONG", "--ttl 3d"), ("LASTING", "")] {
        world.write("basket.yaml", format!("appname: {id}\nmsg_queues: [{{name: jobs}}]"));
        world.ok(&format!("deploy basket.yaml --id {id} {ttl} --yes"));
    }
    assert!(eventually(|| world.ok("cleanup --expired --noop").out.contains("BRIEF-JOBS")));
    world.run("cleanup --expired").exits(2);
    world.run("cleanup LONG --expired --yes").exits(2);
    assert_eq!(queue_urls(&world).len(), 3);

    world.ok("cleanup --expired --yes");
    let left = queue_urls(&world);
    assert!(left.len() == 2 && !left.concat().contains("BRIEF"), "{left:?}");
    world.ok("cleanup --expired --yes").says("No deploy is past its --ttl");
}
