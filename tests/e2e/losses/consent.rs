//! Protection, flags, snapshots and secrets: nothing is lost that the operator did not agree to.

use super::*;

#[test]
fn loss_02_a_cleanup_of_one_type_takes_no_other() {
    let world = with_orders("logs: [{name: app}]");
    world.ok("cleanup TRIAL --types logs --yes");
    assert!(has_row(&world, ORDERS));
    assert_eq!(world.added("logGroups"), [""; 0]);
    assert_ne!(world.status()["state"], "cleaned");
}

#[test]
fn loss_08_protection_counts_from_the_groom_that_adds_it() {
    let (world, changed) = (with_orders(""), table("day", ", protect: true"));
    refused(&world, 1, || world.groom_to(&changed, "--allow-replace")).says("is protected");
    assert!(has_row(&world, ORDERS));
}

#[test]
fn loss_09_imaging_and_destroying_a_server_is_a_deletion() {
    let world = World::with("servers: [{name: web, size: t3.micro, protect: true}]");
    let imaged = "servers: [{name: web, size: t3.micro, create_image: {image_then_destroy: true, \
                  image_exclude_storage: true}}]";
    refused(&world, 1, || world.groom_to(imaged, "")).says("is protected");

    world.groom_to(SERVER, "").exits(0);
    let plan = world.groom_to(imaged, "--noop --json").exits(0).json();
    let server = world.id("server/web");
    let step = items(&plan["steps"]).iter().find(|step| step["name"] == server).unwrap();
    assert_eq!([&step["action"], &step["cautions"][0]["kind"]], ["delete", "data"]);
    world.groom_to(imaged, "").exits(0);
    let images = world.added("Images").len();
    assert_eq!((world.added("Instances").len(), images), (0, 1));
    assert_eq!(world.cloud.accepted("ec2:CreateSnapshot").len(), 1);
}

#[test]
fn loss_10_a_server_whose_launch_was_never_answered_gets_its_snapshot() {
    let world = World::with(SERVER);
    world.freeze_after("ec2:RunInstances");
    // A new profile would have the first launch refused, so this one shares the first's.
    let second = "}, {name: late, size: t3.micro, generate_iam_role: false, iam_role: web}]";
    world.groom_to(&SERVER.replace("}]", second), "--detach").exits(0);
    world.kill_at_freeze();
    world.ok("cleanup TRIAL --yes").says("final snapshot");
    assert_eq!(["Instances", "Snapshots"].map(|listing| world.added(listing).len()), [0, 2]);
}

#[test]
fn loss_11_a_server_has_stopped_before_its_final_snapshot() {
    let world = World::with(SERVER);
    let server = json!({"InstanceIds": [world.id("server/web")]});
    world.cloud.fault(json!({"do": "freeze_before", "action": "ec2:CreateSnapshot"}));
    world.ok("cleanup TRIAL --yes --detach");
    world.cloud.await_freeze();
    let described = world.cloud.ask("ec2:DescribeInstances", server);
    assert_eq!(described["Reservations"][0]["Instances"][0]["State"]["Name"], "stopped");
    world.cloud.mend();

    let closing = world.ok("watch TRIAL");
    let snapshot = world.added("Snapshots").remove(0);
    let left = world.ok("list --json").json()["deploys"][0]["left"][0].clone();
    assert_eq!(left["cloud_ids"], json!([snapshot]));
    let command = text(&left["command"]);
    for said in [closing, world.ok("list")] {
        said.says("may still be billed").says(&snapshot).says(command);
    }
    world.ok(&format!("{} --yes", command.strip_prefix("mudeck ").unwrap()));
    world.assert_as_before();
}

#[test]
fn loss_15_a_secret_stays_encrypted_after_its_resource_is_switched_off() {
    let basket = "
parameters: [{name: word, default: none}, {name: with, default: all}]
logs: [{name: app}]
<% if with == 'all' %>
RESOURCE
<% end %>";
    let users = [
        "servers: [{name: web, size: t3.micro, secrets: {token: <%= word %>}}]",
        "notifiers: [{name: news, subscriptions: [{endpoint: 'https://a:<%= word %>@a.test/'}]}]",
        "functions: [{name: job, runtime: python3.13, handler: job.run, code: {path: code}, \
         environment_variable: [{key: WORD, value: <%= word %>}]}]",
    ];
    each_of(&users, 3, |user| {
        let world = World::new();
        world.write("code/job.py", "def run(event, context): pass\n");
        world.deploy(&basket.replace("RESOURCE", user), "-p word=hunter2").exits(0);
        for command in ["groom TRIAL -p with=none --prune", "groom TRIAL", "cleanup TRIAL"] {
            let said = world.ok(&format!("{command} --yes --skipsnapshots"));
            assert!(!format!("{said:?}").contains("hunter2"));
            world.run_shell("grep --recursive --files-with-matches hunter2 home").exits(1);
        }
    });
}

