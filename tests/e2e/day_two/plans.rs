//! What a plan says, to whoever wrote the basket.

use super::*;

const SERVER: &str = "servers: [{name: web, size: t3.micro, userdata_script: {path: boot.sh}}]";

fn role(permission: &str) -> String {
    format!(
        "roles:\n- name: reader\n  can_assume: [{{entity_type: service, entity_id: \
         ec2.amazonaws.com}}]\n  policies: [{{name: read, permissions: ['{permission}', \
         'sqs:ListQueueTags'], targets: [{{identifier: '*'}}]}}]"
    )
}

#[test]
fn a_changed_script_or_policy_is_a_masked_diff_and_a_replacement_names_its_key() {
    let world = World::new();
    world.write("boot.sh", "#!/bin/sh\nDB_PASSWORD=hunter2-old\napt-get install nginx\n");
    world.deploy(&format!("{SERVER}\n{}", role("sqs:ListQueues")), "").exits(0);
    world.write("boot.sh", "#!/bin/sh\nDB_PASSWORD=hunter2-new\napt-get install caddy ```\n");
    world.basket(&format!("{SERVER}\n{}", role("sns:ListTopics")));

    world.run("plan basket.yaml").exits(2).says("userdata_script").says("--allow-replace");
    let plan = |flags| world.ok(&format!("plan basket.yaml --allow-replace {flags}")).out;
    let [plain, markdown, json] = ["", "--markdown", "--json"].map(plan);
    for shown in [&plain, &markdown, &json] {
        let has_line = |sign: char, words: &str| {
            let mut lines = shown.lines().map(|line| line.trim_start_matches([' ', '"']));
            lines.any(|line| line.starts_with(sign) && line.contains(words))
        };
        assert!(has_line('-', "install nginx") && has_line('+', "install caddy"), "{shown}");
        let has_policy = has_line('-', "sqs:ListQueues") && has_line('+', "sns:ListTopics");
        assert!(has_policy || *shown == json, "{shown}");
        assert!(shown.contains("DB_PASSWORD") && !shown.contains("hunter2"), "{shown}");
    }
    assert!(markdown.contains("````diff"), "the script would end the block: {markdown}");
    let is_removed = |line: &&str| line.starts_with('-') && line.contains("sqs:ListQueueTags");
    assert!(markdown.contains("sqs:ListQueueTags"));
    assert_eq!(markdown.lines().find(is_removed), None, "a list's dash is no sign");
    world.run("plan basket.yaml --allow-replace --exit-code --out saved.plan").exits(3);
    assert_eq!(world.ok("plan saved.plan --markdown").out, markdown);
}

#[test]
fn no_plan_of_an_example_shows_an_internal_field() {
    let world = World::new();
    world.write("stack.json", read("tests/contract/stack.json"));
    world.write("stack.yaml", read("tests/contract/collections.yaml"));
    let examples = files("baskets", ".yaml").into_iter().map(|it| format!("\"$PROJECT/{it}\""));
    for basket in examples.filter(|it| !it.contains("two-clouds")).chain(["stack.yaml".into()]) {
        let shown = world.ok(&format!("plan {basket}")).out;
        for internal in ["login", "is_", "creation:", "image_size", "healthy:"] {
            let word = shown
                .split_whitespace()
                .flat_map(|word| word.split('.'))
                .find(|word| word.starts_with(internal));
            assert_eq!(word, None, "{shown}");
        }
    }
}

/// The names of all the keys in a schema, at any depth.
fn keys_in<'a>(schema: &'a Json, whole: &'a Json) -> Vec<&'a str> {
    let named = schema["$ref"].as_str().and_then(|name| whole.pointer(&name[1..]));
    let inner = schema.as_object().into_iter().flat_map(|map| map.values());
    let inner = inner.chain(items(schema)).chain(named).flat_map(|it| keys_in(it, whole));
    let own = schema["properties"].as_object().into_iter().flat_map(|map| map.keys());
    own.map(String::as_str).chain(inner).collect()
}

#[test]
fn every_setting_is_shown_under_a_key_that_a_basket_can_have() {
    let operator = Operator::new();
    let (schema, kinds) = (operator.ok("schema").json(), operator.ok("internal-kinds").json());
    let mut unknown = Vec::new();
    for (plural, of_type) in schema["properties"].as_object().unwrap() {
        let own = ["x-mudeck-kinds", "x-mudeck-google-kinds"].map(|cloud| items(&of_type[cloud]));
        let known = keys_in(of_type, &schema);
        for kind in own.concat() {
            for key in items(&kinds[text(&kind)]["basket_keys"]).iter().map(text) {
                // The deploy's `admins` are a setting of each server.
                if key != "admins" && !key.split('.').all(|word| known.contains(&word)) {
                    unknown.push(format!("{plural}: {key}, of {kind}"));
                }
            }
        }
    }
    assert!(items(&kinds["aws.queue"]["basket_keys"]).contains(&json!("delay")));
    assert_eq!(unknown, [""; 0]);
}
