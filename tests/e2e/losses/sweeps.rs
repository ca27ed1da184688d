//! `cleaned` means that nothing with the deploy's id is left but what the report lists.

use super::*;

#[test]
fn loss_14_a_restored_home_folder_still_cleans_up_everything() {
    let world = World::with("logs: [{name: app}]");
    world.run_shell("cp -a home backup").exits(0);
    let more = format!("logs: [{{name: app}}]\nmsg_queues: [{{name: jobs}}]\n{SERVER}");
    world.groom_to(&more, "").exits(0);
    world.run_shell("rm -r home && mv backup home").exits(0);
    world.ok("cleanup TRIAL --noop").says("msg_queue/jobs").says("server/web");
    world.assert_cleans_up();
    assert_eq!(world.status()["state"], "cleaned");
}

#[test]
fn loss_14_a_cleanup_of_one_type_or_region_with_no_record_is_not_the_end() {
    each_of(&["--types logs", "--regions us-east-1"], 2, |narrowing| {
        let mut world = World::new();
        world.set("MUDECK_OWNER", "ci");
        let basket = "logs: [{name: app}]\nmsg_queues: [{name: jobs, region: us-west-2}]";
        world.deploy(basket, "").exits(0);
        world.move_to("fresh");
        world.ok(&format!("cleanup TRIAL {narrowing} --yes"));
        assert_eq!(world.additions(), ["Queues TRIAL-JOBS"]);
        assert_ne!(world.status()["state"], "cleaned");
        world.ok("cleanup TRIAL --regions us-east-1,us-west-2 --yes");
        assert_eq!(world.status()["state"], "cleaned");
        world.assert_as_before();
    });
}

#[test]
fn a_role_that_may_touch_only_the_baskets_own_types_still_cleans_up() {
    let world = World::with("logs: [{name: app}]");
    world.cloud.refuse("(?!logs:|sts:).*", "AccessDenied", "not authorized");
    world.ok("cleanup TRIAL --yes").says("could not read all the");
    assert_eq!(world.status()["state"], "cleaned");
    world.assert_as_before();
}
