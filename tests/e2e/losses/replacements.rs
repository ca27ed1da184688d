//! The old object stays until its successor is ready, and there is always a way on or back.

use super::*;

#[test]
fn loss_01_a_replacement_that_fails_or_is_killed_leaves_the_old_table() {
    each_of(&["refused", "killed"], 2, |how| {
        let world = with_orders("");
        if *how == "refused" {
            world.cloud.refuse("dynamodb:CreateTable", "AccessDeniedException", "not allowed");
            world.groom_to(&table("day", ""), "--allow-replace").exits(1);
            world.cloud.mend();
        } else {
            world.freeze_after("dynamodb:CreateTable");
            world.groom_to(&table("day", ""), "--allow-replace --detach").exits(0);
            world.kill_at_freeze();
        }
        refused(&world, 2, || world.run("groom TRIAL --yes")).says("--allow-replace");
        world.ok("groom TRIAL --revision 1 --yes");
        assert!(has_row(&world, ORDERS));
        assert_eq!(world.added("Tables"), [ORDERS]);
        world.assert_settled();
    });
}

#[test]
fn loss_03_a_rollback_takes_only_what_its_own_run_made() {
    let world = with_orders(SERVER);
    let server = world.id("server/web");
    world.ok("cleanup TRIAL --keep orders --keep server/web --yes");
    world.cloud.refuse("sns:CreateTopic", "AuthorizationError", "not allowed");
    let more = "logs: [{name: app}]\nnotifiers: [{name: news}]";
    world.deploy(&format!("{}{SERVER}\n{more}", table("id", "")), "--cleanup-on-failure").exits(1);
    assert!(has_row(&world, ORDERS));
    assert_eq!((world.added("Instances"), world.added("logGroups").len()), (vec![server], 0));
}

#[test]
fn loss_13_a_balancer_that_turns_classic_is_replaced() {
    let basket = |classic| {
        format!(
            "vpcs: [{{name: main, subnets: [{{name: a, ip_block: 10.9.1.0/24}}, {{name: b, \
             ip_block: 10.9.2.0/24}}]}}]
loadbalancers:
- name: front
  classic: {classic}
  private: true
  vpc: {{name: main, subnet_pref: all}}
  healthcheck: {{target: 'HTTP:80/health'}}
  listeners: [{{lb_protocol: HTTP, lb_port: 80}}]"
        )
    };
    let world = World::with(&basket(false));
    refused(&world, 2, || world.groom_to(&basket(true), "--prune")).says("--allow-replace");
    let said = world.groom_to(&basket(true), "--prune --allow-replace").exits(0);
    assert!(!said.errors.contains("outside mudeck") && !said.out.contains("outside mudeck"));
    let listings = ["LoadBalancers", "TargetGroups", "LoadBalancerDescriptions"];
    assert_eq!(listings.map(|listing| world.added(listing).len()), [0, 0, 1]);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn loss_18_a_replaced_bucket_that_holds_objects_can_be_taken_back_or_emptied() {
    let renamed = "buckets: [{name: files, scrub_mu_isms: true}]";
    let world = World::with("buckets: [{name: files}]");
    let old = world.id("bucket/files");
    put_object(&world, &old, "report");
    world.groom_to(renamed, "--allow-replace").exits(1).says("will stay").says("--empty-buckets");
    assert_eq!(world.added("Buckets").len(), 2);

    world.ok("groom TRIAL --revision 1 --yes").says("taken back");
    assert_eq!(world.added("Buckets"), [old.as_str()]);
    assert_eq!(world.added("Objects"), [format!("{old}/report")]);

    world.groom_to(renamed, "--allow-replace --empty-buckets").exits(0);
    assert_eq!(world.added("Buckets"), ["trial-devfiles"]);
    world.assert_settled();
}
