//! The types that make up a web application: balancers, tables, alarms, DNS, buckets and functions.

use crate::support::*;

const TWO_ZONES: &str = "vpcs: [{name: main, availability_zones: [us-east-1a, us-east-1b], \
                         route_tables: [{name: open, routes: [{gateway: '#INTERNET'}]}]}]\n";
const CODE: &str = "runtime: python3.13, handler: app.handle, code: {path: code}";

fn with_code() -> World {
    let world = World::new();
    world.write("code/app.py", "def handle(event, context): pass\n");
    world
}

fn records(world: &World, zone: &str) -> Vec<String> {
    let listed = world.cloud.ask("route53:ListResourceRecordSets", json!({"HostedZoneId": zone}));
    let sets = items(&listed["ResourceRecordSets"])
        .iter()
        .filter(|set| set["Type"] != "NS" && set["Type"] != "SOA");
    let value = |set: &Json| {
        set["AliasTarget"]["DNSName"].as_str().map_or_else(
            || {
                items(&set["ResourceRecords"])
                    .iter()
                    .map(|each| text(&each["Value"]))
                    .collect::<Vec<_>>()
                    .join(" ")
            },
            str::to_owned,
        )
    };
    sets.map(|set| format!("{} {} {}", text(&set["Name"]), text(&set["Type"]), value(set)))
        .collect()
}

#[test]
fn the_three_tier_example_is_wired_together_and_its_health_is_live() {
    let (world, basket) = (World::new(), "\"$PROJECT/baskets/three-tier.yaml\"");
    world.ok(&format!("deploy {basket} --id TRIAL --yes"));
    let health = world.cloud.ask(
        "elbv2:DescribeTargetHealth",
        json!({"TargetGroupArn": world.id("loadbalancer/front/group/fronthttp80")}),
    );
    assert_eq!(items(&health["TargetHealthDescriptions"]).len(), 2);
    assert_eq!(
        records(&world, &world.id("dnszone/tiers.internal")),
        [format!("www.tiers.internal. A {}", world.output("loadbalancer/front", "endpoint"))]
    );
    let alarm = world.cloud.ask("cloudwatch:DescribeAlarms", json!({}))["MetricAlarms"][0].clone();
    assert_eq!(
        json!([alarm["Namespace"], alarm["Dimensions"][0]["Name"]]),
        json!(["AWS/ApplicationELB", "LoadBalancer"])
    );
    let group = world.cloud.ask(
        "ec2:DescribeSecurityGroups",
        json!({"GroupIds": [world.id("firewall_rule/serverapp1")]}),
    );
    assert!(group.to_string().contains(&world.id("firewall_rule/loadbalancerfront")));
    world.assert_settled();

    let mut terminal = Terminal::open(&world, "");
    terminal.shows("2/2 healthy");
    world.cloud.ask(
        "cloudwatch:SetAlarmState",
        json!({"AlarmName": alarm["AlarmName"], "StateValue": "ALARM", "StateReason": "a test"}),
    );
    world.cloud.ask("ec2:StopInstances", json!({"InstanceIds": [world.id("server/app1")]}));
    terminal.shows("firing: a test").shows("it is stopped").press("q");

    world.ok("groom TRIAL -p readers=9 --yes");
    assert_eq!(
        world.cloud.ask("dynamodb:DescribeTable", json!({"TableName": "TRIAL-PRODUCTS"}))["Table"]
            ["ProvisionedThroughput"]["ReadCapacityUnits"],
        9
    );
    world.assert_cleans_up();
    world.assert_policy_allows_every_call(basket);
}

