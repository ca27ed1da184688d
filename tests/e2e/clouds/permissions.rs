//! The printed policy, and what a plan foresees.

use crate::support::*;

const MANY_TYPES: &str = "
vpcs: [{name: main}]
dnszones: [{name: a.test}]
buckets: [{name: files}]
nosqldbs: [{name: items, attributes: [{name: sku, type: S}]}]
search_domains: [{name: find}]
servers: [{name: web, size: t3.micro}]
functions: [{name: work, runtime: python3.13, handler: app.run, code: {path: code}}]
loadbalancers:
- {name: front, vpc: {name: main}, listeners: [{lb_protocol: HTTP, lb_port: 80, instance_port: 80}]}
";

#[test]
fn a_policy_too_long_for_iam_is_printed_as_several() {
    let world = World::new();
    world.write("code/app.py", "");
    world.basket(MANY_TYPES);
    let documents = world.ok("policy basket.yaml").says("attach them all").json();
    assert_eq!(items(&documents).len(), 2);
    assert!(items(&documents).iter().all(|document| document.to_string().len() <= 6144));
    assert!(world.policy("basket.yaml").contains(&json!("tag:GetResources")));

    world.write(".config/mudeck/settings.yaml", "ssh_route: ssm");
    world.basket("servers: [{name: web, size: t3.micro}]");
    assert!(world.policy("basket.yaml").contains(&json!("ssm:StartSession")));
}

#[test]
fn a_plan_warns_of_permissions_and_quotas_and_does_without_asking() {
    let world = World::new();
    // A plan does not ask for a warning twice, so no reply may be lost.
    world.cloud.calm();
    world.basket("vpcs: [{name: main, zone_count: 1}]\nservers: [{name: web, size: t3.micro}]");
    let mut allowed = world.policy("basket.yaml");
    allowed.retain(|action| action != "ec2:CreateNatGateway");
    world.cloud.set(json!({"allowed": allowed, "quotas": {"L-F678F1CE": 1, "L-0263D0A3": 0}}));
    world
        .ok("deploy basket.yaml --noop")
        .says("may lack ec2:CreateNatGateway;")
        .says("allows 1 VPCs and has 1, and this adds 1")
        .says("allows 0 Elastic IPs");

    let checks = [
        "iam:SimulatePrincipalPolicy",
        "servicequotas:GetServiceQuota",
        "ec2:DescribeInstanceTypeOfferings",
    ];
    allowed.retain(|action| !checks.contains(&text(action)));
    world.cloud.set(json!({"allowed": allowed}));
    let said = format!("{:?}", world.ok("deploy basket.yaml --noop"));
    assert!(!said.contains("may lack") && !said.contains("allows"), "{said}");
    assert_eq!(world.cloud.writes(0), [""; 0]);
}

#[test]
fn a_cleanup_warns_only_of_the_permissions_that_its_own_deletes_need() {
    let world = World::with("logs: [{name: app}]\nnotifiers: [{name: news}]");
    world.cloud.calm();
    let mut allowed = world.policy("basket.yaml");
    allowed.retain(|action| action != "sns:DeleteTopic" && action != "logs:DeleteLogGroup");
    world.cloud.set(json!({"allowed": allowed}));
    let mark = world.cloud.mark();
    world.ok("cleanup TRIAL --noop").says("may lack logs:DeleteLogGroup, sns:DeleteTopic;");
    assert_eq!(world.cloud.count(mark, "iam:SimulatePrincipalPolicy"), 1);
    world.ok("cleanup TRIAL --noop --only log/app").says("may lack logs:DeleteLogGroup;");
}

#[test]
fn a_cleanup_does_not_warn_of_a_permission_for_what_turns_out_to_stay() {
    let world = World::with("buckets: [{name: files}]\nnotifiers: [{name: news}]");
    world.cloud.calm();
    let bucket = world.output("bucket/files", "name");
    world.cloud.ask("s3:PutObject", json!({"Bucket": bucket, "Key": "theirs", "Body": "x"}));
    let mut allowed = world.policy("basket.yaml");
    allowed.retain(|action| action != "sns:DeleteTopic" && action != "s3:DeleteBucket");
    world.cloud.set(json!({"allowed": allowed}));
    world.run("cleanup TRIAL --noop").says("will stay").says("may lack sns:DeleteTopic;");
}

#[test]
fn a_plan_does_not_ask_a_failing_simulator_again() {
    let (world, simulate) = (World::new(), "iam:SimulatePrincipalPolicy");
    world.basket("logs: [{name: app}]");
    let fault = json!({
        "do": "error", "action": simulate, "code": "ServiceFailure", "status": 500, "times": -1,
    });
    world.cloud.fault(fault);
    world.ok("deploy basket.yaml --noop");
    assert_eq!(world.cloud.count(0, simulate), 1);
}

#[test]
fn the_kinds_agree_with_the_clouds_own_schemas() {
    let line = format!(
        "\"$MUDECK\" internal-kinds | {} \"$PROJECT/tests/clouds/schemas.py\"",
        tool("python").display()
    );
    Operator::new().run_shell(&line).exits(0).says("kinds agree");
}
