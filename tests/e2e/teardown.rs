//! What makes a teardown hard. The numbers are those in docs/recovery.md.

use crate::support::*;

const NETWORK: &str = "vpcs: [{name: main, ip_block: 10.9.0.0/16, subnets: [{name: inner, \
                       ip_block: 10.9.1.0/24}]}]\n";

#[test]
fn hazard_01_a_services_interface_is_waited_for_by_name() {
    let world =
        World::with(&format!("{NETWORK}search_domains: [{{name: find, vpc: {{name: main}}}}]"));
    world.cloud.set(json!({"linger_seconds": 90}));
    world.ok("cleanup TRIAL --yes").says("which AWS still holds for our search_domain/find");
    world.assert_as_before();
}

#[test]
fn hazard_01_a_strangers_interface_is_named_and_left() {
    let world = World::with(&format!("{NETWORK}logs: [{{name: app}}]"));
    let made = world
        .cloud
        .ask("ec2:CreateNetworkInterface", json!({"SubnetId": world.id("vpc/main/subnet/inner")}));
    let interface = text(&made["NetworkInterface"]["NetworkInterfaceId"]);
    world
        .run("cleanup TRIAL --yes")
        .exits(1)
        .says(&format!("{interface}, which is not this deploy's"));
    assert_eq!(world.added("NetworkInterfaces"), [interface]);
    assert_eq!(world.added("logGroups"), [""; 0]);
    world.cloud.ask("ec2:DeleteNetworkInterface", json!({"NetworkInterfaceId": interface}));
    world.ok("retry TRIAL");
    world.assert_as_before();
}

#[test]
fn hazard_02_groups_that_admit_each_other_go() {
    let world = World::with(
        "firewall_rules: [{name: a, rules: [{port: 1, sgs: [b]}]}, {name: b, rules: [{port: 2, \
         egress: true, sgs: [a]}]}]",
    );
    let group =
        world
            .cloud
            .ask("ec2:DescribeSecurityGroups", json!({"GroupIds": [world.id("firewall_rule/b")]}))
            ["SecurityGroups"][0]
            .clone();
    assert_eq!(group["IpPermissions"], json!([]));
    assert_eq!(
        group["IpPermissionsEgress"][0]["UserIdGroupPairs"][0]["GroupId"],
        world.id("firewall_rule/a")
    );
    world.assert_cleans_up();
}

/// The cleanup hangs on a topic until the cloud is mended.
fn log_remade_in_mid_cleanup() -> World {
    let world = World::with("logs: [{name: app}]\nnotifiers: [{name: news}]");
    world.cloud.fault(json!({"do": "hang", "action": "sns:DeleteTopic"}));
    world.ok("cleanup TRIAL --yes --detach");
    assert!(eventually(|| world.resource("log/app")["state"] == "deleted"));
    world.cloud.make_untagged_log("TRIAL-APP");
    world
}

#[test]
fn hazard_03_a_log_group_that_comes_back_is_deleted_again() {
    let world = log_remade_in_mid_cleanup();
    world.cloud.mend();
    world.ok("watch TRIAL");
    world.assert_as_before();
}

/// Starts a cleanup, and waits until its final sweep hangs on the listing of queues.
fn hang_in_final_sweep(world: &World) {
    world.cloud.calm();
    let (listing, mark) = ("sqs:ListQueues", world.cloud.mark());
    world.cloud.fault(json!({"do": "hang", "action": listing, "skip": 1, "times": -1}));
    world.ok("cleanup TRIAL --yes --detach");
    let hangs = |call: &Json| call["action"] == listing && call["result"] == "hang";
    assert!(eventually(|| world.cloud.calls(mark).iter().any(hangs)));
}