#[test]
fn loss_17_an_upload_takes_nothing_from_a_protected_bucket_or_from_the_application() {
    let basket = |keys: &str, upload: &str| {
        format!(
            "buckets: [{{name: site{keys}, upload: [{{source: site, destination: /{upload}}}]}}]"
        )
    };
    let (world, protected) = (World::new(), basket(", protect: true", ""));
    world.write("site/a", "ours");
    world.write("site/b", "ours");
    world.deploy(&protected, "").exits(0);
    let bucket = world.id("bucket/site");
    world.run_shell("rm site/b").exits(0);
    refused(&world, 1, || world.groom_to(&protected, "")).says("is protected");

    world.write("site/b", "ours");
    world.write("site/c", "ours");
    put_object(&world, &bucket, "c");
    refused(&world, 1, || world.groom_to(&basket("", ""), "")).says("override_existing");
    world.groom_to(&basket("", ", override_existing: true"), "").exits(0);
    let head = world.cloud.ask("s3:HeadObject", json!({"Bucket": bucket, "Key": "c"}));
    assert_eq!(head["ContentLength"], "ours".len());
}

#[test]
fn loss_22_shorter_retention_is_shown_as_a_loss() {
    let world = World::with("logs: [{name: app, retention_period: 3653}]");
    let plan = world.groom_to("logs: [{name: app}]", "--noop --json").exits(0).json();
    let caution = &plan["steps"][0]["cautions"][0];
    assert!(caution["kind"] == "data" && text(&caution["text"]).contains("events"), "{plan}");
    let protected = "logs: [{name: app, protect: true}]";
    refused(&world, 1, || world.groom_to(protected, "")).says("is protected");
}

#[test]
fn loss_24_the_console_drops_no_argument() {
    let world = World::with(&format!("msg_queues: [{{name: jobs}}]\n{SERVER}"));
    let (mark, mut terminal) = (world.cloud.mark(), Terminal::open(&world, ""));
    terminal.shows("msg_queue/jobs");
    for (line, refusal) in [
        ("stop server/app3", "no resource or deploy `server/app3`"),
        ("cleanup OTHER", "no resource or deploy `OTHER`"),
        ("pause msg_queue/jobs", "for a whole deploy"),
    ] {
        terminal.press(&format!(":{line}\r")).shows(refusal);
        assert!(!terminal.screen().contains("Plan"));
    }
    terminal.press(":groom -p size=x\r").shows("with another size").press("\x1b").closes("Plan");
    terminal.press(":cleanup msg_queue/jobs\r").shows("Plan to tear down msg_queue/jobs and");
    terminal.shows("Deletes 1 resource");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
}

#[test]
fn loss_25_an_export_has_one_writer() {
    let basket = |delay| format!("msg_queues: [{{name: jobs, delay: {delay}}}]");
    let mut world = World::with(&basket(1));
    world.set("MUDECK_PASSPHRASE", "correct horse battery");
    world.ok("export TRIAL");
    world.run_shell("echo word | \"$MUDECK\" secret set TRIAL db").exits(1).says("was exported");
    for home in ["second", "first"] {
        world.move_to(home);
        world.ok("import TRIAL.mudeck").says("nowhere else");
    }
    world.groom_to(&basket(2), "").exits(0);
    world.move_to("second");
    refused(&world, 1, || world.run("groom TRIAL --yes")).says("another home folder");
    world.ok("groom TRIAL --yes --ignoremaster");
    let queue = json!({"QueueUrl": world.id("msg_queue/jobs"), "AttributeNames": ["All"]});
    assert_eq!(world.cloud.ask("sqs:GetQueueAttributes", queue)["Attributes"]["DelaySeconds"], "1");
}

#[test]
fn loss_26_a_second_import_does_not_resume_over_the_first() {
    let basket = |fifo| format!("msg_queues: [{{name: jobs, fifo: {fifo}}}]");
    let mut world = World::with(&basket(false));
    let old = world.added("Queues");
    world.cloud.refuse("sqs:CreateQueue", "AccessDenied", "not now");
    world.groom_to(&basket(true), "--allow-replace").exits(1);
    world.cloud.mend();
    world.set("MUDECK_PASSPHRASE", "correct horse battery");
    world.ok("export TRIAL");
    for home in ["second", "first"] {
        world.move_to(home);
        world.ok("import TRIAL.mudeck");
    }
    world.groom_to("msg_queues: [{name: jobs, delay: 9}]", "").exits(0);
    world.move_to("second");
    world.run("retry TRIAL").exits(1).says("another home folder has changed it");
    assert!(old.len() == 1 && world.added("Queues").contains(&old[0]));
}
