//! What is copied, taken over, let go or somebody else's is not touched.

use super::identity::answers;
use super::*;

#[test]
fn loss_04_a_copy_of_our_server_stays_and_is_named() {
    let world = World::with(SERVER);
    let launch = world.cloud.accepted("ec2:RunInstances").remove(0);
    let copy = world.cloud.ask(
        "ec2:RunInstances",
        json!({
            "ImageId": launch["ImageId"],
            "InstanceType": "t3.micro",
            "MinCount": 1,
            "MaxCount": 1,
            "TagSpecifications": launch["TagSpecifications"],
        }),
    );
    let copy = text(&copy["Instances"][0]["InstanceId"]);
    world.assert_settled();
    world.ok("cleanup TRIAL --yes --skipsnapshots").says(&format!("{copy} stays: it is a copy"));
    assert_eq!(world.added("Instances"), [copy]);
    assert_eq!(world.added("Volumes").len(), 1);
}

#[test]
fn loss_06_a_record_that_another_deploy_has_taken_over_stays() {
    let basket = |target, more| {
        format!(
            "servers: [{{name: {target}, size: t3.micro, dns_records: [{{name: www, type: A, \
             target_type: private, zone: a.test{more}}}]}}]"
        )
    };
    let world = World::new();
    world.cloud.ask("route53:CreateHostedZone", json!({"Name": "a.test", "CallerReference": "1"}));
    world.deploy(&basket("blue", ""), "").exits(0);
    let first = answers(&world);
    world.write("b.yaml", format!("appname: b\n{}", basket("green", ", override_existing: true")));
    world.ok("deploy b.yaml --id OTHER --yes");
    let second = answers(&world);
    assert_ne!(first, second);
    world.ok("cleanup TRIAL --yes --skipsnapshots");
    assert_eq!(answers(&world), second);
    world.ok("cleanup OTHER --yes --skipsnapshots");
    assert_eq!(answers(&world), [""; 0]);
}

#[test]
fn loss_07_a_network_that_an_adoption_let_go_stays() {
    let world = World::new();
    let make = |block| {
        let tags = json!([{"Key": "Name", "Value": "lan"}, {"Key": "team", "Value": "web"}]);
        let tags = json!([{"ResourceType": "vpc", "Tags": tags}]);
        let made = world
            .cloud
            .ask("ec2:CreateVpc", json!({"CidrBlock": block, "TagSpecifications": tags}));
        text(&made["Vpc"]["VpcId"]).to_owned()
    };
    let first = make("10.1.0.0/16");
    world.ok("adopt --types vpcs --tag team=web --savedeploys --yes");
    world.cloud.ask("ec2:DeleteTags", json!({"Resources": [first], "Tags": [{"Key": "team"}]}));
    make("10.2.0.0/16");
    world.ok("adopt --types vpcs --tag team=web --merge-changes --yes").says("let go");
    let id = text(&world.ok("list --json").json()["deploys"][0]["deploy_id"]).to_owned();
    world.ok(&format!("cleanup {id} --unprotect vpc/lan --yes"));
    assert_eq!(world.added("Vpcs"), [first.as_str()]);
    let left = world.cloud.ask("ec2:DescribeVpcs", json!({"VpcIds": [first]}));
    assert!(!left.to_string().contains("MU-ID"), "{left}");
}

#[test]
fn loss_16_a_bucket_with_a_strangers_object_stays_whole_and_the_plan_says_so() {
    let world = World::with(
        "logs: [{name: app}]\nbuckets: [{name: files, policies: [{name: guard, flag: deny, \
         permissions: [s3:PutBucketAcl], targets: [{identifier: '#SELF'}]}]}]",
    );
    let (bucket, policy) = (world.id("bucket/files"), world.added("BucketStatements"));
    put_object(&world, &bucket, "report");
    world.run("cleanup TRIAL --noop").says("bucket/files will stay: it holds 1 object");
    world.run("cleanup TRIAL --yes").exits(1).says("mudeck cleanup TRIAL --empty-buckets");
    assert_eq!((world.added("BucketStatements"), world.added("Objects").len()), (policy, 1));
    assert_eq!(world.added("logGroups"), [""; 0]);
    world.ok("cleanup TRIAL --empty-buckets --yes");
    world.assert_as_before();
}

#[test]
fn loss_23_a_table_that_its_stack_retains_stays() {
    let mut world = World::new();
    world.set("MUDECK_OWNER", "ci");
    let properties = json!({
        "TableName": "kept",
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    });
    let table = json!({
        "Type": "AWS::DynamoDB::Table",
        "DeletionPolicy": "Retain",
        "Properties": properties,
    });
    world.write("core.json", json!({"Resources": {"Kept": table}}).to_string());
    world.deploy("collections: [{name: core, template_file: core.json}]", "").exits(0);
    put_row(&world, "kept");
    // CloudFormation gives a stack's tags to what it makes, and moto does not.
    let stack = world.cloud.ask("cloudformation:DescribeStacks", json!({}))["Stacks"][0].clone();
    let described = world.cloud.ask("dynamodb:DescribeTable", json!({"TableName": "kept"}));
    let tags = json!({"ResourceArn": described["Table"]["TableArn"], "Tags": stack["Tags"]});
    world.cloud.ask("dynamodb:TagResource", tags);

    world.move_to("fresh");
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.added("Stacks"), [""; 0]);
    assert!(has_row(&world, "kept"));
}
