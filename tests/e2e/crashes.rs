//! Runs that are killed, stopped or starved. The numbers are those in docs/recovery.md.

use std::io::Write;

use nix::sys::signal::Signal;

use crate::support::*;

const PAIR: &str =
    "notifiers: [{name: news}]\nlogs: [{name: app, dependencies: [{type: notifier, name: news}]}]";

/// A deploy whose topic is stuck behind an error that passes.
fn stuck() -> World {
    let world = World::new();
    world.cloud.refuse("sns:CreateTopic", "ConcurrentAccess", "try again");
    world.deploy(PAIR, "--detach").exits(0);
    world.await_status("ConcurrentAccess");
    world
}

fn assert_whole(world: &World) {
    assert_eq!(world.census(), [("Topics".to_owned(), 1), ("logGroups".to_owned(), 1)].into());
    assert_eq!(world.status()["state"], "ready");
}

#[test]
fn hazard_07_a_groom_finishes_a_killed_deploy_even_past_a_torn_line() {
    let world = World::new();
    world.freeze_after("sns:CreateTopic");
    world.deploy(PAIR, "--detach").exits(0);
    world.kill_at_freeze();
    let mut journal = std::fs::OpenOptions::new()
        .append(true)
        .open(world.path("home/deploys/TRIAL/journal.jsonl"))
        .unwrap();
    journal.write_all(br#"{"v":1,"seq":99,"at":"20"#).unwrap();
    assert_eq!(world.status()["state"], "interrupted");
    world.ok("groom TRIAL --yes");
    assert_whole(&world);
    world.assert_cleans_up();
}

#[test]
fn hazard_07_a_reader_that_goes_away_does_not_end_the_run() {
    for flags in ["", "--foreground"] {
        let world = World::new();
        world.basket(PAIR);
        world.run(&format!("deploy basket.yaml --id TRIAL --yes --json {flags} 2>&1 | head -1"));
        world.ok("watch TRIAL");
        assert_whole(&world);
    }
}

#[test]
fn hazard_08_a_second_writer_is_refused_until_the_first_is_dead() {
    let world = stuck();
    let pid = &world.journalled("run_started")[0]["pid"];
    world
        .run("groom TRIAL --yes")
        .exits(1)
        .says("began a deploy")
        .says(&format!("ago (process {pid})"));
    world.run("cleanup TRIAL --yes").exits(1).says("is busy");
    world.signal_worker(Signal::SIGKILL);
    world.cloud.mend();
    world.ok("groom TRIAL --yes");
    assert_whole(&world);
}

#[test]
fn hazard_08_a_child_of_a_dead_worker_does_not_keep_its_lock() {
    let mut world = World::new();
    world.variables.retain(|name, _| !name.contains("ACCESS_KEY"));
    // The helper leaves a process behind that keeps its standard input, as a login agent may.
    let helper = r#"exec 3<&0
        while [ -d "$HOME" ]; do sleep 0.2; done <&3 >/dev/null 2>&1 &
        echo '{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}'"#;
    world.write("helper", helper);
    world.write(".aws/config", "[default]\ncredential_process = sh \"$HOME/helper\"\n");
    world.freeze_after("sns:CreateTopic");
    world.deploy(PAIR, "--detach").exits(0);
    world.kill_at_freeze();
    assert_eq!(world.status()["state"], "interrupted");
    world.ok("resume TRIAL");
    assert_whole(&world);
}

#[test]
fn a_run_has_ended_though_its_worker_has_yet_to_exit() {
    let mut world = stuck();
    world.set("MUDECK_PASSPHRASE", "correct horse battery");
    world.run("watch TRIAL --replay").exits(2).says("still running");
    world.run("export TRIAL").exits(1).says("is busy");
    world.cloud.mend();
    world.ok("watch TRIAL");

    let lingering = std::fs::File::open(world.path("home/deploys/TRIAL/lock")).unwrap();
    lingering.lock().unwrap();
    world.ok("watch TRIAL --replay").says("notifier/news");
    let mut export = world.shell("exec \"$MUDECK\" export TRIAL >/dev/null").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    drop(lingering);
    assert!(export.wait().unwrap().success());
}

#[test]
fn hazard_09_a_create_whose_reply_is_lost_makes_one() {
    let world = World::new();
    for action in ["ec2:RunInstances", "ec2:CreateVpc", "ec2:AllocateAddress"] {
        world.cloud.fault(json!({"do": "drop", "action": action}));
    }
    world
        .deploy(
            "vpcs: [{name: main, create_standard_subnets: no}]\nservers: [{name: web, size: \
             t3.micro, static_ip: {assign_ip: yes}}]",
            "",
        )
        .exits(0);
    assert_eq!(
        ["Instances", "Vpcs", "Addresses"].map(|listing| world.added(listing).len()),
        [1; 3]
    );
    world.assert_cleans_up();
}

#[test]
fn hazard_10_expired_credentials_hold_the_run_until_the_file_has_new_ones() {
    let mut world = World::new();
    world.variables.retain(|name, _| !name.contains("ACCESS_KEY"));
    let log_in = |key| {
        world.write(
            ".aws/credentials",
            format!("[default]\naws_access_key_id = {key}\naws_secret_access_key = test\n"),
        )
    };
    log_in("morning");
    world.cloud.refuse("sns:CreateTopic", "ConcurrentAccess", "try again");
    world.deploy(PAIR, "--detach").exits(0);
    world.await_status("ConcurrentAccess");
    world.cloud.set(json!({"expired": ["morning"]}));
    world.cloud.mend();
    world.await_status("credentials have expired");

    log_in("999999999999");
    let of_stranger = || {
        world
            .cloud
            .calls(0)
            .into_iter()
            .filter(|call| call["key"] == "999999999999")
            .collect::<Vec<_>>()
    };
    assert!(eventually(|| of_stranger().len() > 2));
    assert_eq!(world.status()["state"], "paused");
    log_in("evening");
    world.ok("watch TRIAL");
    assert!(of_stranger().iter().all(|call| call["action"] == "sts:GetCallerIdentity"));
    assert_eq!(world.journalled("held").len(), 1);
    assert_whole(&world);
}

#[test]
fn hazard_10_a_resume_from_another_shell_brings_its_keys() {
    let mut world = stuck();
    world.cloud.set(json!({"expired": ["test"]}));
    world.cloud.mend();
    world.await_status("credentials have expired");
    world.set("AWS_ACCESS_KEY_ID", "fresh");
    world.ok("resume TRIAL");
    assert_whole(&world);
}

#[test]
fn hazard_11_cleanup_uses_the_recorded_region_and_refuses_another_account() {
    let mut world = World::with(PAIR);
    world.set("AWS_ACCESS_KEY_ID", "999999999999");
    world.run("cleanup TRIAL --yes").exits(1).says("is in account 123456789012");
    assert_whole(&world);
    world.set("AWS_ACCESS_KEY_ID", "test");
    world.set("AWS_REGION", "eu-west-1");
    world.assert_cleans_up();
}

#[test]
fn a_paused_run_is_resumed_and_a_cancelled_one_is_groomed() {
    let world = stuck();
    world.ok("pause TRIAL").says("paused");
    world.ok("resume TRIAL --detach");
    world.ok("cancel TRIAL").says("cancelled");
    world.cloud.mend();
    world.run("watch TRIAL").exits(1);
    world.run("resume TRIAL").exits(2).says("mudeck groom");
    world.assert_as_before();
    world.ok("groom TRIAL --yes");
    assert_whole(&world);
}

#[test]
fn a_cancelled_ci_job_can_be_resumed() {
    let world = World::new();
    world.basket(PAIR);
    world.freeze_after("sns:CreateTopic");
    let mut job = world
        .shell("exec \"$MUDECK\" deploy basket.yaml --id TRIAL --yes --foreground >/dev/null 2>&1")
        .spawn()
        .unwrap();
    world.cloud.await_freeze();
    world.signal_worker(Signal::SIGTERM);
    assert_eq!(job.wait().unwrap().code(), Some(1));
    assert_eq!(world.journalled("run_ended")[0]["outcome"], "interrupted");
    world.cloud.mend();
    world.ok("resume TRIAL --foreground");
    assert_whole(&world);
}

#[test]
fn nothing_is_sent_that_a_full_disk_kept_out_of_the_journal() {
    let logs: Vec<_> = (1..12)
        .map(|number| {
            format!("{{name: n{number}, dependencies: [{{type: log, name: n{}}}]}}", number - 1)
        })
        .collect();
    for (blocks, flag) in [(26, "--foreground"), (33, ""), (40, "--foreground")] {
        let world = World::new();
        world.basket(&format!("logs: [{{name: n0}}, {}]", logs.join(", ")));
        let cramped = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$MUDECK\" deploy basket.yaml --id TRIAL \
             --yes {flag}"
        );
        world.run_shell(&cramped).exits(1).says("make room on the disk");
        let sent = world.cloud.writes(0).len();
        assert!(0 < sent && sent <= world.journalled("writing").len(), "{sent} writes");
        world.ok("resume TRIAL");
        assert_eq!(world.added("logGroups").len(), 12);
        world.assert_cleans_up();
    }
}

#[test]
fn a_journal_from_a_newer_release_is_not_written() {
    let world = World::with(PAIR);
    let path = world.path("home/deploys/TRIAL/journal.jsonl");
    let newer = std::fs::read_to_string(&path).unwrap()
        + "{\"v\":99,\"seq\":999,\"event\":\"unheard of\"}\n";
    std::fs::write(&path, &newer).unwrap();
    world.run("cleanup TRIAL --yes").exits(1).says("upgrade mudeck");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), newer);
}
