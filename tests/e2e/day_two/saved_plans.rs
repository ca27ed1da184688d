//! A plan in a file: what it holds, and each way in which it goes stale.

use super::*;

fn queue(keys: &str) -> String {
    format!("msg_queues: [{{name: jobs, {keys}}}]")
}

#[test]
fn a_saved_plan_holds_its_files_and_no_secret_in_plain_text() {
    const BASKET: &str = "parameters: [{name: token}]
buckets: [{name: site, upload: [{source: pages, destination: /}]}]
servers: [{name: web, size: t3.micro, userdata_script: {path: boot.sh, use_erb: true}}]";
    let mut world = World::new();
    world.basket(BASKET);
    world.write("pages/index.html", "as reviewed");
    world.write("boot.sh", "#!/bin/sh\necho <%= token %>\n");
    let said = world.ok("plan basket.yaml --id TRIAL -p token=hunter2-token --out saved.plan");
    let saved = std::fs::read(world.path("saved.plan")).unwrap();
    assert!(!format!("{said:?}{}", String::from_utf8_lossy(&saved)).contains("hunter2"));
    world.run("plan basket.yaml -p token=x --out boot.sh").exits(2).says("is there already");

    world.write("pages/index.html", "edited since");
    world.run_shell("rm basket.yaml boot.sh; head -c -9 saved.plan >cut.plan").exits(0);
    world.run("apply cut.plan --yes").exits(2).says("cannot read the plan");
    for flag in ["-p token=other", "--skipsnapshots"] {
        world.run(&format!("apply saved.plan {flag} --yes")).exits(2).says("applied as it is");
    }
    world.run("apply saved.plan -e prod --yes").exits(2).says("this plan is for TRIAL");
    world.run("apply saved.plan").exits(2).says("--yes");
    world.move_to("other");
    world.run("apply saved.plan --yes").exits(2).says("cannot read the plan");
    world.move_to("home");
    world.assert_as_before();

    world.ok("apply saved.plan --yes");
    let page =
        world.cloud.ask("s3:HeadObject", json!({"Bucket": "trial-site", "Key": "index.html"}));
    assert_eq!(page["ContentLength"], "as reviewed".len());
    assert_eq!(world.added("Instances").len(), 1);
    world.run("apply saved.plan --yes").exits(1).says("has moved on");
    world.assert_cleans_up();
}

#[test]
fn a_saved_plan_is_refused_after_drift_and_when_a_guard_fails() {
    let world = World::with(&format!("{}\nlogs: [{{name: app}}]", queue("delay: 5")));
    let url = &queue_urls(&world)[0];
    let is_refused = |reason: &str| {
        let mark = world.cloud.mark();
        world.run("apply saved.plan --yes").exits(1).says(reason);
        assert_eq!(world.cloud.writes(mark), [""; 0]);
    };
    world.basket(&format!("{}\nlogs: [{{name: app}}]", queue("delay: 9")));
    world.ok("plan basket.yaml --out saved.plan");
    set_queue_attribute(&world, url, "DelaySeconds", "7");
    is_refused("msg_queue/jobs has drifted: delay");
    set_queue_attribute(&world, url, "DelaySeconds", "5");
    world.ok("apply saved.plan --yes");
    assert_eq!(queue_attribute(&world, url, "DelaySeconds"), "9");

    world.basket("logs: [{name: app}]");
    world.ok("plan basket.yaml --prune --out saved.plan");
    world.cloud.ask("sqs:TagQueue", json!({"QueueUrl": url, "Tags": {"MU-PROTECT": "true"}}));
    is_refused("protect");
    world.cloud.ask("sqs:UntagQueue", json!({"QueueUrl": url, "TagKeys": ["MU-PROTECT"]}));
    let user = "appname: user\nnotifiers: [{name: news, subscriptions: [{resource: {type: \
                msg_queue, name: jobs, app: trial}}]}]";
    world.write("user.yaml", user);
    world.ok("apply user.yaml --id USER --yes");
    is_refused("USER");

    // A plan that is refused leaves no older one for a script's next step to apply.
    world.run("plan basket.yaml --prune --out saved.plan").exits(1);
    assert!(!world.path("saved.plan").exists());
}

#[test]
fn a_saved_first_deploy_is_refused_once_the_app_or_what_it_uses_has_changed() {
    let world = World::new();
    let core = |word| format!("appname: core\nlogs: [{{name: a}}]\noutputs: {{word: {word}}}");
    world.write("core.yaml", core("one"));
    world.ok("plan core.yaml --out late.plan");
    world.ok("apply core.yaml --yes");
    world.run("apply late.plan --yes").exits(1).says(&whole_id(&world, "CORE"));

    world.basket(&queue("tags: [{key: word, value: '{{@core.word}}'}]"));
    world.ok("plan basket.yaml --out saved.plan");
    world.write("core.yaml", core("two"));
    world.ok("apply core.yaml --yes");
    world.run("apply saved.plan --yes").exits(1).says("the output `word` of CORE");
    assert_eq!((world.added("logGroups").len(), queue_urls(&world).len()), (1, 0));
}
