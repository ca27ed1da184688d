//! CloudFormation stacks in a basket.

use crate::support::*;

const BASKET: &str = "collections: [{name: core, template_file: core.json}]";

fn write_template(world: &World, topics: &[&str]) {
    let resources: Json = topics
        .iter()
        .map(|name| {
            (
                (*name).to_owned(),
                json!({"Type": "AWS::SNS::Topic", "Properties": {"TopicName": name}}),
            )
        })
        .collect();
    world.write(
        "core.json",
        json!({"Resources": resources, "Outputs": {"Kept": {"Value": {"Ref": topics[0]}}}})
            .to_string(),
    );
}

#[test]
fn a_stack_shows_its_resources_outputs_and_events_and_changes_by_a_change_set() {
    let world = World::new();
    write_template(&world, &["One", "Two"]);
    world.deploy(BASKET, "").exits(0).says("arn:aws:sns:us-east-1:123456789012:One");
    world.ok("logs TRIAL core").says("CREATE_COMPLETE");
    world.assert_settled();
    let parts = world.resource("collection/core")["parts"].clone();
    assert!(
        items(&parts).len() == 3 && parts.to_string().contains("collection/core/Two"),
        "{parts}"
    );

    write_template(&world, &["One", "Three"]);
    world
        .groom_to(BASKET, "--noop")
        .exits(2)
        .says("Three (AWS::SNS::Topic): add")
        .says("Two (AWS::SNS::Topic): remove")
        .says("--prune");
    assert_eq!(
        world.cloud.ask(
            "cloudformation:ListChangeSets",
            json!({
                "StackName": "TRIAL-CORE",
            })
        )["Summaries"],
        json!([])
    );
    world.groom_to(BASKET, "--prune").exits(0);
    assert_eq!(
        world.added("Topics").iter().filter_map(|arn| arn.rsplit(':').next()).collect::<Vec<_>>(),
        ["One", "Three"]
    );
    world.assert_settled();
    world.assert_cleans_up();
    assert_eq!(world.resource("collection/core")["state"], "deleted");
}

#[test]
fn a_rollback_is_a_failure_with_its_first_real_cause() {
    let world = World::new();
    write_template(&world, &["One"]);
    world.cloud.set(json!({"rollback_cause": "the quota is used up"}));
    world
        .deploy(BASKET, "")
        .exits(1)
        .says("Culprit failed: the quota is used up (the stack is ROLLBACK_COMPLETE)");
    world.ok("groom TRIAL --yes").says("deleted first");
    write_template(&world, &["One", "Two"]);
    world.cloud.set(json!({"rollback_cause": "not allowed"}));
    world.groom_to(BASKET, "").exits(1).says("Culprit failed: not allowed");
    world.assert_cleans_up();
}

