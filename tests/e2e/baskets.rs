//! Reading baskets: `check`, with no cloud.

use crate::support::*;

fn check(text: impl AsRef<[u8]>, flags: &str) -> Said {
    let operator = Operator::new();
    operator.write("basket.yaml", text);
    operator.run(&format!("check basket.yaml --json {flags}"))
}

fn expanded(resources: &str, flags: &str) -> Json {
    check(format!("appname: trial\n{resources}"), flags).exits(0).json()
}

#[test]
fn every_example_is_valid_and_gives_no_warning() {
    let examples = files("baskets", ".yaml");
    assert!(!examples.is_empty());
    for example in examples {
        assert_eq!(
            Operator::new().ok(&format!("check \"$PROJECT/{example}\"")).errors,
            "",
            "{example}"
        );
    }
}

#[test]
fn the_way_that_a_file_was_saved_makes_no_difference() {
    let clean = "appname: trial\nlogs:\n- name: app\n  retention_period: 30\nmsg_queues:\n- name: \
                 jobs\n  fifo: true\n";
    let utf16 =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "  \n").trim_end().to_owned(),
        format!("# A comment\n---\n{clean}...\n"),
        clean
            .replace("true", "Yes")
            .replace("retention_period", "retention-period")
            .replace("30", "'30'"),
        concat!(
            r#"{"msg_queues": [{"fifo": true, "name": "jobs"}], "#,
            r#""logs": [{"name": "app", "retention_period": 30}], "appname": "trial"}"#,
        )
        .to_owned(),
    ];
    let expected = check(clean, "").exits(0).out;
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(check(&bytes, "").exits(0).out, expected, "{}", String::from_utf8_lossy(&bytes));
    }
    check(b"appname: trial\n# caf\xe9\n", "").exits(2).says("line 2 is not UTF-8");
}

#[test]
fn anchors_merge_and_own_keys_win() {
    let basket = expanded(
        "msg_queues:\n- &one {name: a, retain: 1 day, delay: 5}\n- &two {<<: *one, name: b, \
         delay: 1m}\n- {retain: 2h, <<: *two, name: c}",
        "",
    );
    let settings: Json = items(&basket["msg_queues"])
        .iter()
        .map(|queue| json!([queue["name"], queue["retain"], queue["delay"]]))
        .collect();
    assert_eq!(settings, json!([["a", 86400, 5], ["b", 86400, 60], ["c", 7200, 60]]));
}

#[test]
fn every_mistake_is_reported_at_its_place_through_includes_too() {
    let operator = Operator::new();
    operator.write("queues.yaml", "- name: jobs\n  delay: 2 hours\n- name: jobs\n");
    operator.write(
        "basket.yaml",
        "appname: trial
logs:
- name: app
  filtres: []
msg_queues:
<%= include('queues.yaml') %>
notifiers:
- {name: news, subscriptions: [{resource: jbos}]}
endpoints: [{name: old}]
",
    );
    let report = operator.run("check basket.yaml --json").exits(2).json();
    let found: Vec<_> = items(&report["diagnostics"])
        .iter()
        .map(|each| {
            format!(
                "{}:{}:{} {}",
                text(&each["file"]),
                each["line"],
                each["column"],
                text(&each["message"])
            )
        })
        .collect();
    assert_eq!(
        found,
        [
            "basket.yaml:4:3 unknown key `filtres`; did you mean `filters`?",
            "basket.yaml:8:43 the basket has no msg_queue `jbos`; did you mean `jobs`?",
            "basket.yaml:9:1 `endpoints` is Mu's, and mudeck does not offer this type yet; \
             take it out, or make it in a stack of `collections`",
            "queues.yaml:2:10 `delay` is `2 hours`, and must be at most 15 minutes",
            "queues.yaml:3:9 the name `jobs` is taken by another msg_queue",
        ]
    );
}

#[test]
fn what_cannot_be_read_brings_no_warning_about_a_key_that_it_lacks() {
    let operator = Operator::new();
    for basket in ["", "appname: [", "just words", "appname: trial\nlogs: [7]"] {
        operator.write("basket.yaml", basket);
        let said = operator.run("check basket.yaml").exits(2).says("error");
        assert!(!(said.errors + &said.out).contains("warning"), "{basket}");
    }
}

#[test]
fn a_cycle_is_named_whole() {
    let needs = |name, other| {
        format!("- {{name: {name}, dependencies: [{{type: notifier, name: {other}}}]}}\n")
    };
    check(
        format!(
            "appname: trial\nnotifiers:\n{}{}{}{}",
            needs("w", "x"),
            needs("x", "y"),
            needs("y", "z"),
            needs("z", "x")
        ),
        "",
    )
    .exits(2)
    .says("x -> y -> z -> x");
}

