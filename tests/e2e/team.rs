//! A team's store. Each test has two home folders that share only the bucket.

mod moving;
mod real_server;
mod set_up;
mod takeover;

use crate::support::*;

const FUNCTION: &str = "functions: [{name: hello, runtime: python3.13, handler: main.handler, \
                        code: {path: code}, environment_variable: [{key: TOKEN, value: hunter2}]}]";
const CODE: &str = "def handler(event, context): return 'the first version'";

#[test]
fn a_colleague_with_no_files_lists_grooms_applies_and_cleans_up() {
    let team = Team::new();
    let colleague = &team.colleague;
    team.write("code/main.py", CODE);
    let outputs = "outputs: {queue: '{{msg_queue/jobs.url}}'}";
    team.deploy(&format!("{FUNCTION}\nmsg_queues: [{{name: jobs}}]\n{outputs}"), "").exits(0);
    assert_eq!(colleague.ok("list --json").json(), team.ok("list --json").json());
    let mark = team.cloud.mark();
    colleague.ok("groom TRIAL --yes").says("No changes");
    assert_eq!(team.cloud.writes(mark), [""; 0]);

    let code = || {
        let name = json!({"FunctionName": "TRIAL-HELLO"});
        team.cloud.ask("lambda:GetFunctionConfiguration", name)["CodeSha256"].take()
    };
    let first = code();

    // A plan that is saved on one machine is applied on another, with its code.
    team.write("code/main.py", CODE.replace("first", "second"));
    team.ok("plan basket.yaml --out next.plan");
    colleague.write("next.plan", std::fs::read(team.path("next.plan")).unwrap());
    team.run_shell("rm -r code").exits(0);
    colleague.ok("apply next.plan --yes");
    assert_ne!(code(), first);
    team.ok("groom TRIAL --yes").says("No changes");
    team.ok("groom TRIAL --revision 1 --yes");
    assert_eq!(code(), first);
    assert!(colleague.ok("history TRIAL --json").json()["runs"][0]["host"].is_string());

    let tenant =
        "appname: tenant\nlogs: [{name: app, tags: [{key: to, value: '{{@trial.queue}}'}]}]";
    colleague.write("tenant.yaml", tenant);
    colleague.ok("apply tenant.yaml --id TENANT --yes");
    assert!(
        team.cloud.accepted("logs:CreateLogGroup").last().unwrap().to_string().contains("JOBS")
    );
    for secret in ["hunter2", "first version"] {
        assert_eq!(team.objects_holding(secret), [""; 0]);
    }
    assert!(!team.objects_holding("run_started").is_empty());
    let contexts = team.storage.accepted("kms:Decrypt");
    assert!(contexts.iter().any(|it| it["EncryptionContext"]["mudeck"] == "deploys/TRIAL"));
    team.ok("cleanup TENANT --yes");
    colleague.ok("cleanup TRIAL --yes");
    team.assert_as_before();
    assert_eq!(team.versions().iter().find(|(key, _)| key.contains("/keys/")), None);
    assert!(!team.path("home/deploys").exists());
}

#[test]
fn a_console_elsewhere_shows_who_runs_what_and_steers_it() {
    let team = Team::new();
    let mut console = Terminal::open(&team.colleague, "");
    console.shows("No deploys yet");
    let busy =
        json!({"do": "error", "action": "sqs:CreateQueue", "code": "Throttling", "times": -1});
    team.cloud.fault(busy);
    team.cloud.refuse("sns:CreateTopic", "AuthorizationError", "no");
    team.deploy("msg_queues: [{name: jobs}]\nnotifiers: [{name: news}]", "--detach").exits(0);
    let host = nix::unistd::gethostname().unwrap().into_string().unwrap();
    console.shows("Being run by").shows(&format!(" on {host}")).shows("1 failed");
    team.colleague.run("groom TRIAL --yes").exits(1).says(&format!("on {host} began a deploy"));
    team.colleague.ok("pause TRIAL").says("is paused");
    team.await_no_worker();
    console.shows("Last run by");
    team.cloud.mend();
    team.colleague.ok("retry TRIAL");
    console.shows("deploy done");

    team.storage.refuse("s3:GetObject", "SlowDown", "Please reduce your request rate.");
    console.shows("cannot reach the store");
    team.storage.mend();
    console.drops("cannot reach the store");
}

#[test]
fn two_machines_that_deploy_at_once_make_one_deploy() {
    let team = Team::new();
    let deploy = |operator: &Operator| {
        operator.write("basket.yaml", "appname: trial\nmsg_queues: [{name: jobs}]");
        operator.run("deploy basket.yaml --yes")
    };
    // The first has won the claim, and has no journal yet, when the second makes its plan.
    team.storage.fault(json!({"do": "hang", "action": "s3:PutObject", "holding": "orders/"}));
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(|| deploy(&team));
        assert!(eventually(|| team.storage.calls(0).iter().any(|call| call["result"] == "hang")));
        let second = deploy(&team.colleague);
        (first.join().unwrap(), second)
    });
    first.exits(0);
    second.exits(2).says("is already up in dev");
    assert_eq!(team.added("Queues").len(), 1);
    assert_eq!(items(&team.ok("list --json").json()["deploys"]).len(), 1);
}

#[test]
fn the_manuals_recipe_for_ci_works_with_a_new_home_folder_for_each_job() {
    let (team, page) = (Team::new(), read("docs/team.md"));
    let recipe = page.split("## In CI").nth(1).unwrap().split("\n## ").next().unwrap();
    let jobs = recipe.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let mut plan = None;
    for script in jobs {
        let mut job = colleague_of(&team);
        job.variables.remove("MUDECK_STORE");
        job.write("basket.yaml", "appname: trial\nmsg_queues: [{name: jobs}]");
        plan.iter().for_each(|plan| job.write("release.plan", plan));
        let script = script.replace("s3://example-mudeck", STORE);
        job.run_shell(&format!("set -e\nmudeck() {{ \"$MUDECK\" \"$@\"; }}\n{script}")).exits(0);
        plan = std::fs::read(job.path("release.plan")).ok().or(plan);
    }
    assert_eq!(team.added("Queues").len(), 1);
    assert_eq!(team.ok("list --json").json()["deploys"][0]["environment"], "prod");
}

/// FINISHED has a pack, a secret and its code. TRIAL's worker died, with its lease unreleased.
#[test]
fn a_teams_store_of_format_1_opens_whole() {
    let mut world = World::new();
    world.set("MUDECK_SECRETS_KEY", "the key of the store in tests/homes");
    let team = Team::around(world);
    team.storage.ask("s3:CreateBucket", json!({"Bucket": "team"}));
    let folder = project("tests/homes/team-format-1");
    team.storage
        .control("upload", &json!({"bucket": "team", "prefix": "state/", "folder": folder}));
    team.ok("list").says("FINISHED").says("TRIAL");
    assert_eq!(team.ok("secret get FINISHED token").out, "recorded-token\n");
    assert_eq!(team.ok("secret get @team api").out, "recorded-key\n");
    assert_eq!(items(&team.ok("history FINISHED --json").json()["runs"]).len(), 25);
    // This cloud is empty, so the stored order and the stored basket must each build everything.
    team.ok("resume TRIAL");
    assert_eq!(team.added("Topics").len(), 1);
    team.ok("groom FINISHED --yes");
    assert_eq!(team.added("Functions").len(), 1);
    team.ok("cleanup FINISHED --yes");
    team.assert_cleans_up();
}
