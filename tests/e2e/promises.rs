//! What later releases must keep: the command line, its JSON, the schema, and stored home folders.
//! A change to a snapshot here may only add.

use crate::support::*;

/// Each path in a value, with the sort of thing that is there.
fn outline(path: &str, value: &Json, lines: &mut std::collections::BTreeSet<String>) {
    match value {
        Json::Object(map) => {
            map.iter().for_each(|(key, item)| outline(&format!("{path}.{key}"), item, lines))
        }
        Json::Array(items) => {
            items.iter().for_each(|item| outline(&format!("{path}[]"), item, lines))
        }
        Json::String(_) => _ = lines.insert(format!("{path}: text")),
        Json::Number(_) => _ = lines.insert(format!("{path}: number")),
        Json::Bool(_) => _ = lines.insert(format!("{path}: flag")),
        Json::Null => _ = lines.insert(format!("{path}: null")),
    }
}

#[test]
fn the_help_is_as_promised() {
    let operator = Operator::new();
    let top = operator.ok("--help").out;
    let listed = top
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.split_whitespace().next());
    let own = |command| {
        operator
            .ok(&format!("{command} --help"))
            .out
            .split("\nEverywhere:")
            .next()
            .unwrap()
            .to_owned()
    };
    insta::assert_snapshot!(
        listed
            .filter(|command| *command != "help")
            .map(own)
            .fold(top.clone(), |all, help| all + "\n" + &help)
    );
}

#[test]
fn the_schema_is_as_promised() {
    let schema = Operator::new().ok("schema").json();
    for found in regex::Regex::new(r#""pattern":("([^"\\]|\\.)*")"#)
        .unwrap()
        .captures_iter(&schema.to_string())
    {
        regex::Regex::new(&serde_json::from_str::<String>(&found[1]).unwrap()).unwrap();
    }
    let lines: Vec<_> = schema["properties"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, rules)| format!("{key}: {rules}"))
        .collect();
    insta::assert_snapshot!(
        regex::Regex::new(r#""description":"([^"\\]|\\.)*",?"#)
            .unwrap()
            .replace_all(&lines.join("\n"), "")
    );
}

#[test]
fn the_json_is_as_promised() {
    let (world, mut lines) = (World::new(), Default::default());
    world.basket("logs: [{name: app}]");
    world.write("wrong.yaml", "appname: trial");
    for command in [
        "check wrong.yaml",
        "deploy basket.yaml --noop",
        "deploy basket.yaml --id TRIAL --yes",
        "list",
        "status TRIAL",
        "status TRIAL --live",
        "list --live",
        "cost TRIAL",
        "history TRIAL",
        "show TRIAL",
        "doctor",
    ] {
        for value in
            serde_json::Deserializer::from_str(&world.run(&format!("{command} --json")).out)
                .into_iter()
        {
            outline(
                &format!(
                    "{} ",
                    command
                        .split(' ')
                        .filter(|word| !word.contains('.'))
                        .collect::<Vec<_>>()
                        .join(" ")
                ),
                &value.unwrap(),
                &mut lines,
            );
        }
    }
    insta::assert_snapshot!(lines.into_iter().collect::<Vec<_>>().join("\n"));
}

/// Each deploy's id and state, in the order of `list`.
fn listed_states(world: &World) -> Vec<String> {
    let listed = world.ok("list --json").json();
    items(&listed["deploys"])
        .iter()
        .map(|each| format!("{} {}", text(&each["deploy_id"]), text(&each["state"])))
        .collect()
}

#[test]
fn a_home_folder_of_format_1_opens_whole() {
    let world = World::new();
    world.run_shell("cp -r \"$PROJECT/tests/homes/format-1\" home").exits(0);
    assert_eq!(listed_states(&world), ["FINISHED ready", "CLEANED cleaned", "TRIAL interrupted"]);
    world.ok("status FINISHED").says("/_dashboards/");
    world.ok("watch CLEANED").says("is cleaned");
    // This cloud is empty, so the stored order and the stored basket must each build everything.
    world.ok("resume TRIAL");
    assert_eq!(world.added("Topics").len(), 1);
    world.ok("groom FINISHED --yes");
    assert_eq!(world.added("DomainNames").len(), 1);
    world.ok("cleanup FINISHED --yes --skipsnapshots");
    world.assert_cleans_up();
}

/// TRIAL began in format 1. AGED has been groomed with no change so often that it has both
/// checkpoints, and its latest revision and order only repeat earlier ones.
#[test]
fn a_home_folder_of_format_2_opens_whole() {
    let world = World::new();
    world.cloud.calm();
    world.run_shell("cp -r \"$PROJECT/tests/homes/format-2\" home").exits(0);
    let mut states = listed_states(&world);
    states.sort();
    assert_eq!(states, ["AGED ready", "TRIAL paused"]);
    let aged = world.ok("status AGED --json").json();
    assert_eq!(
        items(&aged["resources"]).iter().filter(|each| each["state"] == "ready").count(),
        170
    );
    // This cloud is empty, so the stored order and the stored basket must each build everything.
    world.ok("resume TRIAL");
    assert_eq!(world.added("Topics").len(), 1);
    world.assert_cleans_up();
    world.ok("groom AGED --yes");
    assert_eq!(world.added("logGroups").len(), 170);
    world.ok("cleanup AGED --yes");
    world.assert_as_before();
}

#[test]
fn init_writes_each_example_whole_and_overwrites_nothing() {
    let operator = Operator::new();
    for example in ["shop", "three-tier", "serverless", "two-clouds"] {
        operator.ok(&format!("init new/{example}.yaml --example {example}"));
        operator.ok(&format!("check new/{example}.yaml"));
    }
    operator.write("basket.yaml", "mine");
    operator.run("init").exits(2).says("exists");
    assert_eq!(std::fs::read_to_string(operator.path("basket.yaml")).unwrap(), "mine");
}

#[test]
fn doctor_says_what_is_missing() {
    let mut world = World::new();
    world.ok("doctor").says("123456789012");
    world.variables.retain(|name, _| !name.contains("ACCESS_KEY") && *name != "AWS_REGION");
    world.run("doctor").exits(1).says("no AWS credentials").says("set AWS_REGION");
}
