//! `cloud_id`: a resource that is an object which somebody made by hand.

use crate::support::*;

fn ports(world: &World, group: &str) -> Vec<String> {
    let reply = world.cloud.ask("ec2:DescribeSecurityGroups", json!({"GroupIds": [group]}));
    let rules = items(&reply["SecurityGroups"][0]["IpPermissions"]);
    rules.iter().map(|rule| rule["FromPort"].to_string()).collect()
}

fn attribute(world: &World, queue: &str, name: &str) -> String {
    let asked = json!({"QueueUrl": queue, "AttributeNames": [name]});
    text(&world.cloud.ask("sqs:GetQueueAttributes", asked)["Attributes"][name]).to_owned()
}

#[test]
fn objects_on_aws_are_adopted_changed_and_used_behind_one_plan() {
    let mut world = World::new();
    let make = |action: &str, settings: Json, pointer: &str| {
        text(world.cloud.ask(action, settings).pointer(pointer).unwrap()).to_owned()
    };
    let vpc = make("ec2:CreateVpc", json!({"CidrBlock": "10.7.0.0/16"}), "/Vpc/VpcId");
    let subnet = json!({"VpcId": vpc, "CidrBlock": "10.7.1.0/24"});
    let subnet = make("ec2:CreateSubnet", subnet, "/Subnet/SubnetId");
    let group = json!({"GroupName": "front", "Description": "by hand", "VpcId": vpc});
    let group = make("ec2:CreateSecurityGroup", group, "/GroupId");
    let settings = json!({"DelaySeconds": "5", "VisibilityTimeout": "90"});
    let queue = json!({"QueueName": "old-jobs", "Attributes": settings});
    let queue = make("sqs:CreateQueue", queue, "/QueueUrl");
    make(
        "sqs:CreateQueue",
        json!({"QueueName": "theirs", "tags": {"MU-ID": "OTHER"}}),
        "/QueueUrl",
    );
    let rule = json!({
        "GroupId": group,
        "IpProtocol": "tcp",
        "FromPort": 22,
        "ToPort": 22,
        "CidrIp": "10.0.0.0/8",
    });
    world.cloud.ask("ec2:AuthorizeSecurityGroupIngress", rule);
    world.cloud.ask("s3:CreateBucket", json!({"Bucket": "old-files"}));
    world.take_stock();

    let arn = attribute(&world, &queue, "QueueArn");
    let basket = |visibility: &str| {
        format!(
            "vpcs: [{{name: core, cloud_id: {vpc}}}]
firewall_rules:
- {{name: web, cloud_id: {group}, vpc: {{name: core}}, rules: [{{port: 443, hosts: [10.0.0.0/8]}}]}}
buckets: [{{name: files, cloud_id: old-files}}]
msg_queues:
- {{name: jobs, cloud_id: '{arn}', delay: 9{visibility}}}
- {{name: feed, tags: [{{key: to, value: '{{{{msg_queue/jobs}}}}'}}]}}"
        )
    };
    let (mark, whole) = (world.cloud.mark(), basket(""));
    for (resources, refusal) in [
        ("msg_queues: [{name: a, cloud_id: absent}]", "has no msg_queue `absent` to adopt"),
        ("msg_queues: [{name: a, cloud_id: theirs}]", "belongs to the deploy OTHER"),
        ("buckets: [{name: a, cloud_id: x}, {name: b, cloud_id: x}]", "has this `cloud_id` too"),
        (
            &format!(
                "msg_queues: [{{name: a, cloud_id: old-jobs}}, {{name: b, cloud_id: '{arn}'}}]"
            ),
            "can be only one resource",
        ),
        // Only the cloud's answer leads to this branch.
        (
            "<% if MU::Cloud::AWS.listAZs.size > 3 %>\nmsg_queues: [{name: a, cloud_id: \
             absent}]\n<% end %>",
            "has no msg_queue `absent` to adopt",
        ),
        (&whole, "would delete what the basket does not list"),
    ] {
        world.deploy(resources, "").exits(2).says(refusal);
    }
    let other_block = format!("vpcs: [{{name: a, cloud_id: {vpc}, ip_block: 10.7.0.0/17}}]");
    world.deploy(&other_block, "").exits(1).says("would replace");
    world.basket(&whole);
    let plan = world.ok("plan basket.yaml --id TRIAL --prune --out saved").says("5 to adopt");
    plan.says(&subnet).says("5 -> 9").says("tcp 22").says("msg_queue/jobs keeps what");
    assert_eq!(world.cloud.writes(mark), [""; 0]);

    world.freeze_after("sqs:TagQueue");
    world.ok("apply saved --yes --detach");
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    assert_eq!(world.census().into_values().sum::<usize>(), 1, "{:?}", world.additions());
    let feed = json!({"QueueUrl": world.id("msg_queue/feed")});
    assert_eq!(world.cloud.ask("sqs:ListQueueTags", feed)["Tags"]["to"], "old-jobs");
    let settings = || ["DelaySeconds", "VisibilityTimeout"].map(|it| attribute(&world, &queue, it));
    assert_eq!(
        (settings(), ports(&world, &group)),
        (["9".into(), "90".into()], vec!["443".into()])
    );
    world.assert_settled();

    world.groom_to(&whole.replace(&arn, "theirs"), "").exits(2).says("already, and not `theirs`");
    let key = regex::Regex::new(", cloud_id: [^,}]+").unwrap();
    world.groom_to(&key.replace_all(&whole, ""), "").exits(0).says("No changes");
    world.run("cleanup TRIAL --yes").exits(1).says("is protected");
    world.groom_to(&basket(", visibility_timeout: 30"), "").exits(0);
    assert_eq!(settings(), ["9", "30"]);
}

