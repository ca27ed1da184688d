//! Each type's keys, and grooms that change them.

use crate::support::*;

fn instance(world: &World) -> Json {
    world.cloud.ask("ec2:DescribeInstances", json!({"InstanceIds": [world.id("server/web")]}))
        ["Reservations"][0]["Instances"][0]
        .clone()
}

#[test]
fn a_replacement_needs_consent_and_is_made_before_the_old_one_goes() {
    let basket = "servers: [{name: web, size: t3.micro, userdata_script: boot.sh, static_ip: \
                  {assign_ip: yes}}]";
    let world = World::new();
    world.write("boot.sh", "echo one");
    world.deploy(basket, "").exits(0);
    let (old, address) = (world.id("server/web"), world.output("server/web", "public_ip"));
    world.write("boot.sh", "echo two");
    world.assert_settled();
    world.groom_to(basket, "").exits(2).says("--allow-replace").says("will not be copied");
    let mark = world.cloud.mark();
    world.groom_to(basket, "--allow-replace --skipsnapshots").exits(0);
    let place = |action| world.cloud.writes(mark).iter().position(|each| each == action).unwrap();
    assert!(place("ec2:RunInstances") < place("ec2:TerminateInstances"));
    assert_ne!(world.added("Instances"), [old]);
    assert_eq!(instance(&world)["PublicIpAddress"], address);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn a_server_is_locked_down_and_changes_in_place() {
    let world = World::with("servers: [{name: web, size: t3.micro, storage: [{size: 5}]}]");
    let launch = world.cloud.accepted("ec2:RunInstances").remove(0);
    assert_eq!(
        json!([launch["MetadataOptions"]["HttpTokens"], launch["DisableApiTermination"]]),
        json!(["required", true])
    );
    assert!(
        items(&launch["BlockDeviceMappings"]).iter().all(|device| device["Ebs"]["Encrypted"]
            == true
            && device["Ebs"]["VolumeType"] == "gp3")
    );
    let first = world.id("server/web");
    world
        .groom_to(
            "servers: [{name: web, size: t3.large, monitoring: no, add_private_ips: 2, storage: \
             [{size: 6}, {size: 7}]}]",
            "",
        )
        .exits(0);
    let changed = instance(&world);
    assert_eq!(
        json!([changed["InstanceId"], changed["InstanceType"], changed["State"]["Name"]]),
        json!([first, "t3.large", "running"])
    );
    assert_eq!(items(&changed["NetworkInterfaces"][0]["PrivateIpAddresses"]).len(), 3);
    let volumes =
        world.cloud.ask("ec2:DescribeVolumes", json!({"VolumeIds": world.added("Volumes")}));
    assert!(
        [6, 7]
            .iter()
            .all(|size| items(&volumes["Volumes"]).iter().any(|volume| volume["Size"] == *size))
    );
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn each_zone_can_have_its_own_nat_gateway() {
    let basket = |each| {
        format!(
            "vpcs: [{{name: main, availability_zones: [us-east-1a, us-east-1b], \
             nat_gateway_multi_az: {each}}}]"
        )
    };
    let world = World::with(&basket(false));
    let way_out = |zone| {
        let filter = json!([
            {
                "Name": "association.subnet-id",
                "Values": [world.id(&format!("vpc/main/subnet/Subnet{zone}Private"))],
            },
        ]);
        let tables = world.cloud.ask("ec2:DescribeRouteTables", json!({"Filters": filter}));
        items(&tables["RouteTables"][0]["Routes"])
            .iter()
            .find_map(|route| route["NatGatewayId"].as_str())
            .unwrap()
            .to_owned()
    };
    assert_eq!(way_out(0), way_out(1));
    world.groom_to(&basket(true), "").exits(0);
    assert_eq!(
        [0, 1].map(way_out),
        [0, 1].map(|zone| world.id(&format!("vpc/main/nat/Subnet{zone}Internet")))
    );
    world.groom_to(&basket(false), "--prune").exits(0);
    assert_eq!((way_out(0), world.added("Addresses").len()), (way_out(1), 1));
    world.assert_cleans_up();
}

#[test]
fn a_subnet_that_is_in_the_way_of_its_replacement_goes_first() {
    let basket = |block| {
        format!("vpcs: [{{name: main, subnets: [{{name: inner, ip_block: 10.9.0.0/{block}}}]}}]")
    };
    let world = World::with(&basket(24));
    world.groom_to(&basket(23), "--allow-replace").exits(0).says("deleted first");
    assert_eq!(
        world.cloud.ask(
            "ec2:DescribeSubnets",
            json!({
                "SubnetIds": world.added("Subnets"),
            })
        )["Subnets"][0]["CidrBlock"],
        "10.9.0.0/23"
    );
    world.assert_cleans_up();
}

#[test]
fn in_a_borrowed_network_the_main_table_says_what_is_public() {
    let mut world = World::new();
    let ask = |action, params| world.cloud.ask(action, params);
    let vpc = ask("ec2:CreateVpc", json!({"CidrBlock": "10.7.0.0/16"}))["Vpc"]["VpcId"].clone();
    let subnet = ask(
        "ec2:CreateSubnet",
        json!({"VpcId": vpc, "CidrBlock": "10.7.1.0/24", "AvailabilityZone": "us-east-1a"}),
    )["Subnet"]["SubnetId"]
        .clone();
    let basket = format!(
        "servers: [{{name: web, size: t3.micro, vpc: {{id: {vpc}, subnet_pref: public}}}}]"
    );
    world.deploy(&basket, "").exits(2).says("no subnet of that VPC is `public`");
    let gateway =
        ask("ec2:CreateInternetGateway", json!({}))["InternetGateway"]["InternetGatewayId"].clone();
    let main = ask(
        "ec2:DescribeRouteTables",
        json!({"Filters": [{"Name": "vpc-id", "Values": [vpc]}]}),
    )["RouteTables"][0]["RouteTableId"]
        .clone();
    ask("ec2:AttachInternetGateway", json!({"VpcId": vpc, "InternetGatewayId": gateway}));
    ask(
        "ec2:CreateRoute",
        json!({"RouteTableId": main, "DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway}),
    );
    world.take_stock();
    world.deploy(&basket, "").exits(0);
    assert_eq!(instance(&world)["SubnetId"], subnet);
    world.assert_cleans_up();
}

#[test]
fn a_domain_takes_every_block_and_upgrades() {
    let basket = |engine| {
        format!(
            "
vpcs: [{{name: main, subnets: [{{name: a, ip_block: 10.9.1.0/24}}, {{name: b, ip_block: \
             10.9.2.0/24}}]}}]
search_domains:
- name: find
  engine_version: OpenSearch_{engine}
  instance_type: r6g.large.search
  instance_count: 2
  zone_aware: true
  dedicated_masters: 3
  vpc: main
  cognito: {{user_pool_id: us-east-1_AbC123, identity_pool_id: \
             'us-east-1:0a1b2c3d-0000-4000-8000-000000000000'}}"
        )
    };
    let world = World::with(&basket("2.17"));
    let domain = || {
        world
            .cloud
            .ask("opensearch:DescribeDomain", json!({"DomainName": world.id("search_domain/find")}))
            ["DomainStatus"]
            .clone()
    };
    let made = domain();
    assert_eq!(
        json!([
            made["ClusterConfig"]["DedicatedMasterCount"],
            made["EncryptionAtRestOptions"]["Enabled"]
        ]),
        json!([3, true])
    );
    assert_eq!(items(&made["VPCOptions"]["SubnetIds"]).len(), 2);
    assert_eq!(made["CognitoOptions"]["RoleArn"], world.output("role/findcognitorole", "arn"));
    world.groom_to(&basket("2.19"), "").exits(0).says("cannot be undone");
    assert_eq!(domain()["EngineVersion"], "OpenSearch_2.19");
    world.groom_to(&basket("2.17"), "").exits(2).says("--allow-replace");
    world.assert_cleans_up();
}

#[test]
fn a_topic_delivers_to_a_queue_with_a_fail_queue() {
    let world = World::with(
        "notifiers: [{name: news, subscriptions: [{resource: jobs}]}]\nmsg_queues: [{name: jobs, \
         failqueue: {create: yes}}]",
    );
    let (topic, url) = (world.id("notifier/news"), world.id("msg_queue/jobs"));
    world.cloud.ask("sns:Publish", json!({"TopicArn": topic, "Message": "hello"}));
    assert!(
        world
            .cloud
            .ask("sqs:ReceiveMessage", json!({"QueueUrl": url}))
            .to_string()
            .contains("hello")
    );
    let attributes = world
        .cloud
        .ask("sqs:GetQueueAttributes", json!({"QueueUrl": url, "AttributeNames": ["All"]}))
        ["Attributes"]
        .clone();
    assert!(text(&attributes["Policy"]).contains(&topic));
    assert!(
        text(&attributes["RedrivePolicy"]).contains(&world.output("msg_queue/jobs-fail", "arn"))
    );
}

#[test]
fn our_tags_follow_the_basket_and_other_peoples_stay() {
    let world = World::with("logs: [{name: app, tags: [{key: old, value: 1}]}]");
    world
        .cloud
        .ask("logs:TagLogGroup", json!({"logGroupName": "TRIAL-APP", "tags": {"theirs": "2"}}));
    world.groom_to("logs: [{name: app, tags: [{key: new, value: 3}]}]", "").exits(0);
    let tags =
        world.cloud.ask("logs:ListTagsLogGroup", json!({"logGroupName": "TRIAL-APP"}))["tags"]
            .clone();
    assert_eq!(json!([tags["old"], tags["theirs"], tags["new"]]), json!([null, "2", "3"]));
}
