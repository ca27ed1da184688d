//! `store push`, and `export` and `import` with a store.

use crate::support::*;

#[test]
fn a_push_that_is_killed_is_repeated_and_moves_an_old_deploy_whole() {
    let (recording, world) = Recording::restore("tests/homes/recorded/format-1/groomed");
    let mut team = Team::around(world);
    team.colleague.variables.remove("MUDECK_SECRETS_KEY");
    team.ok(&format!("store init {STORE} --yes"));
    let local = ["status TRIAL --json", "history TRIAL --json"]
        .map(|command| (command, team.run(&format!("{command} --store local")).out));
    let points = [
        ("freeze_before", "orders/"),
        ("freeze_before", "journals/"),
        ("freeze_after", "journals/"),
    ];
    for (when, key) in sample(points.to_vec(), 1) {
        team.storage.fault(json!({"do": when, "action": "s3:PutObject", "holding": key}));
        let mut push = team.shell("exec \"$MUDECK\" store push TRIAL").spawn().unwrap();
        team.storage.await_freeze();
        push.kill().unwrap();
        push.wait().unwrap();
        team.storage.mend();
        team.run("groom TRIAL --yes --store local").exits(1).says("was moved to s3://team/state");
        let is_there = team.colleague.ok("list").out.contains("TRIAL");
        assert_eq!(is_there, when == "freeze_after");
        if is_there {
            break;
        }
    }
    team.ok("store push TRIAL");
    team.run_shell("rm -r files/roles").exits(0);
    let colleague = &team.colleague;
    for (command, said) in &local {
        assert_eq!(&colleague.ok(command).out, said);
    }
    colleague.ok("logs TRIAL web --since 3650d").says("Gathering Facts");
    for (name, value) in &recording.secrets {
        assert_eq!(&colleague.ok(&format!("secret get {name}")).out, value);
        assert_eq!(team.objects_holding(value.trim()), [""; 0]);
    }
    assert_eq!(team.objects_holding("PRIVATE KEY"), [""; 0]);
    colleague.ok("groom TRIAL --yes").says("No changes");
    assert_eq!(team.cloud.writes(0), [""; 0]);
    // The store has gone on since, and another push must not take it back.
    let before = team.versions();
    team.ok("store push TRIAL");
    assert_eq!(team.versions(), before);
    team.ok("list --store local").says("moved to s3://team/state");
    colleague.ok("cleanup TRIAL --yes --skipsnapshots");
    assert_eq!(team.cloud.inventory(), recording.bystanders);
}

#[test]
fn a_deploy_leaves_a_store_and_comes_back_and_never_overwrites_another() {
    let mut team = Team::new();
    team.world.set("MUDECK_PASSPHRASE", "correct horse battery");
    let basket = "generate_passwords: [{itemname: admin}]\nlogs: [{name: app}]";
    team.deploy(basket, "").exits(0);
    let password = team.ok("secret get TRIAL admin").out;
    team.ok("export TRIAL -o out.mudeck");
    team.colleague.run("groom TRIAL --yes").exits(1).says("was exported");
    team.colleague.ok("list").says("exported");
    team.ok("import out.mudeck --store local");
    team.groom_to(&basket.replace("}]\nlogs: [", "}]\nlogs: [{name: more}, "), "--store local")
        .exits(0);
    team.ok("export TRIAL -o back.mudeck --store local");
    team.ok("import back.mudeck");
    assert_eq!(team.colleague.ok("secret get TRIAL admin").out, password);
    team.colleague.ok("groom TRIAL --yes").says("No changes");

    team.world.move_to("other");
    team.deploy("msg_queues: [{name: jobs}]", "--store local").exits(0);
    team.run("store push TRIAL").exits(1).says("has another history of TRIAL");
    team.ok("groom TRIAL --yes --store local");

    team.ok("deploy basket.yaml --id SECOND --yes --store local");
    team.ok("store push SECOND");
    team.ok("export SECOND");
    team.run("store push SECOND").exits(1).says("was exported");
}
