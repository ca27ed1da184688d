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
