//! Hiera lookups.

use crate::support::*;

const CONFIG: &str = "---
:backends: [cloudformation, yaml]
:hierarchy:
  - 'cfstack/%{::stack}/outputs'
  - 'cfstack/%{::stack}/resources/%{role}'
  - mudeck/trial/msg_queue/jobs
  - common
:yaml:
  :datadir: data
:cloudformation:
  :parse_metadata: true
";

/// At the real pace, so that the cache lasts.
fn world() -> World {
    let mut world = World::new();
    world.set("MUDECK_TIME_SCALE", 1);
    world.cloud.calm();
    let data = json!({
        "motd": "from metadata",
        "enabled": "false",
        "packages": ["nginx", ["curl"]],
        "users": {"%{role}": {"shell": "sh"}, "root": {"uid": "0"}},
        "odd": ["10-20", "12:30", "1e3", "007", 7, "-42", "null", "True"],
        "greeting": "%{hiera('Endpoint')} for %{::role}",
    });
    let topic = json!({
        "Type": "AWS::SNS::Topic",
        "Properties": {"TopicName": "web"},
        "Metadata": {"hiera": data},
    });
    let template =
        json!({"Resources": {"Web": topic}, "Outputs": {"Endpoint": {"Value": "db.internal"}}});
    world.cloud.ask(
        "cloudformation:CreateStack",
        json!({"StackName": "core", "TemplateBody": template.to_string()}),
    );
    world.write("hiera.yaml", CONFIG);
    world.write("facts.json", r#"{"stack": "core", "role": "Web"}"#);
    world.write(
        "data/common.yaml",
        "motd: from a file\nenabled: true\npackages: [curl, git]\nusers: {root: {uid: 9, home: \
         /root}}\nloop: \"%{hiera('loop')}\"\n",
    );
    world
}

fn lookup(world: &World, words: &str) -> Said {
    world.run(&format!("lookup --facts facts.json --json {words}"))
}

#[test]
fn both_kinds_of_level_answer_from_a_cold_cache_and_from_a_warm_one() {
    let world = world();
    for is_warm in [false, true] {
        let mark = world.cloud.mark();
        assert_eq!(
            ["motd", "Endpoint"].map(|key| lookup(&world, key).exits(0).json()),
            ["from metadata", "db.internal"]
        );
        assert_eq!(world.cloud.mark() == mark, is_warm);
    }
}

#[test]
fn the_cache_runs_out() {
    let mut world = world();
    world.set("MUDECK_TIME_SCALE", 0.01);
    lookup(&world, "Endpoint").exits(0);
    world.cloud.ask("cloudformation:DeleteStack", json!({"StackName": "core"}));
    assert!(eventually(|| lookup(&world, "Endpoint").status == 1));
}

#[test]
fn answers_are_parsed_interpolated_and_merged() {
    let world = world();
    for (words, answer) in [
        ("enabled", json!(false)),
        ("odd", json!(["10-20", "12:30", "1e3", "007", 7, -42, null, "True"])),
        ("greeting", json!("db.internal for Web")),
        ("packages --merge array", json!(["nginx", "curl", "git"])),
        ("users --merge hash", json!({"Web": {"shell": "sh"}, "root": {"uid": 0}})),
        ("motd --fact role=Missing", json!("from a file")),
        ("motd --fact stack=missing", json!("from a file")),
    ] {
        assert_eq!(lookup(&world, words).exits(0).json(), answer, "{words}");
    }
    world
        .write("hiera.yaml", format!("{CONFIG}:merge_behavior: deeper\n").replace("true", "false"));
    assert_eq!(lookup(&world, "users --hash").json()["root"], json!({"uid": "0", "home": "/root"}));
    lookup(&world, "motd --merge hash").exits(2).says("cfstack/core/resources/Web answers with");
    lookup(&world, "loop").exits(2).says("loop -> loop");
    lookup(&world, "nothing --explain").exits(1).says("nothing in yaml common: it has no such key");
}

#[test]
fn an_error_is_never_a_miss_and_the_configs_keys_are_used_but_not_shown() {
    let mut world = world();
    world.variables.remove("AWS_REGION");
    world.write(
        "hiera.yaml",
        format!("{CONFIG}  :access_key_id: fromconfig\n  :secret_access_key: hunter2\n"),
    );
    world.cloud.refuse("cloudformation:DescribeStacks", "AccessDenied", "not allowed");
    let said = format!("{:?}", lookup(&world, "motd --explain").exits(2).says("is denied"));
    assert!(!said.contains("hunter2") && !said.contains("fromconfig"));
    assert!(
        world
            .cloud
            .calls(0)
            .iter()
            .all(|call| call["key"] == "fromconfig" && call["region"] == "us-west-2")
    );
    world.write("hiera.yaml", format!("{CONFIG}  :secret_access_key: [hunter2\n"));
    assert!(!lookup(&world, "motd").exits(2).errors.contains("hunter2"));
}

#[test]
fn a_deploys_outputs_are_a_level_and_the_console_explains_a_lookup() {
    let world = world();
    world.deploy("msg_queues: [{name: jobs}]", "").exits(0);
    assert_eq!(lookup(&world, "url").exits(0).json(), world.id("msg_queue/jobs"));
    Terminal::open(&world, "")
        .shows("msg_queue/jobs")
        .press(":lookup motd stack=core role=Web\r")
        .shows("from metadata")
        .shows("cfstack/core/outputs: it has no such key");
}

#[test]
fn puppet_asks_mudeck_once_a_level() {
    let world = world();
    world.write(
        "counted",
        format!(
            "#!/bin/sh\necho \"$*\" >> {}\nexec \"$MUDECK\" \"$@\"\n",
            world.path("asked").display()
        ),
    );
    world.write(
        "code/production/hiera.yaml",
        format!(
            "
version: 5
hierarchy:
- name: stacks
  data_hash: mudeck::level
  uris: ['cfstack/%{{facts.stack}}/outputs', 'cfstack/%{{facts.stack}}/resources/%{{facts.role}}']
  options: {{command: {}, parse_metadata: true}}",
            world.path("counted").display()
        ),
    );
    world.write(
        "facts.json",
        r#"{"stack": "core", "role": "Web", "hostname": "a", "domain": "test",
            "fqdn": "a.test", "clientcert": "a.test"}"#,
    );
    let puppet = "chmod +x counted; \"$PROJECT/tests/puppet-lookup\" greeting --facts facts.json \
                  --node a.test --render-as json --environmentpath \"$PWD/code\" --confdir puppet \
                  --vardir puppet --basemodulepath \"$PROJECT/puppet\"";
    assert_eq!(world.run_shell(puppet).exits(0).json(), "db.internal for Web");
    assert_eq!(std::fs::read_to_string(world.path("asked")).unwrap().lines().count(), 2);
}

