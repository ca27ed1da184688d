//! `store init`, `doctor`, and the choice of a store.

use crate::support::*;

fn actions(policy: &Json) -> Vec<Json> {
    items(&policy["Statement"]).iter().flat_map(|each| items(&each["Action"])).cloned().collect()
}

#[test]
fn init_makes_a_private_versioned_store_whose_policies_are_enough() {
    let team = Team::around(World::new());
    let (storage, bucket) = (&team.storage, json!({"Bucket": "team"}));
    team.run("list").exits(1).says("is not a store; `mudeck store init s3://team/state`");
    team.ok(&format!("store init {STORE} --noop")).says("create the bucket team");
    team.run(&format!("store init {STORE}")).exits(2).says("pass --yes");
    assert_eq!(storage.writes(0), [""; 0]);
    storage.fault(json!({"do": "drop", "action": "kms:CreateKey"}));
    let policies = team.ok(&format!("store init {STORE} --yes --json")).json()["policies"].take();
    assert_eq!(items(&storage.ask("kms:ListKeys", json!({}))["Keys"]).len(), 1);
    assert_eq!(storage.ask("s3:GetBucketVersioning", bucket.clone())["Status"], "Enabled");
    let block = storage.ask("s3:GetPublicAccessBlock", bucket.clone());
    assert_eq!(block["PublicAccessBlockConfiguration"]["RestrictPublicBuckets"], true);
    storage.ask("s3:GetBucketEncryption", bucket.clone());
    assert_eq!(team.versions().len(), 1);
    team.ok(&format!("store init {STORE}")).says("needs no change");

    storage.set(json!({"allowed": actions(&policies["steer"])}));
    team.ok("doctor").says("it honours conditional writes").says("it opens secrets");
    team.deploy("generate_passwords: [{itemname: admin}]\nlogs: [{name: app}]", "").exits(0);
    let segment = json!({"Bucket": "team", "Key": "state/journals/TRIAL/000000000001.jsonl"});
    assert_eq!(storage.try_ask("s3:DeleteObject", segment)["Error"]["Code"], "403");

    storage.set(json!({"allowed": actions(&policies["watch"])}));
    for command in ["list", "status TRIAL", "watch TRIAL", "history TRIAL", "doctor"] {
        team.colleague.ok(command);
    }
    team.colleague.run("secret get TRIAL admin").exits(1).says("kms:Decrypt is denied");
    team.colleague.run("cleanup TRIAL --yes").exits(1).says("s3:PutObject is denied");
    storage.set(json!({"allowed": actions(&policies["steer"])}));
    team.assert_cleans_up();

    storage.set(json!({"ignores_conditions": true}));
    team.run("doctor").exits(1).says("does not honour conditional writes");
}

#[test]
fn init_keeps_what_a_bucket_has_and_refuses_one_that_cannot_be_a_store() {
    let world = World::with("buckets: [{name: files}]");
    let (cloud, init) =
        (&world.cloud, |place: &str| world.run(&format!("store init s3://{place} -y")));
    init(&world.id("bucket/files")).exits(1).says("belongs to the deploy TRIAL");
    cloud.ask("s3:CreateBucket", json!({"Bucket": "mixed"}));
    cloud.ask("s3:PutObject", json!({"Bucket": "mixed", "Key": "reports/1", "Body": "x"}));
    let rule = json!({
        "ID": "old",
        "Status": "Enabled",
        "Filter": {"Prefix": "logs/"},
        "Expiration": {"Days": 7},
    });
    let rules = json!({"Bucket": "mixed", "LifecycleConfiguration": {"Rules": [rule]}});
    cloud.ask("s3:PutBucketLifecycleConfiguration", rules);
    init("mixed").exits(1).says("is not empty");
    init("mixed/logs/state").exits(1).says("the lifecycle rule `old`");
    cloud.set(json!({"ignores_conditions": true}));
    init("mixed/state").exits(1).says("overwrites an object despite If-None-Match");
    assert_eq!(cloud.accepted("kms:CreateKey").len(), 0);
    cloud.set(json!({"ignores_conditions": false}));
    init("mixed/state").exits(0);
    let rules = cloud.ask("s3:GetBucketLifecycleConfiguration", json!({"Bucket": "mixed"}));
    assert_eq!((items(&rules["Rules"]).len(), &rules["Rules"][0]), (3, &rule));

    world.run("adopt --types buckets --appname mine").says("it holds a team's store");
    world.write("take.yaml", "appname: take\nbuckets: [{name: it, cloud_id: mixed}]");
    world.run("deploy take.yaml --yes").exits(2).says("it holds a team's store");
    // Not even a deploy's own tags make it the deploy's to delete.
    let own = json!({"Bucket": world.id("bucket/files")});
    let mut tags = cloud.ask("s3:GetBucketTagging", own.clone())["TagSet"].take();
    tags.as_array_mut().unwrap().push(json!({"Key": "MU-STORE", "Value": "true"}));
    cloud.ask("s3:PutBucketTagging", json!({"Bucket": own["Bucket"], "Tagging": {"TagSet": tags}}));
    world.run("cleanup TRIAL --yes --empty-buckets").exits(1).says("holds a team's store");
    cloud.ask("s3:HeadBucket", own);
}

#[test]
fn the_store_is_chosen_by_a_flag_a_variable_or_a_setting_and_has_its_own_profile() {
    let mut team = Team::new();
    team.world.variables.remove("MUDECK_STORE");
    team.write(".aws/credentials", "[keeper]\naws_access_key_id=keeper\naws_secret_access_key=x");
    let settings = format!("store: {STORE}\nstore_profile: keeper\n");
    team.write(".config/mudeck/settings.yaml", &settings);
    team.storage.set(json!({"bucket_region": "eu-west-1"}));
    let mark = team.storage.mark();
    team.deploy("logs: [{name: app}]", "").exits(0);
    assert!(team.storage.calls(mark).iter().all(|call| call["key"] == "keeper"));
    assert!(team.cloud.calls(0).iter().all(|call| call["key"] == "test"));
    team.colleague.ok("status TRIAL");
    team.run("status TRIAL --store local").exits(2);
    team.run("list --store team").exits(2).says("s3://BUCKET[/PREFIX]");
    // To go on with the home folder would deploy everything a second time.
    team.write(".config/mudeck/settings.yaml", settings + "them: dark");
    team.run("list").exits(2).says("unknown field `them`");
}
