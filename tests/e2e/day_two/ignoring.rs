//! `ignore_changes`.

use super::*;

#[test]
fn an_ignored_key_is_set_at_creation_and_then_left_to_others() {
    let basket = |delay, timeout, ignored| {
        format!(
            "msg_queues:\n- {{name: jobs, delay: {delay}, visibility_timeout: {timeout}, \
             ignore_changes: [{ignored}], tags: [{{key: owner, value: ours}}]}}"
        )
    };
    let world = World::with(&basket(5, 30, "delay, tags"));
    let url = &queue_urls(&world)[0];
    let seen = || {
        let [delay, timeout] =
            ["DelaySeconds", "VisibilityTimeout"].map(|name| queue_attribute(&world, url, name));
        format!("{delay} {timeout} {}", text(&queue_tags(&world, url)["owner"]))
    };
    assert_eq!(seen(), "5 30 ours");

    set_queue_attribute(&world, url, "DelaySeconds", "7");
    world.cloud.ask("sqs:TagQueue", json!({"QueueUrl": url, "Tags": {"owner": "theirs"}}));
    world.assert_settled();
    world.groom_to(&basket(6, 60, "delay, tags"), "").exits(0);
    assert_eq!(seen(), "7 60 theirs");

    world.groom_to(&basket(6, 60, "dealy"), "").exits(2).says("did you mean `delay`?");
    world.groom_to(&basket(6, 60, ""), "").exits(0);
    assert_eq!(seen(), "6 60 ours");

    // A new object has no value of others' to keep.
    world
        .groom_to(&basket(8, 60, "delay").replace("jobs,", "jobs, fifo: true,"), "--allow-replace")
        .exits(0);
    assert_eq!(queue_attribute(&world, &queue_urls(&world)[0], "DelaySeconds"), "8");
}

#[test]
fn an_ignored_boot_script_replaces_no_server() {
    let basket = |size, ignored| {
        format!(
            "servers: [{{name: web, size: {size}, userdata_script: {{path: boot.sh}}, \
             ignore_changes: [{ignored}]}}]"
        )
    };
    let world = World::new();
    world.write("boot.sh", "#!/bin/sh\necho one\n");
    world.deploy(&basket("t3.micro", "userdata_script"), "").exits(0);
    world.write("boot.sh", "#!/bin/sh\necho two\n");
    world.groom_to(&basket("t3.small", "userdata_script"), "").exits(0);
    assert_eq!(world.cloud.accepted("ec2:RunInstances").len(), 1);
    world.assert_settled();
    // The server still has the first script, and a plan must know that.
    world.groom_to(&basket("t3.small", ""), "").exits(2).says("--allow-replace");
}