/// No stack is asked, so no cloud is needed.
#[test]
fn files_give_the_answers_of_the_real_hiera() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (first, count): (u32, u32) = (number("MUDECK_SEED", 1), number("MUDECK_SEEDS", 12));
    let operator = Operator::new();
    let oracle = format!("\"$PROJECT/tests/hiera-cases\" $(seq {first} {})", first + count - 1);
    let cases = operator.run_shell(&oracle).exits(0).json();
    assert!(items(&cases).iter().any(|case| case["status"] == 0));
    each_of(items(&cases), 2, |case| {
        let mut mudeck = operator.shell("cd \"$0\" && exec \"$MUDECK\" lookup \"$@\"");
        mudeck.args([text(&case["folder"]), text(&case["key"]), "--merge", text(&case["merge"])]);
        let said = mudeck.args(["--json", "--facts", "facts.json"]).output().unwrap();
        let answer = serde_json::from_slice(&said.stdout).ok().filter(|_| said.status.success());
        let ours = (json!(said.status.code()), answer.unwrap_or(Json::Null));
        let errors = String::from_utf8_lossy(&said.stderr);
        assert_eq!(ours, (case["status"].clone(), case["answer"].clone()), "{errors}");
    });
}

#[test]
fn files_are_read_as_ruby_reads_them_and_a_few_lookups_that_hiera_refuses_are_answered() {
    let operator = Operator::new();
    operator.write(
        "hiera.yaml",
        ":hierarchy: [first, common]\n:yaml: {:datadir: .}\n:merge_behavior: deeper\n\
         :deep_merge_options: {:sort_merged_arrays: true}\n",
    );
    operator.write(
        "first.yaml",
        "other: x\ntwice: 1\ntwice: 2\nnothing: ~\n'a.b': dotted\nflag: yes\nmode: 0644\n\
         day: 2016-01-31\nports: {80: http}\nsite: {names: [b, c]}\nos: '%{facts.os.family}'\n",
    );
    operator.write("common.yaml", "nothing: x\nsite: {names: [d, a]}\n");
    for (words, answer) in [
        ("other", json!("x")),
        ("twice", json!(2)),
        ("nothing", Json::Null),
        ("'\"a.b\"'", json!("dotted")),
        ("flag", json!(true)),
        ("mode", json!(420)),
        ("site --hash", json!({"names": ["a", "b", "c", "d"]})),
        ("a.b", json!("dotted")),
        ("day", json!("2016-01-31")),
        ("ports.80", json!("http")),
        ("site.names --array", json!(["b", "c", "d", "a"])),
        ("os --fact os.family=Debian", json!("Debian")),
    ] {
        assert_eq!(operator.ok(&format!("lookup --json {words}")).json(), answer, "{words}");
    }
    operator.run("lookup a..b").exits(2).says("is not a key");
    operator.write("common.yaml", "key:value\n");
    operator.run("lookup key").exits(2).says("common.yaml is not a hash");
}
