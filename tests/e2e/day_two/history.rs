//! `history` and `show`.

use super::*;

fn basket(delay: u32) -> String {
    format!(
        "parameters: [{{name: word, default: none}}]
msg_queues: [{{name: jobs, delay: {delay}}}]
functions:
- name: filer
  runtime: python3.13
  handler: filer.handle
  code: {{path: code}}
  environment_variable:
  - {{key: TYPED, value: hunter2-typed-{delay}}}
  - {{key: GIVEN, value: <%= word %>}}"
    )
}

#[test]
fn history_and_show_tell_who_changed_what_and_keep_secrets() {
    let world = World::new();
    world.write("code/filer.py", "def handle(event, context): pass\n");
    world.deploy(&basket(5), "-p word=hunter2-given").exits(0);
    world.cloud.refuse("sqs:SetQueueAttributes", "AccessDenied", "not today");
    world.groom_to(&basket(9), "").exits(1);
    world.cloud.mend();

    let identity = world.cloud.ask("sts:GetCallerIdentity", json!({}))["Arn"].clone();
    let user = world.run_shell("id -un").out.trim().to_owned();
    let runs = world.ok("history TRIAL --json").json()["runs"].clone();
    let [first, second] = items(&runs) else { panic!("{runs}") };
    assert_eq!([&first["outcome"], &second["outcome"]], ["done", "failed"]);
    assert_eq!((&second["identity"], text(&second["user"])), (&identity, &*user));
    assert!(text(&first["ended_at"]) <= text(&second["started_at"]));
    let change = items(&second["changes"]).iter().find(|it| it["resource"] == "msg_queue/jobs");
    assert_eq!(change.map(|it| [&it["keys"][0], &it["state"]]).unwrap(), ["delay", "failed"]);
    world.ok("history TRIAL").says(text(&identity)).says("msg_queue/jobs");

    world.ok("show TRIAL").says("delay: 9");
    world.ok("show TRIAL --revision 1").says("delay: 5");
    world.ok("show TRIAL --diff 1").says("-msg_queues: [{name: jobs, delay: 5}]");
    world.run("show TRIAL --revision 7").exits(2).says("has revisions 1 to 2");
    for command in ["history", "show", "show --diff 1", "show --json", "show --revision 1"] {
        let said = world.ok(&format!("{command} TRIAL"));
        assert!(!format!("{said:?}").contains("hunter2"), "{said:?}");
    }
    let whole = world.ok("show TRIAL --reveal").out;
    assert_eq!(whole, std::fs::read_to_string(world.path("basket.yaml")).unwrap());
}

#[test]
fn a_groom_of_the_stored_basket_says_when_the_file_differs() {
    let world = World::with("msg_queues: [{name: jobs, delay: 5}]");
    assert!(!format!("{:?}", world.ok("groom TRIAL --yes")).contains("on disk"));
    world.basket("msg_queues: [{name: jobs, delay: 9}]");
    world.ok("groom TRIAL --yes").says("basket.yaml on disk differs").says("--basket");
    assert_eq!(queue_attribute(&world, &queue_urls(&world)[0], "DelaySeconds"), "5");
}
