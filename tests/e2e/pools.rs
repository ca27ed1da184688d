//! What is particular to server pools. `releases` has their instance refreshes.

use crate::support::*;

const POOL: &str = "name: web, size: t3.micro, min_size: 1, max_size: 5";

fn group(world: &World) -> Json {
    let mut reply = world.cloud.ask("autoscaling:DescribeAutoScalingGroups", json!({}));
    reply["AutoScalingGroups"][0].take()
}

#[test]
fn a_count_that_scaling_chose_is_not_drift_and_members_are_rows() {
    let policy = "scaling_policies: [{name: up, type: ChangeInCapacity, adjustment: 1, alarms: [\
                  {name: busy, metric_name: CPUUtilization, statistic: Average, period: 60, \
                  evaluation_periods: 1, threshold: 80, \
                  comparison_operator: GreaterThanThreshold}]}]";
    let basket = |count| format!("server_pools: [{{{POOL}, desired_capacity: {count}, {policy}}}]");
    let world = World::with(&basket(1));
    let alarm = &world.cloud.ask("cloudwatch:DescribeAlarms", json!({}))["MetricAlarms"][0];
    let policies = world.cloud.ask("autoscaling:DescribePolicies", json!({}));
    assert_eq!(alarm["AlarmActions"], json!([policies["ScalingPolicies"][0]["PolicyARN"]]));
    assert_eq!(
        alarm["Dimensions"],
        json!([{"Name": "AutoScalingGroupName", "Value": "TRIAL-WEB"}])
    );

    let scaled = json!({"AutoScalingGroupName": "TRIAL-WEB", "DesiredCapacity": 3});
    world.cloud.ask("autoscaling:SetDesiredCapacity", scaled);
    world.assert_settled();
    world.groom_to(&basket(2), "").exits(0);
    assert!(eventually(|| items(&group(&world)["Instances"]).len() == 2));
    let member = text(&group(&world)["Instances"][0]["InstanceId"]).to_owned();
    world.ok("status TRIAL --json").says(&format!("server_pool/web/member/{member}"));
    world.ok("ssh-config TRIAL").says(&format!("Host TRIAL-WEB-{member}"));
    world.run(&format!("ssh TRIAL web/{member}")).exits(1).says("emulator");
    world.run("power TRIAL stop web --yes").says("`web` has no power switch");
    world.ok("logs TRIAL web").says(&format!("Launching a new EC2 instance: {member}"));
    world.ok(&format!("logs TRIAL web/{member}"));
    assert!(json!(world.cloud.calls(0)).to_string().contains("ec2:GetConsoleOutput"));
    world.assert_cleans_up();
}

#[test]
fn a_launch_that_fails_shows_the_reason_and_a_fix_goes_on() {
    const REASON: &str = "You have requested more vCPU capacity than your current vCPU limit of \
                          384 allows for the instance bucket that the specified instance type \
                          belongs to.";
    let (world, basket) = (World::new(), format!("server_pools: [{{{POOL}}}]"));
    world.cloud.set(json!({"pool_launch_failure": REASON}));
    world.deploy(&basket, "").exits(1).says(REASON);
    world.cloud.set(json!({"pool_launch_failure": ""}));
    world.groom_to(&basket.replace("t3.micro", "t3.small"), "").exits(0);
    // The old template may have launched a member meanwhile, which is still terminating.
    let members = group(&world)["Instances"].take();
    let serving = items(&members).iter().filter(|member| member["LifecycleState"] == "InService");
    assert_eq!(Vec::from_iter(serving.map(|member| &member["InstanceType"])), ["t3.small"]);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn mus_basis_a_servers_image_and_protection_are_heeded() {
    let world = World::with(
        "servers: [{name: model, size: t3.micro, create_image: {image_then_destroy: true}}]
server_pools:
- name: web
  min_size: 2
  max_size: 2
  scale_in_protection: 1
  basis: {launch_config: {size: t3.small, server: model, spot_price: '0.05'}}",
    );
    let template = &world.cloud.accepted("ec2:CreateLaunchTemplate")[0]["LaunchTemplateData"];
    assert_eq!(template["ImageId"], json!(world.added("Images")[0]));
    assert_eq!(template["InstanceType"], "t3.small");
    assert_eq!(template["InstanceMarketOptions"]["SpotOptions"]["MaxPrice"], "0.05");
    let members = group(&world)["Instances"].take();
    assert_eq!(items(&members).iter().filter(|it| it["ProtectedFromScaleIn"] == true).count(), 1);
    world.assert_settled();
    world.assert_cleans_up_with_snapshots();
}
