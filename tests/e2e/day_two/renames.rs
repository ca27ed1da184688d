//! `renamed_from`, beyond what the contract tries on every type.

use std::collections::BTreeSet;

use super::*;

const BEFORE: &str = "msg_queues: [{name: jobs, failqueue: {create: true}}]";
const AFTER: &str = "msg_queues: [{name: tasks, renamed_from: jobs, failqueue: {create: true}}]";

#[test]
fn a_rename_that_is_killed_is_resumed_or_cleaned_up_without_its_record() {
    for has_record in [true, false] {
        let mut world = World::with(BEFORE);
        let before = queue_urls(&world);
        world.freeze_after("sqs:TagQueue");
        world.groom_to(AFTER, "--detach").exits(0);
        world.kill_at_freeze();
        if has_record {
            world.ok("resume TRIAL");
            assert_eq!(queue_urls(&world), before);
            let part = |url: &String| text(&queue_tags(&world, url)["MU-PART"]).to_owned();
            let parts: BTreeSet<_> = before.iter().map(part).collect();
            assert_eq!(Vec::from_iter(parts), ["msg_queue/tasks", "msg_queue/tasks-fail"]);
            world.assert_settled();
        } else {
            world.move_to("other");
        }
        world.ok("cleanup TRIAL --yes --ignoremaster");
        world.assert_as_before();
    }
}

#[test]
fn the_key_may_be_dropped_and_the_old_name_used_again() {
    let world = World::with("msg_queues: [{name: jobs}]");
    let first = queue_urls(&world).remove(0);
    let both = "msg_queues: [{name: tasks, renamed_from: jobs}, {name: jobs}]";
    world.groom_to(both, "").exits(2).says("the basket still has msg_queue/jobs");
    let renamed = "msg_queues: [{name: tasks, renamed_from: jobs}]";
    world.groom_to(renamed, "--only tasks").exits(2).says("--only");
    world.groom_to(renamed, "").exits(0).says("msg_queue/jobs");
    world.groom_to("msg_queues: [{name: tasks}]", "").exits(0).says("No changes");

    world.groom_to("msg_queues: [{name: tasks}, {name: jobs}]", "").exits(0);
    assert_eq!(queue_tags(&world, &first)["MU-PART"], "msg_queue/tasks");
    assert_eq!(queue_urls(&world).len(), 2);
    world.assert_settled();
    world.assert_cleans_up();
}
