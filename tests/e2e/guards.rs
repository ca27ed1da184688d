//! What mudeck refuses to touch, and what it keeps to itself.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn another_account_than_those_allowed_is_refused() {
    let world = World::new();
    world
        .deploy("allowed_accounts: [012345670123]\nlogs: [{name: app}]", "")
        .exits(2)
        .says("only 012345670123");
    assert_eq!(world.cloud.writes(0), [""; 0]);
    world.deploy("allowed_accounts: [123456789012]\nlogs: [{name: app}]", "").exits(0);
}

#[test]
fn what_is_protected_is_not_pruned_replaced_or_cleaned_up() {
    let world = World::with("msg_queues: [{name: jobs, protect: true}]");
    let mark = world.cloud.mark();
    world.groom_to("logs: [{name: app}]", "--prune").exits(1).says("is protected");
    world
        .groom_to("msg_queues: [{name: jobs, fifo: true}]", "--allow-replace")
        .exits(1)
        .says("is protected");
    world.run("cleanup TRIAL --yes").exits(1).says("--unprotect msg_queue/jobs");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    world.ok("cleanup TRIAL --unprotect jobs --yes");
    world.assert_as_before();
}

#[test]
fn a_strangers_name_is_refused_and_so_is_one_that_a_stranger_took_later() {
    let (mut world, basket) = (World::new(), "logs: [{name: app, scrub_mu_isms: true}]");
    let name = json!({"logGroupName": "app"});
    world.cloud.ask("logs:CreateLogGroup", name.clone());
    world.deploy(basket, "").exits(1).says("belongs to someone else");
    world.cloud.ask("logs:DeleteLogGroup", name.clone());
    world.deploy(basket, "").exits(0);
    world.cloud.ask("logs:DeleteLogGroup", name);
    world.cloud.make_untagged_log("app");
    world.take_stock();
    world.run("groom TRIAL --yes").exits(1).says("belongs to someone else");
    world.assert_cleans_up();
}

#[test]
fn another_owners_deploy_takes_ignoremaster() {
    let mut world = World::with("logs: [{name: app}]");
    world.set("MUDECK_OWNER", "somebody-else");
    world.run("cleanup TRIAL --yes").exits(2).says("--ignoremaster");
    world.ok("cleanup TRIAL --yes -i");
    world.assert_as_before();
}

#[test]
fn cleanup_spares_the_machine_that_it_runs_on_and_its_way_out() {
    let mut world = World::with(
        "vpcs: [{name: main, availability_zones: [us-east-1a]}]\nservers: [{name: jump, size: \
         t3.micro, vpc: main}]\nlogs: [{name: app}]",
    );
    let (own, subnet) = (world.id("server/jump"), world.id("vpc/main/subnet/Subnet0Private"));
    let image = &world.cloud.accepted("ec2:RunInstances")[0]["ImageId"];
    let guest = world.cloud.ask(
        "ec2:RunInstances",
        json!({
            "ImageId": image,
            "MinCount": 1,
            "MaxCount": 1,
            "SubnetId": subnet,
            "InstanceType": "t3.micro",
        }),
    );
    world.set("MUDECK_INSTANCE_ID", text(&guest["Instances"][0]["InstanceId"]));
    world.run("cleanup TRIAL --yes").exits(1).says("vpc/main is this machine's way out");
    world.set("MUDECK_INSTANCE_ID", own);
    world.run("cleanup TRIAL --yes").exits(1).says("--keep server/jump");
    world.ok("cleanup TRIAL --keep server/jump --yes");
    assert_eq!(
        ["Instances", "NatGateways", "logGroups"].map(|listing| world.added(listing).len()),
        [2, 1, 0]
    );
    assert!(world.path("home/deploys/TRIAL/keys/id_ed25519").exists());
}

#[test]
fn what_another_deploy_refers_to_is_not_deleted() {
    let world = World::with("vpcs: [{name: main, create_standard_subnets: no}]");
    world.write(
        "tenant.yaml",
        "appname: tenant\nfirewall_rules: [{name: door, vpc: {name: main, deploy_id: TRIAL}}]",
    );
    world.ok("deploy tenant.yaml --id TENANT --yes");
    world.run("cleanup TRIAL --yes").exits(1).says("firewall_rule/door of the deploy TENANT");
    world.groom_to("logs: [{name: app}]", "--prune").exits(1).says("TENANT");
    world.ok("cleanup TENANT --yes");
    world.assert_cleans_up();
}

