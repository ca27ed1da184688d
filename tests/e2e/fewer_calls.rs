//! The calls that mudeck saves, and that it sees no less for it.

use crate::support::*;

/// With no faults at random, so that no call is repeated.
fn calm_world() -> World {
    let world = World::new();
    world.cloud.calm();
    world
}

fn topics_and_tables() -> String {
    let table = "attributes: [{name: id, type: S}]";
    format!(
        "notifiers: [{{name: a}}, {{name: b}}, {{name: c}}]\n\
         nosqldbs: [{{name: d, {table}}}, {{name: e, {table}}}]"
    )
}

#[test]
fn one_listing_shows_a_plan_that_all_its_new_topics_and_tables_are_absent() {
    let world = calm_world();
    let mark = world.cloud.mark();
    world.deploy(&topics_and_tables(), "--noop").exits(0).says("5 to create");
    let actions = [
        "sns:ListTopics",
        "dynamodb:ListTables",
        "sns:ListTagsForResource",
        "dynamodb:DescribeTable",
    ];
    assert_eq!(actions.map(|action| world.cloud.count(mark, action)), [1, 1, 0, 0]);
}

#[test]
fn a_strangers_topic_is_found_whether_the_listing_is_short_too_long_or_denied() {
    for (others, is_denied) in [(0, false), (12, false), (0, true)] {
        let mut world = calm_world();
        for number in 0..others {
            world.cloud.ask("sns:CreateTopic", json!({"Name": format!("Other{number}")}));
        }
        world.cloud.ask("sns:CreateTopic", json!({"Name": "TRIAL-B"}));
        world.take_stock();
        if is_denied {
            world.cloud.refuse("sns:ListTopics", "AuthorizationError", "not authorized");
        }
        let mark = world.cloud.mark();
        world.deploy(&topics_and_tables(), "").exits(1).says("TRIAL-B");
        assert_eq!(world.cloud.writes(mark), [""; 0]);
        assert!(world.cloud.count(mark, "sns:ListTopics") <= 5);
    }
}

#[test]
fn a_role_that_may_not_list_still_deploys() {
    let world = calm_world();
    world.cloud.refuse("sns:ListTopics", "AuthorizationError", "not authorized");
    world.cloud.refuse("dynamodb:ListTables", "AccessDeniedException", "not authorized");
    world.deploy(&topics_and_tables(), "").exits(0);
    world.cloud.mend();
    assert_eq!(world.added("Topics").len(), 3);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn a_log_groups_tags_are_read_back_only_if_nothing_else_shows_that_it_is_ours() {
    for (keys, is_read_back) in [("", false), (", scrub_mu_isms: true", true)] {
        let world = calm_world();
        let mark = world.cloud.mark();
        world.deploy(&format!("logs: [{{name: app{keys}}}]"), "").exits(0);
        assert_eq!(world.cloud.count(mark, "logs:ListTagsForResource") > 0, is_read_back);
        world.assert_settled();
        world.assert_cleans_up();
    }
}

#[test]
fn a_plan_reads_the_subnets_without_waiting_for_their_network() {
    let world = World::with("vpcs: [{name: main, create_nat_gateway: false}]");
    world.cloud.refuse("ec2:DescribeVpcs", "RequestLimitExceeded", "Request limit exceeded.");
    let mark = world.cloud.mark();
    world.run("groom TRIAL --noop").exits(1).says("DescribeVpcs");
    assert!(world.cloud.count(mark, "ec2:DescribeSubnets") > 0);
}

#[test]
fn a_cleanup_proves_its_credentials_once_to_plan_and_once_to_run() {
    let world = World::with("logs: [{name: app}]");
    world.cloud.calm();
    let mark = world.cloud.mark();
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.cloud.count(mark, "sts:GetCallerIdentity"), 2);
    world.assert_as_before();
}

#[test]
fn a_cleanups_plan_counts_the_rows_of_its_own_table_once_and_reports_no_strangers() {
    for (keys, is_bare) in [("", false), (", scrub_mu_isms: true", true)] {
        let table =
            format!("nosqldbs: [{{name: rows, attributes: [{{name: id, type: S}}]{keys}}}]");
        let world = World::with(&table);
        world.cloud.calm();
        let name = world.output("nosqldb/rows", "name");
        let row = json!({"TableName": name, "Item": {"id": {"S": "one"}}});
        world.cloud.ask("dynamodb:PutItem", row.clone());
        let mark = world.cloud.mark();
        world.ok("cleanup TRIAL --noop").says("it holds 1 row");
        assert_eq!(world.cloud.count(mark, "dynamodb:Scan"), 1);

        world.cloud.ask("dynamodb:DeleteTable", json!({"TableName": name}));
        let strangers = json!({
            "TableName": name,
            "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
        });
        world.cloud.ask("dynamodb:CreateTable", strangers);
        world.cloud.ask("dynamodb:PutItem", row);
        let mark = world.cloud.mark();
        let said = world.ok("cleanup TRIAL --noop").says("so it stays, and is only forgotten");
        assert!(!format!("{said:?}").contains("it holds"), "{said:?}");
        assert!(!is_bare || world.cloud.count(mark, "dynamodb:Scan") == 0);
    }
}

#[test]
fn a_delete_that_is_blocked_is_sent_less_and_less_often() {
    let world = World::with("firewall_rules: [{name: door}]");
    let refusal = "resource has a dependent object";
    world.cloud.refuse("ec2:DeleteSecurityGroup", "DependencyViolation", refusal);
    let mark = world.cloud.mark();
    world.run("cleanup TRIAL --yes").exits(1).says("blocked by");
    let sent = world.cloud.count(mark, "ec2:DeleteSecurityGroup");
    // It waits for 5 minutes, which would be 600 of the shortest steps.
    assert!((2..140).contains(&sent), "{sent}");
}
