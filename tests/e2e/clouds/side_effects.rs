//! What AWS does besides what it is asked.

use crate::support::*;

const FUNCTION: &str = "name: work, runtime: python3.13, handler: app.run, code: {path: code}";

#[test]
fn a_function_in_a_network_keeps_its_role_until_its_interfaces_have_gone() {
    let mut world = World::new();
    world.write("code/app.py", "");
    world.cloud.prepare("us-west-2");
    world.cloud.region = "us-west-2";
    let far = world.cloud.ask("sns:CreateTopic", json!({"Name": "far"}))["TopicArn"].take();
    world.cloud.inventory();
    world.cloud.region = "us-east-1";
    let triggers = format!(
        "{{service: sns, name: {far}}}, {{service: sns, name: news}}, {{service: s3, name: inbox}}"
    );
    let basket = format!(
        "vpcs: [{{name: main, zone_count: 2}}]\nnotifiers: [{{name: news}}]\nbuckets: [{{name: \
         inbox}}]\n\
         functions: [{{{FUNCTION}, vpc: {{name: main}}, triggers: [{triggers}]}}]"
    );
    world.deploy(&basket, "").exits(0);
    world.assert_settled();
    world.cloud.set(json!({"delivers_late": true}));
    world.assert_cleans_up();
}

#[test]
fn a_strangers_dead_destination_neither_stops_our_notification_nor_is_dropped() {
    let mut world = World::new();
    world.write("code/app.py", "");
    world.cloud.ask("s3:CreateBucket", json!({"Bucket": "theirs"}));
    let dead = json!({
        "Id": "old",
        "LambdaFunctionArn": "arn:aws:lambda:us-east-1:123456789012:function:gone",
        "Events": ["s3:ObjectRemoved:*"],
    });
    let notifications = json!({"LambdaFunctionConfigurations": [dead]});
    world.cloud.ask(
        "s3:PutBucketNotificationConfiguration",
        json!({"Bucket": "theirs", "NotificationConfiguration": notifications}),
    );
    world.take_stock();
    world
        .deploy(
            &format!("functions: [{{{FUNCTION}, triggers: [{{service: s3, name: theirs}}]}}]"),
            "",
        )
        .exits(0);
    world.assert_cleans_up();
}

