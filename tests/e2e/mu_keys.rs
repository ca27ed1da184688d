//! The keys that Mu's baskets have for networks, balancers, buckets, topics, domains, tables and
//! functions, and the values that each takes.

use crate::support::*;

/// Replaces each `<N>` with that many letters.
fn lengthened(value: &str) -> String {
    let Some((before, rest)) = value.split_once('<') else { return value.to_owned() };
    let (count, after) = rest.split_once('>').unwrap();
    format!("{before}{}{}", "a".repeat(count.parse().unwrap()), lengthened(after))
}

#[test]
fn check_accepts_a_value_or_names_the_rule_that_it_breaks() {
    let table: Json = serde_yaml::from_str(&read("tests/e2e/mu_keys/values.yaml")).unwrap();
    let mut cases = Vec::new();
    for row in items(&table) {
        let basket = |value: &str| text(&row["basket"]).replace("VALUE", &lengthened(value));
        cases.extend(items(&row["accepts"]).iter().map(|value| (basket(text(value)), None)));
        let refused = row["refuses"].as_object().into_iter().flatten();
        cases.extend(refused.map(|(value, words)| (basket(value), Some(text(words)))));
    }
    each_of(&cases, 2, |(resources, complaint)| {
        let operator = Operator::new();
        operator.write("code/h.py", "");
        operator.write("basket.yaml", format!("appname: trial\n{resources}"));
        let said = operator.run("check basket.yaml");
        match complaint {
            Some(words) => said.exits(2).says(words),
            None => said.exits(0),
        };
    });
}

const BASKET: &str = r#"
buckets: [{name: files, acl: public-read}]
notifiers:
- name: news
  display_name: Shop news
  subscriptions:
  - {endpoint: "HTTPS://example.test/Hook", resource: unused}
  - {resource: {name: relay, type: functions, habitat: {id: "210987654321", cloud: AWS}}}
search_domains:
- name: find
  domain_name: catalogue
  slow_logs: "arn:aws:logs:us-east-1:123456789012:log-group:/search/slow:*"
  user_pool_id: us-east-1_Ab1
  identity_pool_id: "us-east-1:0a-1b"
vpcs:
- name: main
  route_tables: [{name: out, routes: [{gateway: '#INTERNET'}]}]
  zone_count: 2
loadbalancers:
- name: front
  vpc: main
  listeners:
  - lb_protocol: HTTPS
    lb_port: 443
    ssl_certificate_name: shop.test
    tls_policy: tls1.3
    rules: [{conditions: [{values: [/old]}], actions: [{action: redirect}], redirect: {path: /new}}]
"#;

#[test]
fn they_reach_the_cloud() {
    let mut world = World::new();
    world.cloud.ask("logs:CreateLogGroup", json!({"logGroupName": "/search/slow"}));
    world.cloud.ask("acm:RequestCertificate", json!({"DomainName": "shop.test"}));
    world.cloud.ask("opensearch:CreateDomain", json!({"DomainName": "theirs"}));
    world.take_stock();
    world
        .deploy("search_domains: [{name: find, domain_name: theirs}]", "")
        .exits(1)
        .says("someone else");
    assert_eq!(world.cloud.writes(0), [""; 0]);

    world.deploy(BASKET, "").exits(0).says("it is public: its ACL, public-read, lets everyone");
    let ask = |action, params| world.cloud.ask(action, params);
    let domain =
        &ask("opensearch:DescribeDomain", json!({"DomainName": "catalogue"}))["DomainStatus"];
    assert_eq!(domain["CognitoOptions"]["UserPoolId"], "us-east-1_Ab1");
    assert_eq!(
        domain["LogPublishingOptions"]["SEARCH_SLOW_LOGS"]["CloudWatchLogsLogGroupArn"],
        "arn:aws:logs:us-east-1:123456789012:log-group:/search/slow"
    );
    let topic = json!({"TopicArn": world.id("notifier/news")});
    let display_name =
        || ask("sns:GetTopicAttributes", topic.clone())["Attributes"]["DisplayName"].clone();
    assert_eq!(display_name(), "Shop news");
    let subscriptions = ask("sns:ListSubscriptionsByTopic", topic.clone());
    let mut endpoints: Vec<_> =
        items(&subscriptions["Subscriptions"]).iter().map(|it| text(&it["Endpoint"])).collect();
    endpoints.sort_unstable();
    let relay = "arn:aws:lambda:us-east-1:210987654321:function:relay";
    assert_eq!(endpoints, [relay, "https://example.test/Hook"]);
    let listener = world.id("loadbalancer/front/listener/443");
    let described = ask("elbv2:DescribeListeners", json!({"ListenerArns": [listener]}));
    assert_eq!(described["Listeners"][0]["SslPolicy"], "ELBSecurityPolicy-TLS13-1-3-2021-06");
    let rules = ask("elbv2:DescribeRules", json!({"ListenerArn": listener}));
    assert_eq!(rules["Rules"][0]["Actions"][0]["RedirectConfig"]["Path"], "/new");
    let name = world.id("bucket/files");
    let bucket = json!({"Bucket": name});
    let is_public = || ask("s3:GetBucketAcl", bucket.clone()).to_string().contains("AllUsers");
    assert!(is_public());
    world.assert_settled();

    let closed =
        BASKET.replace(", acl: public-read", "").replace("  display_name: Shop news\n", "");
    world.groom_to(&closed, "").exits(0);
    assert_eq!((is_public(), display_name()), (false, json!("")));
    assert!(!ask("s3:GetPublicAccessBlock", bucket.clone()).to_string().contains("false"));
    world.basket(BASKET);
    world.assert_policy_allows_every_call("basket.yaml");

    for key in ["a\u{7}b", "a b", "a+b", "100%25"] {
        ask("s3:PutObject", json!({"Bucket": name, "Key": key, "Body": "x"}));
    }
    world.ok("cleanup TRIAL --only bucket/files --yes --empty-buckets");
    assert_eq!(world.added("Buckets"), [""; 0]);
}
