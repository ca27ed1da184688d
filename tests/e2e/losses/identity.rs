//! An object is known by where it is and by its id, whatever the basket calls it.

use super::*;

const ZONE: &str = "dnszones: [{name: a.test, private: false}]";

fn server(name: &str, records: &str) -> String {
    format!("servers: [{{name: {name}, size: t3.micro, dns_records: [{records}]}}]")
}

/// The values of the one record that the account has.
pub(super) fn answers(world: &World) -> Vec<String> {
    let zone = world.cloud.ask("route53:ListHostedZones", json!({}))["HostedZones"][0].clone();
    let all =
        world.cloud.ask("route53:ListResourceRecordSets", json!({"HostedZoneId": zone["Id"]}));
    let www = items(&all["ResourceRecordSets"]).iter().filter(|it| it["Name"] == "www.a.test.");
    www.flat_map(|it| items(&it["ResourceRecords"])).map(|it| text(&it["Value"]).into()).collect()
}

#[test]
fn loss_05_a_record_follows_its_server_through_a_rename_and_into_its_zone() {
    let www = "{name: www, type: A, target_type: private, zone: a.test}";
    let world = World::with(&format!("{ZONE}\n{}", server("blue", www)));
    world.groom_to(&format!("{ZONE}\n{}", server("green", www)), "").exits(0);
    world.ok("groom TRIAL --only server/blue --prune --skipsnapshots --yes");
    assert_eq!(answers(&world), [world.output("server/green", "private_ip")]);

    let zone = "dnszones: [{name: a.test, private: false, records: [{name: www, type: A, target: \
                192.0.2.1}]}]";
    world.groom_to(&format!("{zone}\n{}", server("green", "")), "--prune").exits(0);
    assert_eq!(answers(&world), ["192.0.2.1"]);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn loss_05_a_peerings_route_outlasts_the_rename_of_its_network() {
    let basket = |name| {
        format!(
            "vpcs:
- {{name: hub, ip_block: 10.1.0.0/16, subnets: [{{name: a, ip_block: 10.1.1.0/24, route_table: \
             internet}}]}}
- {{name: {name}, ip_block: 10.2.0.0/16, subnets: [{{name: a, ip_block: 10.2.1.0/24, route_table: \
             internet}}], peers: [{{vpc: hub}}]}}"
        )
    };
    let world = World::with(&basket("blue"));
    let routes = || {
        let all = world.added("Routes").into_iter();
        all.filter(|route| route.ends_with("10.2.0.0/16")).collect::<Vec<_>>()
    };
    let before = routes();
    assert!(!before.is_empty());
    world.groom_to(&basket("green"), "--prune").exits(0);
    assert_eq!(routes(), before);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn loss_12_another_account_is_a_replacement() {
    const FAR: &str = "999999999999";
    let (mut world, moved) = (with_orders(""), table("id", ", credentials: far"));
    let profile = format!("aws_access_key_id = {FAR}\naws_secret_access_key = test");
    world.write(".aws/config", format!("[profile far]\nregion = us-east-1\n{profile}\n"));
    refused(&world, 2, || world.groom_to(&moved, "")).says("--allow-replace").says("1 row");
    assert!(has_row(&world, ORDERS));

    world.groom_to(&moved, "--allow-replace").exits(0);
    world.assert_settled();
    assert_eq!(world.added("Tables"), [""; 0]);
    world.cloud.key = FAR;
    assert_eq!(world.added("Tables").len(), 1);
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.added("Tables"), [""; 0]);
}

#[test]
fn loss_19_a_queue_that_is_named_by_its_bare_name_is_not_pruned() {
    let user = "{name: jobs, failqueue: {name: dead}}";
    let world = World::with(&format!("msg_queues: [{user}, {{name: dead, scrub_mu_isms: true}}]"));
    let dropped = format!("msg_queues: [{user}]");
    refused(&world, 2, || world.groom_to(&dropped, "--prune")).says("still uses msg_queue/dead");
}

#[test]
fn loss_19_a_queue_that_another_deploy_has_kept_holds_its_fail_queue() {
    let world = World::with("msg_queues: [{name: dead}]");
    let tenant = "appname: tenant\nmsg_queues: [{name: jobs, failqueue: {name: TRIAL-DEAD}}]";
    world.write("tenant.yaml", tenant);
    world.ok("deploy tenant.yaml --id TENANT --yes");
    world.ok("cleanup TENANT --keep jobs --yes");
    refused(&world, 1, || world.run("cleanup TRIAL --yes")).says("TENANT");
    world.ok("cleanup TENANT --only jobs --yes");
    world.assert_cleans_up();
}

#[test]
fn loss_20_an_adopted_name_is_remembered_while_its_resource_is_out_of_the_basket() {
    let world = World::new();
    world.cloud.ask(
        "dynamodb:CreateTable",
        json!({
            "TableName": "Legacy_Orders",
            "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
        }),
    );
    put_row(&world, "Legacy_Orders");
    world.cloud.ask("sqs:CreateQueue", json!({"QueueName": "jobs"}));
    world.ok("adopt --types nosqldbs,msg_queues --savedeploys --yes");
    let id = text(&world.ok("list --json").json()["deploys"][0]["deploy_id"]).to_owned();
    let adopted = std::fs::read_to_string(world.path("mu.yaml")).unwrap();
    let mut basket: Json = serde_yaml::from_str(&adopted).unwrap();
    basket.as_object_mut().unwrap().remove("nosqldbs").unwrap();
    world.write("mu.yaml", basket.to_string());

    let mark = world.cloud.mark();
    world.ok(&format!("groom {id} --basket mu.yaml --only jobs --yes"));
    world.ok(&format!("groom {id} --revision 1 --yes")).says("No changes");
    assert!(world.cloud.writes(mark).is_empty() && has_row(&world, "Legacy_Orders"));
}

#[test]
fn loss_21_a_role_is_in_no_region() {
    let basket = |region| {
        format!(
            "region: {region}\nscrub_mu_isms: true\nlogs: [{{name: app}}]\nroles: [{{name: \
             worker, can_assume: [{{entity_type: service, entity_id: ec2.amazonaws.com}}]}}]"
        )
    };
    let world = World::with(&basket("us-east-1"));
    let role = || world.cloud.ask("iam:GetRole", json!({"RoleName": "worker"}))["Role"].clone();
    let before = role()["RoleId"].clone();
    world.groom_to(&basket("us-west-2"), "--allow-replace").exits(0);
    assert_eq!(role()["RoleId"], before);
    assert_eq!(world.cloud.elsewhere(), ["logGroups app"]);
    world.assert_settled();
    world.assert_cleans_up();
}