#[test]
fn a_bucket_has_its_policy_back_after_a_flow_log_even_if_the_run_is_killed() {
    let mut world = World::new();
    world.cloud.ask("s3:CreateBucket", json!({"Bucket": "audit"}));
    let denial = json!({
        "Sid": "Keep",
        "Effect": "Deny",
        "Principal": {"AWS": "*"},
        "Action": "s3:DeleteObject",
        "Resource": "arn:aws:s3:::audit/*",
    });
    let policy = json!({"Version": "2012-10-17", "Statement": [denial]});
    world.cloud.ask("s3:PutBucketPolicy", json!({"Bucket": "audit", "Policy": policy.to_string()}));
    world.take_stock();
    let now = || {
        let reply = world.cloud.ask("s3:GetBucketPolicy", json!({"Bucket": "audit"}));
        serde_json::from_str::<Json>(text(&reply["Policy"])).unwrap()
    };
    world.freeze_after("ec2:CreateFlowLogs");
    let vpc = "vpcs: [{name: main, create_standard_subnets: false, enable_traffic_logging: true, \
               log_bucket_arn: 'arn:aws:s3:::audit'}]";
    world.deploy(vpc, "--detach").exits(0);
    world.kill_at_freeze();
    assert!(!items(&now()["Statement"]).contains(&denial), "the layer overwrites it, as AWS does");
    world.ok("resume TRIAL");
    let statements = now()["Statement"].take();
    assert!(items(&statements).contains(&denial) && items(&statements).len() == 3, "{statements}");
    world.assert_settled();
    world.assert_cleans_up();
    assert_eq!(now(), policy);
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn subnets_keep_their_blocks_and_one_that_a_balancer_is_in_is_not_deleted_first() {
    let basket = |zones: &str| {
        format!(
            "vpcs: [{{name: main, availability_zones: [{zones}], route_tables: [{{name: public, \
             routes: \
             [{{destination_network: 0.0.0.0/0, gateway: '#INTERNET'}}]}}]}}]\n\
             loadbalancers: [{{name: front, vpc: {{name: main}}, listeners: [{{lb_protocol: HTTP, \
             lb_port: 80, instance_port: 80}}]}}]"
        )
    };
    let world = World::with(&basket("a, b, c"));
    world.groom_to(&basket("a, b, d"), "--allow-replace").exits(0);
    assert_eq!(world.cloud.accepted("ec2:DeleteSubnet").len(), 1);
    // These four take all of the VPC's block.
    world.groom_to(&basket("a, b, d, e"), "").exits(0);
    let mark = world.cloud.mark();
    world.groom_to(&basket("a, b, d, f"), "--allow-replace").says("loadbalancer/front stays in it");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    world.assert_cleans_up();
}

#[test]
fn a_stack_shows_what_its_nested_stacks_lose_and_why_it_cannot_be_deleted() {
    let world = World::new();
    let template =
        |name: &str| json!({"Resources": {name: {"Type": "AWS::SNS::Topic"}}}).to_string();
    world.write("stack.json", template("One"));
    let basket = "collections: [{name: core, template_file: stack.json}]";
    world.deploy(basket, "").exits(0);
    world.write("stack.json", template("Two"));
    world.cloud.set(json!({"nested_replacement": "Orders", "importer": "billing"}));
    world.groom_to(basket, "").says("would replace Inner/Orders").says("--allow-replace");
    world.ok("cleanup TRIAL --yes --detach");
    world.await_status("in use by billing");
    world.cloud.set(json!({"importer": ""}));
    world.ok("watch TRIAL");
    world.assert_as_before();

    world.basket(
        "parameters: [{name: size, from_stack: {name: feature_x, output: Size}}]\nlogs: \
    [{name: app}]",
    );
    world.run("deploy basket.yaml --noop").exits(2).says("has no stack `feature_x`");
}

#[test]
fn tags_change_on_a_bucket_that_they_guard_and_on_a_table_that_locks_them() {
    let basket = |key: &str| {
        let tags = format!("tags: [{{key: {key}, value: one}}]");
        format!(
            "buckets: [{{name: files, {tags}}}]\nnosqldbs: [{{name: items, attributes: [{{name: \
             sku, type: S}}], {tags}}}]"
        )
    };
    let world = World::with(&basket("old"));
    world.make_unusual();
    world.groom_to(&basket("new"), "").exits(0);
    let bucket = json!({"Bucket": world.output("bucket/files", "name")});
    let table = json!({"ResourceArn": world.output("nosqldb/items", "arn")});
    for (action, object) in
        [("s3:GetBucketTagging", bucket), ("dynamodb:ListTagsOfResource", table)]
    {
        let tags = world.cloud.ask(action, object).to_string();
        assert!(tags.contains("\"new\"") && !tags.contains("\"old\""), "{tags}");
    }
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn a_long_wait_for_our_interface_outlasts_a_listing_that_is_ahead_of_the_refusal() {
    // Polls that take over five minutes, which is all the time that an unnamed blocker gets.
    const POLLS: u32 = 70;
    let world = World::with("vpcs: [{name: main, zone_count: 1, create_bastion: false}]");
    world.cloud.calm();
    let ours = json!({"NetworkInterfaceId": "eni-1", "Description": world.id("vpc/main")});
    world.cloud.fault(json!({
        "do": "answer", "action": "ec2:DescribeNetworkInterfaces", "holding": "vpc-id",
        "result": {"NetworkInterfaces": [ours]}, "times": POLLS,
    }));
    world.cloud.fault(json!({
        "do": "error", "action": "ec2:DeleteVpc", "code": "DependencyViolation", "times": POLLS + 2,
    }));
    world.ok("cleanup TRIAL --yes").says("AWS still holds").says("AWS does not name");
    world.assert_as_before();
}