#[test]
fn a_cleanup_that_is_paused_in_its_final_sweep_is_cleaned_only_once_it_is_resumed() {
    let world = World::with("logs: [{name: app}]");
    hang_in_final_sweep(&world);
    world.ok("pause TRIAL").says("paused");
    assert_eq!(world.status()["state"], "paused");
    world.cloud.mend();
    let mark = world.cloud.mark();
    world.ok("resume TRIAL");
    assert!(world.cloud.count(mark, "sqs:ListQueues") > 0);
    assert_eq!(world.status()["state"], "cleaned");
    world.assert_as_before();
}

#[test]
fn a_cleanup_that_is_cancelled_or_killed_in_its_final_sweep_can_be_finished() {
    for is_killed in [false, true] {
        let world = World::with("logs: [{name: app}]");
        hang_in_final_sweep(&world);
        if is_killed {
            world.signal_worker(nix::sys::signal::Signal::SIGKILL);
        } else {
            world.ok("cancel TRIAL").says("cancelled");
        }
        assert_ne!(world.status()["state"], "cleaned");
        world.cloud.mend();
        world.ok(if is_killed { "resume TRIAL" } else { "cleanup TRIAL --yes" });
        assert_eq!(world.status()["state"], "cleaned");
        world.assert_as_before();
    }
}

#[test]
fn a_cleanup_that_deletes_something_again_sweeps_after_that() {
    let world = log_remade_in_mid_cleanup();
    let mark = world.cloud.mark();
    world.cloud.mend();
    world.ok("watch TRIAL");
    let calls = world.cloud.calls(mark);
    let last = |action: &str| calls.iter().rposition(|call| call["action"] == action).unwrap();
    assert!(last("logs:DeleteLogGroup") < last("sqs:ListQueues"));
    world.assert_as_before();
}

#[test]
fn hazard_04_an_unconfirmed_subscription_is_shown_and_let_be() {
    let world =
        World::with("notifiers: [{name: news, subscriptions: [{endpoint: ops@example.com}]}]");
    world.ok("status TRIAL").says("pending");
    world.assert_settled();
    world.ok("cleanup TRIAL --yes");
    assert!(!world.cloud.writes(0).contains(&"sns:Unsubscribe".to_owned()));
    assert_eq!(world.added("Topics"), [""; 0]);
}

#[test]
fn hazard_05_a_listing_that_fails_is_never_taken_for_empty() {
    let world = World::with("logs: [{name: a}, {name: b}, {name: c}]");
    let throttle = |times| {
        world.cloud.fault(json!({
            "do": "error",
            "action": "logs:DescribeLogGroups",
            "holding": "page-",
            "code": "ThrottlingException",
            "times": times,
        }))
    };
    throttle(3);
    world.assert_settled();
    throttle(-1);
    world.run("cleanup TRIAL --yes").exits(1).says("ThrottlingException");
    assert_eq!(
        (world.status()["state"].as_str(), world.added("logGroups").len()),
        (Some("failed"), 3)
    );
    world.cloud.mend();
    world.assert_cleans_up();
}

#[test]
fn hazard_06_only_the_owning_service_is_believed() {
    let world = World::with("notifiers: [{name: news}]");
    let topic = world.id("notifier/news");
    world.cloud.fault(json!({
        "do": "answer",
        "action": "tag:GetResources",
        "times": -1,
        "result": {"ResourceTagMappingList": [{"ResourceARN": topic}]},
    }));
    world.cloud.ask("sns:DeleteTopic", json!({"TopicArn": topic}));
    world.run("groom TRIAL --noop --exit-code").exits(3).says("deleted outside mudeck");
    let mark = world.cloud.mark();
    world.assert_cleans_up();
    assert_eq!(world.cloud.writes(mark), [""; 0]);
}

#[test]
fn skipcloud_says_that_it_only_forgets_and_calls_no_cloud() {
    let world = World::with("logs: [{name: app}]");
    let mark = world.cloud.mark();
    world.ok("cleanup TRIAL --skipcloud --yes").says("only forgotten, and stays in the cloud");
    assert_eq!(world.cloud.calls(mark).len(), 0);
    assert_eq!(world.added("logGroups").len(), 1);
}