#[test]
fn a_deploy_sits_in_a_network_that_a_stack_made() {
    let mut world = World::new();
    let basket = "parameters: [{name: network, from_stack: {name: base, output: \
                  Vpc}}]\nfirewall_rules: [{name: door, vpc: {id: <%= network %>}}]";
    world.deploy(basket, "").exits(2).says("no stack `base` with the output `Vpc`");
    let template = json!({
        "Resources": {"Net": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.5.0.0/16"}}},
        "Outputs": {"Vpc": {"Value": {"Ref": "Net"}}},
    });
    world.cloud.ask(
        "cloudformation:CreateStack",
        json!({"StackName": "base", "TemplateBody": template.to_string()}),
    );
    let network = world.added("Vpcs");
    world.take_stock();
    world.deploy(basket, "").exits(0);
    let group = world
        .cloud
        .ask("ec2:DescribeSecurityGroups", json!({"GroupIds": [world.id("firewall_rule/door")]}));
    assert_eq!(group["SecurityGroups"][0]["VpcId"], network[0]);
    world.assert_cleans_up();
}

fn stack(world: &World) -> Json {
    let asked = json!({"StackName": "TRIAL-CORE"});
    world.cloud.ask("cloudformation:DescribeStacks", asked)["Stacks"][0].clone()
}

#[test]
fn a_stack_takes_the_baskets_network_and_password_and_gives_its_outputs_back() {
    const WIRED: &str = r#"
vpcs: [{name: main, availability_zones: [us-east-1a, us-east-1b], create_bastion: false}]
firewall_rules: [{name: door, vpc: {name: main}}]
generate_passwords: [{itemname: db}]
collections:
- name: core
  parameters:
    Subnets: "{{vpc/main.private_subnets}}"
    Group: "{{firewall_rule/door.id}}"
    Password: "{{secret/db}}"
  template:
    Parameters:
      Subnets: {Type: CommaDelimitedList}
      Group: {Type: String}
      Password: {Type: String, NoEcho: true}
    Resources:
      News: {Type: "AWS::SNS::Topic", Properties: {TopicName: "in-{{vpc/main.id}}"}}
    Outputs: {Topic: {Value: {Ref: News}}}
logs: [{name: app, tags: [{key: topic, value: "{{collection/core.Topic}}"}]}]
outputs: {topic: "{{collection/core.Topic}}"}
"#;
    let world = World::with(WIRED);
    let ([topic], network) = (&world.added("Topics")[..], world.id("vpc/main")) else { panic!() };
    assert!(topic.ends_with(&format!(":in-{network}")), "{topic}");
    assert_eq!(world.ok("output TRIAL topic").out.trim(), topic);
    let log = json!({"logGroupName": world.added("logGroups")[0]});
    assert_eq!(world.cloud.ask("logs:ListTagsLogGroup", log)["tags"]["topic"], **topic);

    let sent = &world.cloud.accepted("cloudformation:CreateStack")[0]["Parameters"];
    let given = |name: &str| {
        text(&items(sent).iter().find(|it| it["ParameterKey"] == name).unwrap()["ParameterValue"])
    };
    assert_eq!(given("Password"), world.ok("secret get TRIAL db").out.trim());
    assert_eq!(given("Group"), world.id("firewall_rule/door"));
    let asked = json!({"SubnetIds": given("Subnets").split(',').collect::<Vec<_>>()});
    let subnets = world.cloud.ask("ec2:DescribeSubnets", asked)["Subnets"].clone();
    let is_private = |it: &&Json| it["VpcId"] == network && it["MapPublicIpOnLaunch"] == false;
    assert_eq!(items(&subnets).iter().filter(is_private).count(), 2);
    world.write("password", given("Password"));
    assert_eq!(world.run_shell("grep -rlFf password home").out, "");
    world.assert_settled();

    world.groom_to(&WIRED.replace("in-{{", "at-{{"), "--noop --allow-replace").says("at-");
    world.assert_cleans_up();
}

#[test]
fn a_template_that_is_too_large_for_a_request_goes_through_a_bucket() {
    let world = World::new();
    let write = |topics: &[&str], bytes| {
        write_template(&world, topics);
        let mut template: Json =
            serde_json::from_slice(&std::fs::read(world.path("core.json")).unwrap()).unwrap();
        template["Metadata"] = json!({"Padding": "x".repeat(bytes)});
        world.write("core.json", template.to_string());
    };
    write(&["One"], 1 << 20);
    world.deploy(BASKET, "").exits(2).says("CloudFormation takes a template of");
    write(&["One"], 60_000);
    world.deploy(BASKET, "").exits(0);
    assert_eq!(stack(&world)["StackStatus"], "CREATE_COMPLETE");
    world.assert_settled();

    write(&["One", "Two"], 60_000);
    world.groom_to(BASKET, "").exits(0).says("Two (AWS::SNS::Topic): add");
    assert_eq!(world.added("Topics").len(), 2);
    world.assert_settled();
    world.assert_cleans_up();
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn parameters_are_checked_against_a_local_template() {
    const TEMPLATE: &str = "
Parameters:
  Size: {Type: Number, MaxValue: 5, Default: 1}
  Tier: {Type: String, AllowedValues: [gold, silver]}
Resources: {News: {Type: AWS::SNS::Topic, Properties: {TopicName: !Ref Tier}}}
Outputs: {Topic: {Value: !Ref News}}";
    let operator = Operator::new();
    operator.write("core.yaml", TEMPLATE);
    let check = |parameters: &str, output: &str| {
        let basket = format!(
            "appname: trial\ncollections: [{{name: core, template_file: core.yaml, parameters: \
             {{{parameters}}}}}]\noutputs: {{it: '{{{{collection/core.{output}}}}}'}}"
        );
        operator.write("basket.yaml", basket);
        operator.run("check basket.yaml")
    };
    check("Tier: gold, Size: 5", "Topic").exits(0);
    check("Tier: gold", "Topik").exits(2).says("did you mean `Topic`?");
    for (parameters, complaint) in [
        ("Size: 2", "needs the parameter `Tier`"),
        ("Teir: gold", "no parameter `Teir`; did you mean `Tier`?"),
        ("Tier: lead", "`Tier` must be one of gold, silver"),
        ("Tier: gold, Size: 6", "`Size` must be at most 5"),
    ] {
        check(parameters, "Topic").exits(2).says(complaint);
    }
}