#[test]
fn the_serverless_example_is_wired_together_and_a_bucket_with_objects_survives() {
    let (world, basket) = (World::new(), "\"$PROJECT/baskets/serverless.yaml\"");
    world
        .ok(&format!("deploy {basket} --id TRIAL --yes"))
        .says("is for everyone")
        .says("http://trial-site.s3-website-us-east-1.amazonaws.com/");
    let function = || {
        world.cloud.ask("lambda:GetFunction", json!({"FunctionName": "TRIAL-FILER"}))
            ["Configuration"]
            .clone()
    };
    assert_eq!(function()["Environment"]["Variables"]["TABLE"], "TRIAL-FILED");
    assert_eq!(
        world.cloud.ask(
            "s3:HeadObject",
            json!({
                "Bucket": "trial-site",
                "Key": "index.html",
            })
        )["ContentType"],
        "text/html"
    );
    assert_eq!(world.added("logGroups"), ["/aws/lambda/TRIAL-FILER"]);
    world.ok("logs TRIAL function/filer");
    world.assert_settled();
    world.ok("groom TRIAL -p memory=512 --yes");
    assert_eq!(
        (
            function()["MemorySize"].as_i64(),
            world.cloud.accepted("lambda:UpdateFunctionCode").len()
        ),
        (Some(512), 0)
    );

    world
        .cloud
        .ask("s3:PutObject", json!({"Bucket": "trial-uploads", "Key": "precious", "Body": "data"}));
    world
        .run("cleanup TRIAL --yes --skipsnapshots")
        .exits(1)
        .says("bucket/uploads will stay: it holds 1 object");
    assert_eq!(world.census(), [("Buckets".to_owned(), 1), ("Objects".to_owned(), 1)].into());
    world.ok("cleanup TRIAL --yes --empty-buckets");
    world.assert_as_before();
    world.assert_policy_allows_every_call(basket);
}

