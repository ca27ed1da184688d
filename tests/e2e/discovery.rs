//! Deploys that have no record here, and deploys that move to another home folder.

use crate::support::*;

fn mu_tags(id: &str) -> Json {
    json!({"MU-ID": id, "MU-APP": "OLD", "MU-ENV": "DEV", "MU-MASTER-IP": "192.0.2.7"})
}

#[test]
fn each_example_is_cleaned_up_from_an_empty_home_beside_look_alikes() {
    each_of(&["shop", "three-tier", "serverless"], 3, |example| {
        let mut world = World::new();
        world.cloud.ask(
            "logs:CreateLogGroup",
            json!({"logGroupName": "TRIAL-APP-2", "tags": mu_tags("TRIAL-2")}),
        );
        world.cloud.ask("sqs:CreateQueue", json!({"QueueName": "TRIAL-UNTAGGED"}));
        world.cloud.ask(
            "sqs:CreateQueue",
            json!({
                "QueueName": "TRIAL-NAMESAKE",
                "tags": {"MU-ID": "TRIAL", "MU-MASTER-ID": "another"},
            }),
        );
        world.cloud.ask(
            "ec2:CreateVpc",
            json!({
                "CidrBlock": "10.20.0.0/16",
                "TagSpecifications": [
                    {"ResourceType": "vpc", "Tags": [{"Key": "Name", "Value": "TRIAL-MAIN"}]},
                ],
            }),
        );
        world.take_stock();
        world.set("MUDECK_OWNER", "ci");
        world.ok(&format!("deploy \"$PROJECT/baskets/{example}.yaml\" --id TRIAL --yes"));
        world.move_to("fresh");
        world
            .ok("cleanup TRIAL --yes --skipsnapshots")
            .says("cannot find what it added to others' objects");
        world.assert_as_before();
        assert_eq!(world.status()["state"], "cleaned");
    });
}

#[test]
fn a_cleanup_by_id_honours_the_owner_protection_what_was_kept_and_a_strangers_record() {
    let zone = "dnszones: [{name: own.test, private: false, records: [{name: www, type: A, \
                target: 192.0.2.1}]}]";
    let mut world = World::with(&format!(
        "logs: [{{name: kept}}, {{name: guarded, protect: true}}, {{name: plain}}, {{name: \
         early}}]\n{zone}"
    ));
    world.ok("cleanup TRIAL --yes --only log/early --keep log/kept");
    let theirs = json!({
        "Name": "theirs.own.test",
        "Type": "A",
        "TTL": 60,
        "ResourceRecords": [{"Value": "192.0.2.9"}],
    });
    let zone = world.id("dnszone/own.test");
    let change = |world: &World, action| {
        world.cloud.ask(
            "route53:ChangeResourceRecordSets",
            json!({
                "HostedZoneId": zone,
                "ChangeBatch": {"Changes": [{"Action": action, "ResourceRecordSet": theirs}]},
            }),
        )
    };
    change(&world, "CREATE");
    world.move_to("fresh");
    let mark = world.cloud.mark();
    world.run("cleanup TRIAL --yes --unprotect guarded").exits(2).says("--ignoremaster");
    world.run("cleanup TRIAL --yes --ignoremaster").exits(1).says("log/guarded is protected");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    world
        .run("cleanup TRIAL --yes --ignoremaster --unprotect guarded")
        .exits(1)
        .says("records in it that are not this deploy's");
    let left = world
        .cloud
        .ask("route53:ListResourceRecordSets", json!({"HostedZoneId": zone}))
        .to_string();
    assert!(left.contains("theirs.own.test") && !left.contains("www.own.test"));
    change(&world, "DELETE");
    world.ok("cleanup TRIAL --yes --ignoremaster");
    assert_eq!(
        (world.census().len(), world.added("logGroups")),
        (1, vec!["TRIAL-KEPT".to_owned()])
    );
    world.run("cleanup NOWHERE --yes").exits(2).says("nothing in us-east-1 has its tag");
}

