//! The production example, certificates, and the keys that production needs of the other types.

use crate::support::*;

#[test]
fn the_web_application_deploys_for_prod_and_serves_https() {
    let (world, basket) = (World::new(), "\"$PROJECT/baskets/webapp.yaml\"");
    world.ok(&format!("deploy {basket} -e prod --id TRIAL --yes"));
    let listeners = world.cloud.accepted("elasticloadbalancing:CreateListener");
    let secure = listeners.iter().find(|listener| listener["Port"] == 443).unwrap();
    assert_eq!(secure["Certificates"][0]["CertificateArn"], json!(world.id("certificate/site")));
    assert!(text(&secure["SslPolicy"]).contains("TLS13-1-3"), "{secure}");
    let databases = world.cloud.ask("rds:DescribeDBInstances", json!({}));
    assert_eq!(databases["DBInstances"][0]["MultiAZ"], true);
    assert_eq!((world.added("Targets").len(), world.added("CacheClusters").len()), (2, 2));
    let alarms = world.cloud.ask("cloudwatch:DescribeAlarms", json!({}))["MetricAlarms"].take();
    let slow = items(&alarms).iter().find(|alarm| alarm["ExtendedStatistic"] == "p99").unwrap();
    assert_eq!(slow["TreatMissingData"], "notBreaching");
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn a_certificate_with_no_zone_shows_the_record_to_add() {
    let world = World::new();
    let basket = "certificates: [{name: site, domain_name: shop.example.org}]";
    world.deploy(basket, "").exits(0).says("by hand");
    let asked = json!({"CertificateArn": world.id("certificate/site")});
    let described = world.cloud.ask("acm:DescribeCertificate", asked);
    let record = &described["Certificate"]["DomainValidationOptions"][0]["ResourceRecord"];
    let [name, value] = ["Name", "Value"].map(|key| text(&record[key]).trim_end_matches('.'));
    world.ok("status TRIAL --json").says(name).says(value);
    world.assert_cleans_up();
}

#[test]
fn a_kms_key_reaches_every_service_that_takes_one_and_a_bucket_has_lifecycle_rules() {
    let mut world = World::new();
    let key = world.cloud.ask("kms:CreateKey", json!({}))["KeyMetadata"]["Arn"].take();
    world.cloud.ask("kms:CreateAlias", json!({"AliasName": "alias/app", "TargetKeyId": key}));
    world.take_stock();
    let basket = |rules: &str| {
        format!(
            "logs: [{{name: app, kms_key_id: alias/app}}]
notifiers: [{{name: news, kms_key_id: alias/app}}]
nosqldbs: [{{name: items, attributes: [{{name: id, type: S}}], kms_key_id: alias/app}}]
servers: [{{name: web, size: t3.micro, kms_key_id: alias/app}}]
databases: [{{name: orders, engine: mysql, size: db.t4g.micro, kms_key_id: alias/app}}]
cache_clusters: [{{name: hot, engine: valkey, size: cache.t4g.micro, kms_key_id: alias/app}}]
buckets: [{{name: files, kms_key_id: alias/app, lifecycle_rules: [{rules}]}}]"
        )
    };
    let rule = "{name: old, prefix: logs/, expire_after: 400, \
                transitions: [{days: 30, storage_class: GLACIER}]}";
    world.deploy(&basket(rule), "").exits(0);
    let calls = world.cloud.calls(0);
    let has_key =
        |call: &&Json| call["write"] == true && call["params"].to_string().contains(text(&key));
    let mut services: Vec<_> = calls
        .iter()
        .filter(has_key)
        .filter_map(|it| text(&it["action"]).split(':').next())
        .collect();
    services.sort_unstable();
    services.dedup();
    assert_eq!(services, ["dynamodb", "ec2", "elasticache", "logs", "rds", "s3", "sns"]);
    let bucket = json!({"Bucket": world.id("bucket/files")});
    let rules = || world.cloud.try_ask("s3:GetBucketLifecycleConfiguration", bucket.clone());
    assert_eq!(rules()["Rules"][0]["Expiration"]["Days"], 400);
    assert_eq!(rules()["Rules"][0]["Transitions"][0]["StorageClass"], "GLACIER");
    world.assert_settled();
    world.assert_policy_allows_every_call("basket.yaml");
    world.groom_to(&basket(""), "").exits(0);
    assert_eq!(rules()["Error"]["Code"], "NoSuchLifecycleConfiguration");
    world.assert_cleans_up();
}