#[test]
fn a_balancer_has_certificates_redirects_stickiness_and_an_access_log() {
    let mut world = with_code();
    let certificate = world
        .cloud
        .ask("acm:RequestCertificate", json!({"DomainName": "*.example.com"}))["CertificateArn"]
        .clone();
    assert!(eventually(|| world.cloud.ask(
        "acm:DescribeCertificate",
        json!({
            "CertificateArn": certificate,
        })
    )["Certificate"]["Status"]
        == "ISSUED"));
    world.take_stock();
    let basket = |private: bool, port| {
        format!(
            "{TWO_ZONES}buckets: [{{name: trail}}]
functions: [{{name: api, {CODE}, loadbalancers: [web]}}]
loadbalancers:
- name: web
  vpc: main
  private: {private}
  access_log: {{enabled: true, s3_bucket_name: trail}}
  app_cookie_stickiness_policy: {{name: own, cookie: session}}
  targetgroups: [{{name: pages, proto: HTTP, port: {port}}}, {{name: api, proto: HTTP, port: 80, \
             target_type: lambda}}]
  listeners:
  - {{lb_protocol: HTTP, lb_port: 80, redirect: {{}}}}
  - lb_protocol: HTTPS
    lb_port: 443
    ssl_certificate_name: www.example.com
    targetgroup: pages
    rules: [{{conditions: [{{field: host-header, values: [api.example.com]}}], actions: \
             [{{targetgroup: api}}]}}]
- {{name: raw, vpc: main, listeners: [{{lb_protocol: SSL, lb_port: 8443, instance_protocol: TCP, \
             ssl_certificate_id: {certificate}}}]}}
- {{name: old, vpc: main, classic: true, listeners: [{{lb_protocol: HTTPS, lb_port: 443, \
             tls_policy: tls1.1, ssl_certificate_id: {certificate}}}]}}"
        )
    };
    world.deploy(&basket(false, 8080), "").exits(0);
    let listener = |address| {
        world.cloud.ask("elbv2:DescribeListeners", json!({"ListenerArns": [world.id(address)]}))
            ["Listeners"][0]
            .clone()
    };
    assert_eq!(
        listener("loadbalancer/web/listener/80")["DefaultActions"][0]["RedirectConfig"]["Protocol"],
        "HTTPS"
    );
    assert_eq!(
        listener("loadbalancer/web/listener/443")["Certificates"][0]["CertificateArn"],
        certificate
    );
    assert_eq!(listener("loadbalancer/raw/listener/8443")["Protocol"], "TLS");
    assert!(
        world.cloud.accepted("elasticloadbalancing:CreateLoadBalancerPolicy")[0]
            .to_string()
            .contains("ELBSecurityPolicy-TLS-1-1")
    );
    assert!(
        world
            .cloud
            .ask("s3:GetBucketPolicy", json!({"Bucket": "trial-trail"}))
            .to_string()
            .contains("trial-trail/AWSLogs/123456789012/*")
    );
    world.assert_settled();
    world.groom_to(&basket(true, 9090), "--allow-replace").exits(0);
    assert_eq!(["LoadBalancers", "TargetGroups"].map(|listing| world.added(listing).len()), [2, 3]);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn hazard_18_indexes_change_one_at_a_time() {
    let basket = |indexes: &[&str], more| {
        let index = |name: &&str| {
            format!("{{index_name: by-{name}, key_schema: [{{attribute: {name}, type: HASH}}]}}")
        };
        let attributes: String =
            indexes.iter().map(|name| format!(", {{name: {name}, type: S}}")).collect();
        format!(
            "nosqldbs: [{{name: t, {more}, attributes: [{{name: id, type: S, primary_partition: \
             yes}}{attributes}], secondary_indexes: [{}]}}]",
            indexes.iter().map(index).collect::<Vec<_>>().join(", ")
        )
    };
    let world = World::with(&basket(&["a", "b"], "stream: KEYS_ONLY"));
    world.groom_to(&basket(&["c", "d"], "stream: NEW_IMAGE, billing_mode: on_demand"), "").exits(0);
    let table =
        world.cloud.ask("dynamodb:DescribeTable", json!({"TableName": "TRIAL-T"}))["Table"].clone();
    assert_eq!(
        items(&table["GlobalSecondaryIndexes"])
            .iter()
            .map(|index| text(&index["IndexName"]))
            .collect::<Vec<_>>(),
        ["by-c", "by-d"]
    );
    assert_eq!(
        json!([
            table["BillingModeSummary"]["BillingMode"],
            table["StreamSpecification"]["StreamViewType"]
        ]),
        json!(["PAY_PER_REQUEST", "NEW_IMAGE"])
    );
    assert!(world.cloud.calls(0).iter().all(|call| call["result"] != "ResourceInUseException"
        && call["result"] != "LimitExceededException"));
    world.assert_settled();
}

#[test]
fn populating_finishes_after_a_crash_and_never_overwrites() {
    let basket = |count| {
        format!(
            "nosqldbs:\n- name: t\n  attributes: [{{name: id, type: N}}]\n  populate:\n{}",
            (0..count)
                .map(|id| format!(
                    "  - {{id: {id}, zip: '7', code: 007, on: true, sizes: [1.50]}}\n"
                ))
                .collect::<String>()
        )
    };
    let world = World::new();
    world.freeze_after("dynamodb:BatchWriteItem");
    world.deploy(&basket(60), "--detach").exits(0);
    world.kill_at_freeze();
    let live = json!({"id": {"N": "0"}, "zip": {"S": "live"}});
    world.cloud.ask("dynamodb:PutItem", json!({"TableName": "TRIAL-T", "Item": live}));
    world.ok("resume TRIAL");
    world.assert_settled();
    world.groom_to(&basket(61), "").exits(0);
    let row = |id: &str| {
        world
            .cloud
            .ask("dynamodb:GetItem", json!({"TableName": "TRIAL-T", "Key": {"id": {"N": id}}}))
            ["Item"]
            .clone()
    };
    assert_eq!(
        (row("0"), &world.cloud.ask("dynamodb:Scan", json!({"TableName": "TRIAL-T"}))["Count"]),
        (live, &json!(61))
    );
    assert_eq!(
        row("60"),
        json!({
            "id": {"N": "60"},
            "zip": {"S": "7"},
            "code": {"S": "007"},
            "on": {"BOOL": true},
            "sizes": {"L": [{"N": "1.50"}]},
        })
    );
}

#[test]
fn in_a_reused_zone_only_our_records_are_ours() {
    let mut world = World::new();
    let made = world.cloud.ask(
        "route53:CreateHostedZone",
        json!({"Name": "example.com", "CallerReference": "theirs"}),
    );
    let zone = text(&made["HostedZone"]["Id"]);
    let theirs = json!({
        "Name": "shop.example.com",
        "Type": "A",
        "TTL": 60,
        "ResourceRecords": [{"Value": "192.0.2.1"}],
    });
    world.cloud.ask(
        "route53:ChangeResourceRecordSets",
        json!({
            "HostedZoneId": zone,
            "ChangeBatch": {"Changes": [{"Action": "CREATE", "ResourceRecordSet": theirs}]},
        }),
    );
    world.take_stock();
    let basket = |name| {
        format!(
            "
dnszones: [{{name: example.com, private: false, records: [{{name: {name}, type: A, target: \
             192.0.2.2}}, {{name: {name}, type: A, target: 192.0.2.3}}]}}]
servers: [{{name: web, size: t3.micro, static_ip: {{}}, dns_records: [{{zone: example.com, \
             append_environment_name: true}}]}}]"
        )
    };
    world
        .deploy(&basket("shop"), "")
        .exits(1)
        .says("shop.example.com exists and is not this deploy's");
    world.deploy(&basket("blog"), "").exits(0);
    let web = format!("web.dev.example.com. A {}", world.output("server/web", "public_ip"));
    let mut found = records(&world, zone);
    found.sort();
    assert_eq!(
        found,
        ["blog.example.com. A 192.0.2.2 192.0.2.3", "shop.example.com. A 192.0.2.1", &web]
    );
    world.assert_settled();
    world.assert_cleans_up();
    assert_eq!(records(&world, zone), ["shop.example.com. A 192.0.2.1"]);
}

#[test]
fn code_is_sent_when_it_changes_and_each_trigger_gets_its_own_permission() {
    let world = with_code();
    let basket = format!(
        "
vpcs: [{{name: main, subnets: [{{name: inner, ip_block: 10.9.1.0/24}}]}}]
notifiers: [{{name: one}}, {{name: two, subscriptions: [{{resource: work}}, {{resource: {{name: \
         theirs, habitat: 999999999999}}}}]}}]
nosqldbs: [{{name: t, stream: NEW_IMAGE, attributes: [{{name: id, type: S}}]}}]
functions:
- {{name: work, {CODE}, vpc: main, environment_variable: [{{key: TOKEN, value: hunter2}}], \
         invoke_on_completion: {{payload: {{count: 2}}}},
   triggers: [{{service: sns, name: one}}, {{service: dynamodb, name: t}}]}}"
    );
    world.cloud.calm();
    world.deploy(&basket, "").exits(0);
    let policy =
        world.cloud.ask("lambda:GetPolicy", json!({"FunctionName": "TRIAL-WORK"})).to_string();
    assert!(policy.contains("TRIAL-ONE") && policy.contains("TRIAL-TWO"));
    assert!(
        json!(world.cloud.accepted("sns:Subscribe"))
            .to_string()
            .contains("arn:aws:sqs:us-east-1:999999999999:theirs")
    );
    assert!(
        !std::fs::read_to_string(world.path("home/deploys/TRIAL/journal.jsonl"))
            .unwrap()
            .contains("hunter2")
    );
    world.run_shell("touch -d tomorrow code/app.py").exits(0);
    world.assert_settled();
    world.write("code/app.py", "def handle(event, context): return 1\n");
    world.ok("groom TRIAL --yes");
    assert_eq!(
        ["lambda:UpdateFunctionCode", "lambda:Invoke"]
            .map(|action| world.cloud.accepted(action).len()),
        [1, 2]
    );
    world.run_shell("rm -r code").exits(0);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn code_and_public_files_come_from_a_bucket_of_the_basket() {
    let world = with_code();
    world
        .run_shell(&format!("{} -m zipfile -c app.zip code/app.py", tool("python").display()))
        .exits(0);
    let basket = |acl| {
        format!(
            "
buckets: [{{name: store, upload: [{{source: app.zip, destination: v1/app.zip, acl: {acl}}}]}}]
functions: [{{name: work, runtime: python3.13, handler: app.handle, code: {{s3_bucket: store, \
             s3_key: v1/app.zip}}}}]"
        )
    };
    world.deploy(&basket("public-read"), "").exits(0).says("its ACL is public-read");
    let is_public = || {
        world
            .cloud
            .ask("s3:GetObjectAcl", json!({"Bucket": "trial-store", "Key": "v1/app.zip"}))
            .to_string()
            .contains("AllUsers")
    };
    assert!(is_public());
    world.assert_settled();
    world.groom_to(&basket("private"), "").exits(0);
    assert!(!is_public());
    world.assert_cleans_up();
}

#[test]
fn a_peering_is_routed_at_both_ends_and_leaves_a_borrowed_table_as_it_was() {
    let mut world = World::new();
    let theirs =
        world.cloud.ask("ec2:CreateVpc", json!({"CidrBlock": "10.7.0.0/16"}))["Vpc"]["VpcId"]
            .clone();
    world.take_stock();
    let routes = |vpc: &Json| {
        world
            .cloud
            .ask(
                "ec2:DescribeRouteTables",
                json!({"Filters": [{"Name": "vpc-id", "Values": [vpc]}]}),
            )
            .to_string()
    };
    world
        .deploy(
            &format!(
                "
vpcs:
- name: main
  peers: [{{vpc: {{id: {theirs}}}}}]
  route_tables: [{{name: open, routes: [{{gateway: '#INTERNET'}}]}}, {{name: inner, routes: \
                 [{{nat_host_name: nat}}]}}]
  subnets:
  - {{name: edge, ip_block: 10.8.1.0/24, route_table: open}}
  - {{name: core, ip_block: 10.8.2.0/24, route_table: inner, enable_traffic_logging: true, \
                 traffic_type_to_log: reject}}
servers: [{{name: nat, size: t3.micro, vpc: main, src_dst_check: false}}]"
            ),
            "",
        )
        .exits(0);
    let ours = routes(&json!(world.id("vpc/main")));
    assert!(
        routes(&theirs).contains("10.8.0.0/16")
            && ours.contains("10.7.0.0/16")
            && ours.contains(&world.id("server/nat"))
    );
    let flow = world.cloud.ask("ec2:DescribeFlowLogs", json!({}))["FlowLogs"][0].clone();
    assert_eq!(
        json!([flow["ResourceId"], flow["TrafficType"]]),
        json!([world.id("vpc/main/subnet/core"), "REJECT"])
    );
    world.assert_settled();
    world.assert_cleans_up();
    assert!(!routes(&theirs).contains("10.8.0.0/16"));
}

#[test]
fn a_trail_goes_back_to_where_it_pointed() {
    let mut world = World::with_a_trail();
    let before = json!({
        "Name": "audit",
        "CloudWatchLogsLogGroupArn": "arn:aws:logs:us-east-1:123456789012:log-group:theirs:*",
        "CloudWatchLogsRoleArn": "arn:aws:iam::123456789012:role/theirs",
    });
    world.cloud.ask("cloudtrail:UpdateTrail", before);
    world.take_stock();
    world.deploy("logs: [{name: audit, enable_cloudtrail_logging: true}]", "").exits(0);
    assert_eq!(
        world.added("Deliveries"),
        ["arn:aws:logs:us-east-1:123456789012:log-group:TRIAL-AUDIT:*"]
    );
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn a_template_can_ask_for_the_account_and_the_regions() {
    let world = World::with(
        "<% aws = MU::Cloud.const_get(cloud) %>\nlogs:\n- name: a<%= \
         MU::Cloud::AWS.account_number %>\n  region: <%= aws.listRegions(true).first %>",
    );
    assert_eq!(world.added("logGroups"), ["TRIAL-A123456789012"]);
    world.assert_settled();
}