#[test]
fn a_listing_that_fails_is_reported_and_tried_again_by_the_next_cleanup() {
    let mut world = World::new();
    world.set("MUDECK_OWNER", "ci");
    world.deploy("logs: [{name: app}]\nnotifiers: [{name: news}]", "").exits(0);
    world.move_to("fresh");
    world.cloud.refuse("sns:ListTopics", "AuthorizationError", "not allowed");
    world
        .run("list --discover --types logs,notifiers")
        .exits(1)
        .says("TRIAL")
        .says("could not list the notifiers");
    world
        .run("cleanup TRIAL --yes --types logs,notifiers")
        .exits(1)
        .says("could not list the notifiers");
    assert_eq!((world.status()["state"].clone(), world.census().len()), (json!("failed"), 1));
    world.cloud.mend();
    world.ok("cleanup TRIAL --yes --types logs,notifiers");
    world.assert_as_before();
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn forgotten_deploys_are_found_and_mus_own_can_be_torn_down_from_the_console() {
    const MUS: &str = "OLD-DEV-2019040915-QK";
    let mut world = World::new();
    world.deploy("logs: [{name: app}]", "--ttl 1s").exits(0);
    world
        .cloud
        .ask("sqs:CreateQueue", json!({"QueueName": format!("{MUS}-JOBS"), "tags": mu_tags(MUS)}));
    let listed = |world: &World, flags: &str| {
        let all = world.ok(&format!("list --json {flags}")).json();
        items(&all["deploys"])
            .iter()
            .map(|each| format!("{} {}", text(&each["deploy_id"]), each["discovered"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(listed(&world, "--discover"), ["TRIAL false".to_owned(), format!("{MUS} true")]);
    assert_eq!(
        listed(&world, "--discover --types msg_queues --older-than 30d"),
        [format!("{MUS} true")]
    );
    world.move_to("fresh");
    assert_eq!(listed(&world, "--discover --types logs,msg_queues --expired"), ["TRIAL true"]);

    let mut terminal = Terminal::open(&world, "");
    terminal
        .shows("No deploys yet")
        .press(":discover\r")
        .shows("someone else's: Mu at 192.0.2.7")
        .shows("msg_queue/jobs");
    terminal
        .press(":go OLD\rX")
        .shows("press ctrl-o to clean it up")
        .press("\x0f")
        .shows("1 to delete")
        .press("old\r")
        .shows("cleaned");
    assert_eq!((world.added("Queues").len(), world.added("logGroups").len()), (0, 1));
}

#[test]
fn an_exported_deploy_moves_with_its_history_keys_and_secrets() {
    let mut world =
        World::with("servers: [{name: web, size: t3.micro, secrets: {token: travelling-token}}]");
    let (key, runs) = (
        std::fs::read(world.path("home/deploys/TRIAL/keys/id_ed25519")).unwrap(),
        world.journalled("run_started").len(),
    );
    world.run("export TRIAL").exits(2).says("MUDECK_PASSPHRASE");
    world.run_shell("echo correct horse battery | \"$MUDECK\" export TRIAL").exits(0);
    world.run_shell("grep -c -e PRIVATE -e travelling -e t3.micro TRIAL.mudeck").exits(1);
    for command in ["groom TRIAL --yes", "cleanup TRIAL --yes", "power TRIAL stop web --yes"] {
        world.run(command).exits(1).says("was exported");
    }
    world.ok("list").says("exported");

    world.move_to("theirs");
    world.set("MUDECK_SECRETS_KEY", "another operator's key, of enough length");
    world.set("MUDECK_PASSPHRASE", "wrong horse battery");
    world.run("import TRIAL.mudeck").exits(1).says("the passphrase is wrong");
    world.run("import basket.yaml").exits(1).says("was not written by `mudeck export`");
    world.set("MUDECK_PASSPHRASE", "correct horse battery");
    world.ok("import TRIAL.mudeck");
    world.run("import TRIAL.mudeck").exits(1).says("has TRIAL already");
    let journal =
        std::fs::read_to_string(world.path("theirs/deploys/TRIAL/journal.jsonl")).unwrap();
    assert_eq!(
        (
            std::fs::read(world.path("theirs/deploys/TRIAL/keys/id_ed25519")).unwrap(),
            journal.matches("run_started").count()
        ),
        (key, runs)
    );
    assert_eq!(world.ok("secret get TRIAL web/secrets --field token").out, "travelling-token\n");
    world.assert_settled();
    world.assert_cleans_up();
}
