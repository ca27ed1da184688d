//! `adopt`. `tests/adoption.yaml` says how to make each type by hand, and how to compare it with
//! its copy.

use crate::support::*;

fn cases() -> Json {
    serde_yaml::from_str(&read("tests/adoption.yaml")).unwrap()
}

fn call_each(world: &World, calls: &Json) -> Json {
    let mut replies = Vec::new();
    for call in items(calls) {
        replies.push(world.cloud.ask(text(&call[0]), filled(&call[1], &json!(replies))));
    }
    replies.into()
}

/// Each of the named fields, wherever it is, and in a policy's text too.
fn gather(value: &Json, names: &[&str], found: &mut Vec<String>) {
    match value {
        Json::Object(map) => {
            map.iter().for_each(|(key, item)| match names.contains(&key.as_str()) {
                true => found
                    .push(format!("{key}: {}", if let [only] = items(item) { only } else { item })),
                false => gather(item, names, found),
            })
        }
        Json::Array(items) => items.iter().for_each(|item| gather(item, names, found)),
        Json::String(text) if text.starts_with('{') => {
            gather(&serde_json::from_str(text).unwrap_or_default(), names, found)
        }
        _ => {}
    }
}

fn view(world: &World, case: &Json) -> Vec<String> {
    let mut found = Vec::new();
    gather(
        &call_each(world, &case["look"]),
        &text(&case["same"]).split(' ').collect::<Vec<_>>(),
        &mut found,
    );
    let mut found: Vec<_> =
        found.iter().map(|field| field.replace(world.cloud.region, "REGION")).collect();
    found.sort();
    found
}

fn only_deploy(world: &World) -> String {
    text(&world.ok("list --json").json()["deploys"][0]["deploy_id"]).to_owned()
}

/// An image has another id in each region.
fn stock_image(world: &World) -> String {
    let name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64";
    text(&world.cloud.ask("ssm:GetParameter", json!({"Name": name}))["Parameter"]["Value"])
        .to_owned()
}

#[track_caller]
fn assert_only_tagged(world: &World, other_calls: &str) {
    let is_expected = |action: &String| {
        action.contains("Tag") || action.contains("ChangeSet") || other_calls.contains(action)
    };
    assert_eq!(world.cloud.writes(0).into_iter().find(|action| !is_expected(action)), None);
}

fn round_trip(case: &Json) {
    let (world, flags) = (World::new(), case["flags"].as_str().unwrap_or_default());
    call_each(&world, &case["make"]);
    let original = view(&world, case);
    world.ok(&format!("adopt {flags}"));
    assert_eq!(world.cloud.writes(0), [""; 0]);
    let basket = std::fs::read_to_string(world.path("mu.yaml")).unwrap();
    println!("{basket}");
    items(&case["says"])
        .iter()
        .for_each(|words| assert!(basket.contains(text(words)), "no `{words}` in:\n{basket}"));

    let mut elsewhere = World::new();
    elsewhere.cloud.region = "us-west-2";
    let moved = basket.replace("region: us-east-1", "region: us-west-2");
    world.write("mu.yaml", moved.replace(&stock_image(&world), &stock_image(&elsewhere)));
    elsewhere.ok(&format!("deploy {} --id TRIAL --yes", world.path("mu.yaml").display()));
    assert!(!original.is_empty());
    assert_eq!(view(&elsewhere, case), original);

    world.ok(&format!("adopt {flags} --savedeploys --output saved.yaml --yes"));
    assert_only_tagged(&world, "");
    let (id, mark) = (only_deploy(&world), world.cloud.mark());
    world.ok(&format!("groom {id} --yes")).says("No changes");
    world.ok("adopt --diff").says("Nothing has changed");
    world.run(&format!("cleanup {id} --yes")).exits(1).says("is protected");
    assert_eq!((world.cloud.writes(mark), view(&world, case)), (Vec::new(), original));
}

#[test]
fn every_type_is_adopted_copied_to_another_region_and_taken_under_management() {
    let (cases, schema) = (cases(), Operator::new().ok("schema").json());
    let types = schema["properties"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, each)| each.get("x-mudeck-kinds").is_some());
    let types: Vec<_> =
        types.map(|(plural, _)| plural).filter(|plural| is_chosen(plural)).collect();
    each_of(&types, 3, |plural| {
        round_trip(cases.get(plural).unwrap_or_else(|| panic!("adoption.yaml lacks {plural}")))
    });
}

