//! What is particular to CDNs.

use crate::support::*;

const SITE: &str = "dnszones: [{name: example.com, private: false}]
certificates: [{name: www, domain_name: www.example.com}]
buckets: [{name: site, upload: [{source: site, destination: /}]}]
cdns:
- name: edge
  certificate: www
  dns_records: [{name: www, zone: {name: example.com}}]
  origins: [{name: files, bucket: site}, {name: api, domain_name: api.example.org}]
  behaviors: [{path_pattern: /api/*, origin: api, methods: all, cache_policy: CachingDisabled}]";

fn configuration(world: &World) -> Json {
    world.cloud.ask("cloudfront:GetDistributionConfig", json!({"Id": world.id("cdn/edge")}))
}

#[test]
fn a_site_stays_private_has_its_changes_invalidated_and_keeps_what_others_set_through_kills() {
    let world = World::new();
    world.write("site/index.html", "one");
    world.write("site/app.css", "plain");
    world.freeze_after("cloudfront:CreateOriginAccessControl");
    world.deploy(SITE, "--detach").exits(0);
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    world.assert_settled();

    let mut found = configuration(&world);
    let mut config = found["DistributionConfig"].take();
    assert_eq!(config["Aliases"]["Items"], json!(["www.example.com"]));
    let certificate = world.output("certificate/www", "arn");
    assert_eq!(config["ViewerCertificate"]["ACMCertificateArn"], certificate);
    let [control] = &world.added("AccessControls")[..] else { panic!("{:?}", world.additions()) };
    assert_eq!(config["Origins"]["Items"][1]["OriginAccessControlId"], *control);
    let policy = world.cloud.ask("s3:GetBucketPolicy", json!({"Bucket": world.id("bucket/site")}));
    assert!(text(&policy["Policy"]).contains(&world.output("cdn/edge", "arn")), "{policy}");

    config["WebACLId"] = json!("by-hand");
    let id = world.id("cdn/edge");
    let edit = json!({"Id": id, "IfMatch": found["ETag"], "DistributionConfig": config});
    world.cloud.ask("cloudfront:UpdateDistribution", edit);
    world.write("site/index.html", "two");
    world.groom_to(&format!("{SITE}\n  price_class: PriceClass_100"), "").exits(0);
    let config = configuration(&world)["DistributionConfig"].take();
    assert_eq!([&config["WebACLId"], &config["PriceClass"]], ["by-hand", "PriceClass_100"]);
    let [sent] = &world.cloud.accepted("cloudfront:CreateInvalidation")[..] else { panic!() };
    assert_eq!(sent["InvalidationBatch"]["Paths"]["Items"], json!(["/", "/index.html"]));
    world.assert_settled();

    world.freeze_after("cloudfront:DeleteOriginAccessControl");
    world.ok("cleanup TRIAL --yes --detach");
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    assert_eq!(world.additions(), [""; 0]);
}