#[test]
fn a_rollback_keeps_what_was_adopted_and_a_groom_adopts_on_google() {
    let mut world = World::new();
    let (project, top) = ("projects/trial-project", "project: trial-project\n");
    let network = format!("{project}/global/networks/corp");
    let subnet = json!({"name": "inner", "network": network, "ipCidrRange": "10.9.0.0/24"});
    for (collection, body) in [
        ("global/networks", json!({"name": "corp", "autoCreateSubnetworks": false})),
        ("regions/europe-west1/subnetworks", subnet),
    ] {
        let link = format!("/compute/v1/{project}/{collection}");
        world.cloud.ask("google:call", json!({"link": link, "body": body}));
    }
    world.cloud.ask("logs:CreateLogGroup", json!({"logGroupName": "/app/web"}));
    world.take_stock();

    let on_aws = "logs: [{name: web, cloud_id: /app/web}]\nmsg_queues: [{name: jobs}]";
    world.cloud.refuse("sqs:CreateQueue", "InvalidAttributeValue", "not today");
    world.deploy(on_aws, "--cleanup-on-failure").exits(1);
    world.assert_as_before();
    world.cloud.mend();
    world.run("deploy basket.yaml --yes").exits(2).says("mudeck groom TRIAL --revive");

    let subnets = "[{name: private, ip_block: 10.9.0.0/24, availability_zone: europe-west1}]";
    let on_google =
        format!("vpcs: [{{name: main, cloud: Google, cloud_id: corp, subnets: {subnets}}}]");
    world.groom_to(&format!("{top}{on_aws}\n{on_google}"), "--revive").exits(0).says("2 to adopt");
    assert_eq!(world.census().into_values().sum::<usize>(), 1, "{:?}", world.additions());
    let found =
        world.cloud.ask("google:look", json!({"link": format!("{project}/global/networks")}));
    assert_eq!(
        Vec::from_iter(items(&found).iter().map(|it| text(&it["name"]))),
        ["corp", "default"]
    );
    assert!(world.id("vpc/main").contains("/networks/corp#"));
    world.assert_settled();
}