/// The basket that `adopt` writes, with each resource's `cloud_id`. Unless it `is_whole`, a
/// resource keeps only the keys that say what it is, so that every default could change it.
fn with_cloud_ids(world: &World, flags: &str, is_whole: bool) -> Json {
    const IDENTIFYING: &str = "name size vpc engine runtime handler code role attributes \
        can_assume bare_policies raw_policies policies template_file parameters domain_name \
        private classic listeners targetgroups min_size max_size basis metric_name namespace \
        statistic period evaluation_periods threshold comparison_operator dimensions origins \
        containers services generate_iam_role";
    let plan = world.run(&format!("adopt {flags} --savedeploys")).exits(2).errors;
    let basket = std::fs::read_to_string(world.path("mu.yaml")).unwrap();
    let mut basket: Json = serde_yaml::from_str(&basket).unwrap();
    for (plural, resources) in basket.as_object_mut().unwrap() {
        for keys in resources.as_array_mut().into_iter().flatten() {
            let address = format!("{}/{}", &plural[..plural.len() - 1], text(&keys["name"]));
            let steps = plan.lines().skip_while(|line| *line != address).skip(1);
            let steps = steps.take_while(|line| line.starts_with(' '));
            let ids = steps.filter_map(|line| line.strip_prefix("  ~ adopt")?.rsplit("  ").next());
            // Its own object is the one with its name, or else the first.
            let id = ids.min_by_key(|id| keys["name"] != *id).unwrap();
            let keys = keys.as_object_mut().unwrap();
            keys.retain(|key, _| is_whole || IDENTIFYING.split(' ').any(|kept| kept == key));
            keys.insert("cloud_id".into(), id.into());
        }
    }
    basket
}

#[test]
fn a_cloud_id_adopts_an_object_of_any_type_and_changes_only_its_tags() {
    let cases = cases();
    let types = cases.as_object().unwrap().keys().filter(|plural| is_chosen(plural));
    let tries = types.flat_map(|plural| [(plural, true), (plural, false)]);
    each_of(&sample(tries.collect(), 3), 2, |&(plural, is_whole)| {
        let (mut world, case) = (World::new(), &cases[plural]);
        call_each(&world, &case["make"]);
        world.take_stock();
        let original = view(&world, case);
        let flags = case["flags"].as_str().filter(|flags| *flags != "--rows");
        let basket = with_cloud_ids(&world, flags.unwrap_or_default(), is_whole);
        println!("{basket}");
        world.write("ids.json", basket.to_string().replace("<%", "<%%"));
        println!("{}", world.ok("deploy ids.json --id TRIAL --yes").says("to adopt").errors);
        let completing = case["completed_by"].as_str();
        assert_only_tagged(&world, completing.unwrap_or_default());
        world.assert_settled();
        assert!(world.census().is_empty() || completing.is_some());
        assert_eq!(view(&world, case), original);
    });
}

fn with_queues() -> World {
    let world = World::new();
    let tags = json!({"team": "web", "MU-HANDLE": "old"});
    world.cloud.ask(
        "sqs:CreateQueue",
        json!({
            "QueueName": "web-jobs",
            "tags": tags,
            "Attributes": {"MaximumMessageSize": "262144"},
        }),
    );
    world.cloud.ask(
        "sqs:CreateQueue",
        json!({"QueueName": "scaled", "tags": {"aws:autoscaling:groupName": "pool"}}),
    );
    world.cloud.ask("sqs:CreateQueue", json!({"QueueName": "other"}));
    world
}

#[test]
fn flags_choose_what_is_adopted_and_how_it_is_written() {
    let world = with_queues();
    let short = "appname: shop\nregion: us-east-1\nscrub_mu_isms: true\n\nmsg_queues:\n- {name: \
                 web-jobs, tags: [{key: team, value: web}]}\n";
    for narrowing in ["--pattern ^WEB", "--tag team=web"] {
        assert_eq!(
            world
                .ok(&format!(
                    "adopt --appname shop --types msg_queues --scrub --output - {narrowing}"
                ))
                .says("read msg_queues in us-east-1")
                .out,
            short
        );
    }
    world.cloud.ask("s3:CreateBucket", json!({"Bucket": "files"}));
    world.cloud.ask("s3:PutObject", json!({"Bucket": "files", "Key": "kept"}));
    world
        .ok("adopt --grouping logical --types buckets,msg_queues --regions all")
        .says("bucket/files: a basket cannot express the objects in it");
    let services = std::fs::read_to_string(world.path("muservices.yaml")).unwrap();
    assert!(
        world.path("mustorage.yaml").exists()
            && services.contains("other")
            && !services.contains("scaled"),
        "{services}"
    );
    world
        .run("adopt --types msg_queues --pattern other --output mustorage.yaml")
        .exits(2)
        .says("exists, and differs");
    world.cloud.refuse("sns:ListTopics", "AuthorizationError", "not allowed");
    world
        .run("adopt --types msg_queues,notifiers")
        .exits(1)
        .says("could not list the notifiers in us-east-1");
}