#[test]
fn a_worker_stops_at_a_change_that_was_not_approved() {
    let basket = |days| {
        format!(
            "notifiers: [{{name: news, tags: [{{key: days, value: {days}}}]}}]\nlogs: [{{name: \
             app, dependencies: [{{type: notifier, name: news}}]}}]"
        )
    };
    let world = World::with(&basket(1));
    world.freeze_after("sns:TagResource");
    world.groom_to(&basket(2), "--detach").exits(0);
    world.cloud.await_freeze();
    world.cloud.ask("logs:DeleteLogGroup", json!({"logGroupName": "TRIAL-APP"}));
    world.cloud.mend();
    world.run("watch TRIAL").exits(1).says("not in the approved plan");
    assert_eq!(world.added("logGroups"), [""; 0]);
}

#[test]
fn arns_are_in_the_regions_partition() {
    for (region, partition) in [("us-gov-west-1", "aws-us-gov"), ("cn-north-1", "aws-cn")] {
        let mut world = World::new();
        world.cloud.region = region;
        world.take_stock();
        let basket = "
search_domains: [{name: find, policies: [{name: own, permissions: [es:ESHttpGet]}]}]
notifiers: [{name: news, subscriptions: [{resource: jobs}]}]
msg_queues: [{name: jobs}]";
        world.deploy(basket, &format!("-r {region}")).exits(0);
        let sent = json!(world.cloud.calls(0)).to_string();
        assert!(
            sent.contains(&format!("arn:{partition}:es:{region}:"))
                && sent.contains(&format!("arn:{partition}:sns:{region}:"))
        );
        assert!(!sent.contains("arn:aws:"));
        world.assert_cleans_up();
    }
}

#[test]
fn a_basket_spans_regions_and_profiles() {
    let mut world = World::new();
    world.write(
        ".aws/config",
        "[profile far]\nregion = eu-west-1\naws_access_key_id = far\naws_secret_access_key = \
         test\n",
    );
    world
        .deploy(
            "logs: [{name: near}, {name: west, region: us-west-2}, {name: far, credentials: far}]",
            "",
        )
        .exits(0);
    assert_eq!(world.status()["regions"], json!(["eu-west-1", "us-east-1", "us-west-2"]));
    assert!(
        world
            .cloud
            .calls(0)
            .iter()
            .all(|call| (call["key"] == "far") == (call["region"] == "eu-west-1"))
    );
    world.ok("cleanup TRIAL --regions us-west-2 --yes");
    for (region, left) in
        [("us-east-1", &["TRIAL-NEAR"][..]), ("us-west-2", &[]), ("eu-west-1", &["TRIAL-FAR"])]
    {
        world.cloud.region = region;
        assert_eq!(world.added("logGroups"), left);
    }
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.added("logGroups"), [""; 0]);
}

#[test]
fn secrets_reach_the_cloud_and_no_journal_log_or_screen() {
    let mut world = World::new();
    world.set("AWS_SECRET_ACCESS_KEY", "hunter2");
    world.write("boot.sh", "#!/bin/sh\necho hunter2\n");
    let basket = "
servers: [{name: web, size: t3.micro, userdata_script: boot.sh}]
notifiers: [{name: \
                  news, subscriptions: [{endpoint: 'https://hook:hunter2@example.com/in'}]}]";
    let mut shown = format!(
        "{:?}",
        [
            world.deploy(basket, "--noop"),
            world.deploy(basket, "").exits(0),
            world.ok("status TRIAL --json")
        ]
    );
    for file in ["journal.jsonl", "diagnostics.log"] {
        shown += &std::fs::read_to_string(world.path("home/deploys/TRIAL").join(file)).unwrap();
    }
    let user_data = world.cloud.accepted("ec2:RunInstances")[0]["UserData"].clone();
    assert!(
        shown.contains("ec2:RunInstances")
            && !shown.contains("hunter2")
            && !shown.contains(text(&user_data))
    );
    assert!(text(&world.cloud.accepted("sns:Subscribe")[0]["Endpoint"]).contains("hunter2"));
    assert_eq!(world.path("home").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_team_shares_the_journal_but_not_the_keys() {
    let world = World::new();
    world.run_shell("mkdir -m 2770 home").exits(0);
    world.deploy("servers: [{name: web, size: t3.micro}]", "").exits(0);
    let mode = |file| {
        world.path("home/deploys/TRIAL").join(file).metadata().unwrap().permissions().mode() & 0o777
    };
    assert_eq!(["journal.jsonl", "keys/id_ed25519"].map(mode), [0o660, 0o600]);
}