#[test]
fn what_aws_would_refuse_is_caught() {
    for (resources, complaint) in [
        ("vpcs: [{name: a, ip_block: 10.0.0.0/8}]", "/16 to /28"),
        (
            "vpcs: [{name: a, subnets: [{name: x, ip_block: 10.0.0.0/23}, {name: y, ip_block: \
             10.0.1.0/24}]}]",
            "overlaps",
        ),
        (
            "vpcs:\n- name: a\n  route_tables:\n  - name: t\n    routes:\n    - gateway: #NAT\n",
            "in quotes",
        ),
        ("logs: [{name: app, retention_period: 10}]", "one of 1, 3, 5"),
        ("logs: [{name: app, tags: [{key: MU-ID, value: x}]}]", "is reserved"),
        (
            "vpcs: [{name: v}]\nloadbalancers: [{name: a, vpc: v, listeners: [{lb_protocol: HTTP, \
             lb_port: 1}, {lb_protocol: TCP, lb_port: 2}]}]",
            "only a classic balancer listens for both",
        ),
        (
            "vpcs: [{name: v, availability_zones: [us-east-1a]}]\nloadbalancers: [{name: a, vpc: \
             v, listeners: [{lb_protocol: HTTP, lb_port: 1}]}]",
            "subnets in 2 zones",
        ),
        (
            "vpcs: [{name: a, peers: [{vpc: b}]}, {name: b, ip_block: 10.0.0.0/16}, {name: c, \
             ip_block: 10.0.0.0/16, peers: [{vpc: b}]}]",
            "cannot be peered",
        ),
        (
            "dnszones: [{name: a.test, records: [{name: w, type: A, target: nowhere}]}]",
            "an IPv4 address",
        ),
        (
            "nosqldbs: [{name: a, attributes: [{name: x, type: S}, {name: y, type: S}]}]",
            "`primary_partition`",
        ),
        ("msg_queues: [{name: a, dedup: true}]", "needs `fifo: true`"),
        ("firewall_rules: [{name: a, rules: [{port_range: 90-80}]}]", "lower port"),
        ("servers: [{name: a, size: t3.micro, platform: centos7}]", "is retired"),
        ("servers: [{name: a, size: t3.micro, storage: [{size: 10, volume_type: st1}]}]", "125 to"),
        ("search_domains: [{name: find, zone_aware: true, instance_count: 3}]", "must be even"),
        (
            "search_domains: [{name: find, policies: [{name: p, permissions: ['es:*'], grant_to: \
             ['*']}]}]",
            "anyone may use",
        ),
    ] {
        check(format!("appname: trial\n{resources}"), "").exits(2).says(complaint);
    }
}

#[test]
fn templates_branch_on_parameters_whose_values_stay_text() {
    let resources = "parameters:
- {name: note, default: plain}
- {name: tier, default: small, valid_values: [small, large]}
<% days = tier == 'large' ? 90 : 7 %>
logs:
- name: <%= environment.downcase %>
  retention_period: <%= days %>
<% if parameter?('note') %>
  filters:
  - {name: f, search_pattern: <%= note %>, metric_name: m, namespace: n, value: 1}
<% end %>";
    let plain = expanded(resources, "")["logs"][0].clone();
    assert_eq!(
        (&plain["name"], &plain["retention_period"], plain.get("filters")),
        (&json!("dev"), &json!(7), None)
    );
    let hostile = expanded(resources, "-e PROD -p tier=large -p 'note=a}, {b: # <%= c %>'")["logs"]
        [0]
    .clone();
    assert_eq!(
        json!([
            hostile["name"],
            hostile["retention_period"],
            hostile["filters"][0]["search_pattern"]
        ]),
        json!(["prod", 90, "a}, {b: # <%= c %>"])
    );
    check(format!("appname: trial\n{resources}"), "-p tier=huge")
        .exits(2)
        .says("one of: small, large");
    check("appname: trial\nlogs: [{name: <%= system('id') %>}]", "")
        .exits(2)
        .says("basket.yaml:2:15: error: mudeck runs no Ruby");
}

#[test]
fn resources_inherit_and_imply() {
    let basket = expanded(
        "region: eu-west-1\nservers: [{name: web, size: t3.micro}]\nsearch_domains: [{name: find, \
         region: us-west-2}]",
        "",
    );
    let places = ["servers", "roles", "firewall_rules", "logs"].map(|plural| {
        format!("{} {}", text(&basket[plural][0]["name"]), text(&basket[plural][0]["region"]))
    });
    assert_eq!(
        places,
        ["web eu-west-1", "web eu-west-1", "serverweb eu-west-1", "find-slowlog us-west-2"]
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let laughs: String = (1..12)
        .map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{}, ", level - 1).repeat(9)))
        .collect();
    for (basket, complaint) in [
        ("#".repeat(9 << 20), "limit of 8 MiB"),
        ("[".repeat(100) + &"]".repeat(100), "limit of 64 levels"),
        (format!("l0: &l0 ha\n{laughs}"), "limit of 500000 values"),
        ("<%= include('basket.yaml') %>".to_owned(), "includes itself"),
        ("<% if true %>".repeat(100), "limit of 64 levels"),
    ] {
        check(basket, "").exits(2).says(complaint);
    }
}
