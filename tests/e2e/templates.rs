//! What templates learn of the cloud, and the files that they include.

use crate::support::*;

/// It is valid only on a machine in a VPC, and in a region with more zones than `check` assumes.
const ASKING: &str = "
logs:
<% MU::Cloud::AWS.listAZs.each_with_index do |zone, i| %>
- name: <%= cloud %>-<%= i %>-<%= zone %>
<% end %>
firewall_rules:
- name: in-<%= MU.myCloud %>-<%= MU.curRegion %>
  vpc:
    id: <%= MU.myVPC %>
  rules: [{port: 443}]";

#[test]
fn a_plan_asks_the_cloud_once_and_another_machine_reads_the_same_basket() {
    let mut world = World::new();
    let cloud = &world.cloud;
    let vpc =
        cloud.ask("ec2:CreateVpc", json!({"CidrBlock": "10.9.0.0/16"}))["Vpc"]["VpcId"].clone();
    let subnet = cloud.ask("ec2:CreateSubnet", json!({"VpcId": vpc, "CidrBlock": "10.9.1.0/24"}));
    let image = cloud.ask("ec2:DescribeImages", json!({}))["Images"][0]["ImageId"].clone();
    let host = cloud.ask(
        "ec2:RunInstances",
        json!({
            "ImageId": image,
            "MinCount": 1,
            "MaxCount": 1,
            "SubnetId": subnet["Subnet"]["SubnetId"],
            "InstanceType": "t3.micro",
        }),
    );
    let zones = cloud.ask("ec2:DescribeAvailabilityZones", json!({}));
    let zones = items(&zones["AvailabilityZones"]).iter().map(|zone| text(&zone["ZoneName"]));
    let logs = zones.enumerate().map(|(i, zone)| format!("TRIAL-AWS-{i}-{}", zone.to_uppercase()));
    let logs: Vec<_> = logs.collect();
    world.take_stock();

    world.deploy(ASKING, "").exits(2);
    world.set("MUDECK_INSTANCE_ID", text(&host["Instances"][0]["InstanceId"]));
    world.deploy(ASKING, "").exits(0);
    assert!(logs.len() > 3);
    assert_eq!(world.added("logGroups"), logs);
    let group = &world.cloud.accepted("ec2:CreateSecurityGroup")[0];
    assert_eq!(group["VpcId"], vpc);
    assert_eq!(text(&group["GroupName"]).to_uppercase(), "TRIAL-IN-AWS-US-EAST-1");

    world.variables.remove("MUDECK_INSTANCE_ID");
    world.set("AWS_REGION", "eu-west-1");
    world.cloud.refuse("ec2:DescribeAvailabilityZones", "UnauthorizedOperation", "Not again");
    world.assert_settled();
}

#[test]
fn check_says_what_it_assumes() {
    let operator = Operator::new();
    operator.write("basket.yaml", format!("appname: trial\ncredentials: far{ASKING}"));
    operator.write(".aws/config", "[profile far]\nregion = ap-south-1\n");
    let said = operator.ok("check basket.yaml --json");
    let said = said.says("assumes the zones ap-south-1a, ").says("this machine is in vpc-00000000");
    assert_eq!(said.json()["firewall_rules"][0]["name"], "in-AWS-ap-south-1");
    operator.ok("policy basket.yaml").says("ec2:DescribeAvailabilityZones");

    operator.write("basket.yaml", "appname: trial\nlogs: [{name: <%= MU.myVPC || 'out' %>}]");
    let said = operator.ok("check basket.yaml --json").says("this machine is in no VPC");
    assert_eq!(said.json()["logs"][0]["name"], "out");
}

#[test]
fn a_mistake_in_the_text_brings_no_others() {
    let operator = Operator::new();
    operator.run_shell("mkfifo pipe.yaml").exits(0);
    for (resources, expected) in [
        ("logs: [{name: a}", &["not valid YAML"][..]),
        ("logs: <%= include('pipe.yaml') %>", &["a pipe or a device"]),
        ("logs: <%= include('/dev/zero') %>", &["a pipe or a device"]),
        (
            "servers: [{name: a, size: t3.micro, userdata_script: {path: pipe.yaml}}]",
            &["a pipe or a device"],
        ),
        ("servers:\n- name: a\n  size: <%= pick(1) %>\n  sise: 1", &["no Ruby", "`sise`"]),
    ] {
        operator.write("basket.yaml", format!("appname: trial\n{resources}\n"));
        let report = operator.run("check basket.yaml --json").exits(2).json();
        let found = items(&report["diagnostics"]);
        assert_eq!(found.len(), expected.len(), "{report}");
        for (finding, words) in found.iter().zip(expected) {
            assert!(text(&finding["message"]).contains(words), "{report}");
        }
    }
}