#[test]
fn a_change_since_adoption_is_reported_and_then_accepted() {
    let world = with_queues();
    world.run("adopt --diff").exits(1).says("--savedeploys");
    world.run("adopt --types msg_queues --savedeploys").exits(2).says("pass --yes");
    world.ok("adopt --types msg_queues --savedeploys --yes");
    let (id, url) = (
        only_deploy(&world),
        world.cloud.ask("sqs:GetQueueUrl", json!({"QueueName": "web-jobs"}))["QueueUrl"].clone(),
    );
    world.cloud.ask(
        "sqs:SetQueueAttributes",
        json!({"QueueUrl": url, "Attributes": {"DelaySeconds": "9"}}),
    );
    world.cloud.ask("sqs:CreateQueue", json!({"QueueName": "newer"}));
    world
        .ok("adopt --diff")
        .says("added   msg_queue/newer")
        .says("changed msg_queue/web-jobs")
        .says("delay");
    world.run(&format!("groom {id} --noop --exit-code")).exits(3);
    world.ok("adopt --merge-changes --yes");
    world.ok(&format!("groom {id} --yes")).says("No changes").says("msg_queue/newer");
    world.ok("adopt --diff").says("Nothing has changed");
    let edited =
        std::fs::read_to_string(world.path("mu.yaml")).unwrap().replace("delay: 9", "delay: 4");
    world.write("mu.yaml", edited);
    world.ok(&format!("groom {id} --basket mu.yaml --yes"));
    assert_eq!(
        world.cloud.ask(
            "sqs:GetQueueAttributes",
            json!({
                "QueueUrl": url,
                "AttributeNames": ["All"],
            })
        )["Attributes"]["DelaySeconds"],
        "4"
    );
}

#[test]
fn an_adopted_server_gets_what_its_basket_later_asks_for_and_a_final_snapshot() {
    let world = World::new();
    let image = world.cloud.ask(
        "ssm:GetParameter",
        json!({"Name": "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"}),
    );
    let named = json!([{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": "web"}]}]);
    world.cloud.ask(
        "ec2:RunInstances",
        json!({
            "ImageId": image["Parameter"]["Value"],
            "InstanceType": "t3.small",
            "MinCount": 1,
            "MaxCount": 1,
            "TagSpecifications": named,
        }),
    );
    world
        .ok("adopt --types servers --savedeploys --yes")
        .says("termination_protection is false")
        .says("role/web: a new deploy would also make this role");
    let (id, basket) =
        (only_deploy(&world), std::fs::read_to_string(world.path("mu.yaml")).unwrap());
    world.write(
        "mu.yaml",
        basket.replace("protect: true", "ingress_rules: [{port: 8443, hosts: [10.0.0.0/8]}]"),
    );
    world.ok(&format!("groom {id} --basket mu.yaml --yes"));
    let group = world.cloud.ask(
        "ec2:DescribeSecurityGroups",
        json!({"Filters": [{"Name": "ip-permission.from-port", "Values": ["8443"]}]}),
    );
    assert!(
        world
            .cloud
            .ask("ec2:DescribeInstances", json!({}))
            .to_string()
            .contains(text(&group["SecurityGroups"][0]["GroupId"]))
    );
    assert_eq!(world.added("Roles"), [""; 0]);
    world.ok(&format!("cleanup {id} --yes"));
    assert_eq!((world.added("Instances").len(), world.added("Snapshots").len()), (0, 1));
}

#[test]
fn the_console_browses_marks_previews_and_saves() {
    let world = with_queues();
    let mut terminal = Terminal::open(&world, "");
    terminal
        .shows("No deploys yet")
        .press("A")
        .shows("web-jobs")
        .press("j ")
        .shows("1 resource marked")
        .press("\r");
    terminal.shows("- {name: web-jobs").press("y").shows("Saved adopted.yaml, with 1 resource");
    assert!(!world.ok("check adopted.yaml --json").says("web-jobs").out.contains("other"));
}
