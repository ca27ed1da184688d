//! What `check` takes and refuses at the edge of each rule, and the words of each refusal.

use crate::support::*;

/// A resource with `VALUE` in it, a value that it takes, one that it refuses, and words of that
/// refusal.
type Case = [String; 4];

fn case(resource: &str, taken: impl ToString, refused: impl ToString, words: &str) -> Case {
    [resource.to_owned(), taken.to_string(), refused.to_string(), words.to_owned()]
}

fn letters(count: usize) -> String {
    "a".repeat(count)
}

/// Items with commas between them, each with its number in place of `#`.
fn numbered(item: &str, count: usize) -> String {
    (0..count).map(|number| item.replace('#', &number.to_string())).collect::<Vec<_>>().join(", ")
}

/// Each case is a resource on a line of its own, so that two runs of `check` try them all.
fn assert_cases(plural: &str, cases: &[Case]) {
    const FIRST_LINE: usize = 3;
    let errors = |column: usize| {
        let line = |(index, case): (usize, &Case)| {
            let keys = case[0].replace("VALUE", &case[column]);
            let name = if keys.starts_with("name:") { "" } else { &format!("name: r{index}, ") };
            format!("- {{{name}{keys}}}\n")
        };
        let lines: String = cases.iter().enumerate().map(line).collect();
        let operator = Operator::new();
        operator.write("basket.yaml", format!("appname: trial\n{plural}:\n{lines}"));
        let said = operator.run("check basket.yaml --json");
        let errors = items(&said.json()["diagnostics"]).to_vec();
        assert_eq!(said.status, if errors.is_empty() { 0 } else { 2 }, "{said:?}");
        Vec::from_iter(errors.into_iter().filter(|each| each["severity"] == "error"))
    };
    assert_eq!(errors(1), [] as [Json; 0]);
    let refusals = errors(2);
    for (index, [.., words]) in cases.iter().enumerate() {
        let own: Vec<_> = refusals.iter().filter(|it| it["line"] == index + FIRST_LINE).collect();
        let says = |it: &&Json| text(&it["message"]).contains(words);
        assert!(own.iter().any(says), "no `{words}` in {own:#?}");
    }
}

const TRUST: &str = "can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]";

/// A policy that IAM counts as exactly so many characters.
fn policy_of(size: usize) -> String {
    let frame = json!({
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::@"}],
    });
    let frame = frame.to_string();
    frame.replace('@', &letters(size + 1 - frame.len()))
}

#[test]
fn names_tags_and_logs() {
    let filter = "{name: f#, search_pattern: x, metric_name: m, namespace: n, value: 1}";
    let value = format!("filters: [{}]", filter.replace("value: 1", "value: $.VALUE"));
    let value = value.replace('#', "");
    assert_cases(
        "logs",
        &[
            case("name: VALUE", "9a", "_a", "must be a letter or digit, and"),
            case("name: VALUE", letters(100), letters(101), "(101 characters)"),
            case("name: 'VALUE'", "web", "web ", "(a space at its end)"),
            case("name: VALUE", "app", "a\u{a0}pp", "a no-break space"),
            case("VALUE: 30", "retention_period", "retention_period\u{200b}", "invisible U+200B"),
            case("retention_period: VALUE", "30.0", "30.5", "one of 1, 3, 5"),
            case("region: VALUE", "eu-west-1", "EU-WEST-1", "in lower case"),
            case("tags: {VALUE: x}", "awsome", "'aws:x'", "is reserved"),
            case("tags: {k: VALUE}", letters(256), letters(257), "at most 256"),
            case("tags: {VALUE: x}", letters(127), letters(129), "is too long"),
            case("tags: {VALUE}", numbered("k#: x", 36), numbered("k#: x", 37), "at most 36 tags"),
            case(&value, letters(98), letters(99), "(101 characters), and must be at most 100"),
            case("filters: [VALUE]", numbered(filter, 100), numbered(filter, 101), "100 filters"),
        ],
    );
}

#[test]
fn roles() {
    let inline = format!("{TRUST}, raw_policies: [{{a: {}}}, {{b: VALUE}}]", policy_of(6000));
    let statements = |list: &str| format!("{TRUST}, raw_policies: [{{a: {{Statement: {list}}}}}]");
    let allow = "Effect: Allow, Action: '*', Resource: '*'";
    let account = "{entity_type: aws, entity_id: 'arn:aws:iam::123456789012:role/r#'}";
    let short = "policies: [{name: VALUE, permissions: ['*'], targets: [{identifier: '*'}]}]";
    assert_cases(
        "roles",
        &[
            case(&inline, policy_of(4240), policy_of(4241), "10241 characters in all"),
            case(
                "bare_policies: true, raw_policies: [{a: VALUE}]",
                policy_of(6144),
                policy_of(6145),
                "6145 characters, and a managed one takes 6144",
            ),
            case("can_assume: [VALUE]", numbered(account, 60), numbered(account, 90), "takes 8192"),
            case(
                &format!("{TRUST}, attachable_policies: [VALUE]"),
                numbered("p#", 25),
                numbered("p#", 26),
                "26 managed policies",
            ),
            case(&format!("{TRUST}, {short}"), letters(128), letters(129), "1 to 128"),
            case(
                &format!("{TRUST}, raw_policies: [{{VALUE: {}}}]", policy_of(200)),
                letters(128),
                letters(129),
                "(129 characters), and must be 1 to 128",
            ),
            case(&statements(&format!("{{Sid: VALUE, {allow}}}")), "A1", "a-1", "only letters"),
            case(
                &statements(&format!(
                    "[{{Sid: A, {allow}}}, {{Sid: VALUE, {allow}, Condition: {{}}}}]"
                )),
                "B",
                "A",
                "two statements",
            ),
            case(
                &statements(&format!("{{{allow}, VALUE}}")),
                "Sid: A",
                "Principal: '*'",
                "has no `Principal`",
            ),
            case(
                &statements("{Effect: Allow, Action: '*', Resource: 'arn:aws:s3:::b/VALUE'}"),
                "café",
                "a–b",
                "U+2013",
            ),
            case(
                "can_assume: [{entity_type: service, entity_id: VALUE}]",
                "alexa-appkit.amazon.com",
                "ec2",
                "with its domain",
            ),
        ],
    );
}

#[test]
fn policies_on_resources() {
    let sized = |keys: &str, most: usize| {
        [case(keys, letters(most - 300), letters(most), &format!("AWS takes {most}"))]
    };
    let short = "policies: [{name: p, permissions: ['*'], grant_to: ['123456789012'], targets: \
                 [{identifier: 'arn:VALUE'}]}]";
    let raw =
        "endpoint: s3, endpoint_policy: [{Effect: Allow, Action: '*', Resource: 'arn:VALUE'}]";
    assert_cases("buckets", &sized(short, 20_480));
    assert_cases("vpcs", &sized(raw, 20_480));
    assert_cases("search_domains", &sized(short, 102_400));
}

#[test]
fn a_value_that_is_deployed_already_gets_only_a_warning() {
    let world = World::new();
    let basket = |metric: &str| {
        format!(
            "alarms: [{{name: a, metric_name: m, namespace: '{metric}', statistic: p90, period: \
             60, evaluation_periods: 1, threshold: 1, comparison_operator: LessThanThreshold}}]"
        )
    };
    world.deploy(&basket("shop"), "").exits(0);
    let alarms = world.cloud.ask("cloudwatch:DescribeAlarms", json!({}));
    assert_eq!(alarms["MetricAlarms"][0]["ExtendedStatistic"], "p90");
    // As if an earlier release, which lacked the rule, had deployed it.
    let rewrite = r#"sed -i 's/"shop"/":hop"/g' home/deploys/TRIAL/journal.jsonl"#;
    world.run_shell(&format!("{rewrite} && rm -rf home/deploys/TRIAL/checkpoints")).exits(0);
    world.groom_to(&basket(":hop"), "--noop").exits(0).says("warning: `namespace` is `:hop`");
    world.groom_to(&basket(":new"), "--noop").exits(2).says("error: `namespace` is `:new`");
}

#[test]
fn alarms() {
    let with = |changed: &str| {
        let usual = [
            "metric_name: m",
            "namespace: n",
            "statistic: Sum",
            "period: 60",
            "evaluation_periods: 1",
            "threshold: 1",
            "comparison_operator: LessThanThreshold",
        ];
        let key = changed.split(':').next();
        let others = usual.into_iter().filter(|each| each.split(':').next() != key);
        others.chain([changed]).collect::<Vec<_>>().join(", ")
    };
    let dimensions = |count| numbered("{cloud_class: d#, cloud_id: x}", count);
    let actions = |count| numbered("'arn:aws:sns:us-east-1:123456789012:t#'", count);
    assert_cases(
        "alarms",
        &[
            case(&with("metric_name: VALUE"), letters(255), letters(256), "1 to 255"),
            case(&with("namespace: 'VALUE'"), "a:", ":a", "no `:` first"),
            case(&with("statistic: 'VALUE'"), "TM(10%:90%)", "average", "in that letter case"),
            case(&with("statistic: VALUE"), "tm99", "p101", "from p0 to p100"),
            case(&with("threshold: VALUE"), "1e9", "ten", "must be a number"),
            case(&with("period: VALUE"), "2 days", "8 days", "at most 7 days"),
            case(&with("evaluation_periods: VALUE"), 1440, 1441, "86460 seconds"),
            case(&with("dimensions: [VALUE]"), dimensions(30), dimensions(31), "30 dimensions"),
            case(&with("dimensions: [{cloud_class: d, cloud_id: VALUE}]"), "e", "é", "ASCII"),
            case(&with("ok_actions: [VALUE]"), actions(5), actions(6), "5 actions"),
        ],
    );
}

#[test]
fn certificates_and_zones() {
    let name_of = |last: usize| format!("{0}.{0}.{0}.{1}", letters(63), letters(last));
    let others = "domain: a.test, alternative_names: [VALUE]";
    assert_cases(
        "certificates",
        &[
            case("domain: VALUE", "a-b.test", "a_b.test", "letters, digits and `-`"),
            case("domain: VALUE", "a.io", "a.b", "two characters or more"),
            case("domain: VALUE.test", letters(59), letters(60), "has 65 characters"),
            case(others, name_of(61), name_of(62), "(254 characters)"),
            case(others, numbered("n#.test", 99), numbered("n#.test", 100), "100 names"),
        ],
    );
    let zone = |name: &str, record: &str| format!("name: {name}.test, records: [{{{record}}}]");
    let string = |length| format!("\"{}\\042\" \"b\"", letters(length));
    assert_cases(
        "dnszones",
        &[
            case("name: VALUE.test", letters(63), letters(64), "labels of 1 to 63"),
            case("name: VALUE", name_of(61), format!("{}.b.c", name_of(60)), "has 256 characters"),
            case(
                &zone("a", "name: VALUE, type: A, target: 192.0.2.1"),
                name_of(54),
                name_of(57),
                "has 256 characters",
            ),
            case(&zone("b", "name: 'VALUE', type: TXT, target: x"), "*.a", "a.*", "the first may"),
            case(&zone("c", "type: TXT, target: 'VALUE'"), string(254), string(255), "has 256"),
            case(&zone("d", "type: TXT, target: 'VALUE'"), "\"a\"", "\"a", "does not close"),
            case(&zone("e", "type: A, target: 'VALUE'"), "192.0.2.1", "192.0.2.1 ", "at its end"),
            case(
                &zone(
                    "f",
                    "type: TXT, target: x, geo_location: {country_code: US, subdivision_code: \
                     VALUE}",
                ),
                "WA",
                "Ohio",
                "1 to 3",
            ),
        ],
    );
}

#[test]
fn databases_and_caches() {
    let on = |engine: &str, keys: &str| format!("engine: {engine}, size: db.m5.large, {keys}");
    let capacity = "engine: aurora, size: db.serverless, serverless_scaling: {min_capacity: VALUE}";
    let io1 = "storage_type: io1, storage: 100, iops: VALUE";
    assert_cases(
        "databases",
        &[
            case("engine: mysql, size: VALUE", "db.t4g.micro", "t4g.micro", "begins with `db.`"),
            case(&on("mysql", "db_name: VALUE"), letters(64), letters(65), "(65 characters)"),
            case(&on("postgres", "db_name: VALUE"), letters(63), letters(64), "takes 63"),
            case(&on("VALUE", "master_user: admin"), "mysql", "postgres", "reserves `admin`"),
            case(&on("VALUE", "port: 3389"), "mysql", "sqlserver-se", "reserves port 3389"),
            case(
                &on("VALUE", "license_model: license-included"),
                "oracle",
                "mariadb",
                "is general-public-license",
            ),
            case(&on("mysql", "storage_type: standard, storage: VALUE"), 3072, 3073, "5 to 3072"),
            case(&on("mysql", io1), 5000, 5001, "50 to 5000 IOPS"),
            case(&on("mysql", "tags: {'VALUE': x}"), "rds", "rds:x", "RDS's own"),
            case(&on("aurora", "VALUE: 100"), "storage", "max_storage", "leave it out"),
            case(&on("mysql", "preferred_backup_window: VALUE-06:00"), "05:00", "5:00", "hh:mm"),
            case(capacity, "0.50", "0.25", "whole or half"),
        ],
    );
    let cache = |keys: &str| format!("engine: redis, size: cache.t4g.micro, {keys}");
    let topic = "arn:aws:sns:us-east-1:123456789012:news";
    assert_cases(
        "cache_clusters",
        &[
            case(&cache("engine_version: VALUE"), "6.x", 7, "two or three numbers"),
            case(&cache("notification_arn: 'VALUE'"), topic, "news", "a topic's ARN"),
            case(&cache("snapshot_arn: 'arn:aws:s3:::b/VALUE'"), "a", "a,b", "commas"),
        ],
    );
}

#[test]
fn pools_volumes_and_images() {
    let pool = |keys: &str| format!("size: t3.micro, min_size: 1, max_size: 2, {keys}");
    let policy = |keys: &str| pool(&format!("scaling_policies: [{{name: p, {keys}}}]"));
    let step = policy(
        "policy_type: StepScaling, type: ChangeInCapacity, step_adjustments: [{adjustment: 1, \
         VALUE}]",
    );
    let schedule = pool("schedule: [{action_name: a, min_size: 1, recurrence: 'VALUE'}]");
    assert_cases(
        "server_pools",
        &[
            case(&format!("name: VALUE, {}", pool("scrub_mu_isms: true")), "web", "ab", "least 3"),
            case(&pool("spot_price: VALUE"), ".05", "0.0001", "below 0.001"),
            case(&pool("scale_in_protection: VALUE"), "1.0", "1.5", "a whole number"),
            case(&policy("type: ExactCapacity, adjustment: VALUE"), 0, -1, "not negative"),
            case(&step, "lower_bound: 0", "lower_bound: 0, upper_bound: 9", "no `upper_bound`"),
            case(&step, "upper_bound: 0", "lower_bound: -9, upper_bound: 0", "no `lower_bound`"),
            case(&step, "lower_bound: 5", "lower_bound: 0, upper_bound: 0", "must be above"),
            case(&schedule, "*/90 0-23 1,31 JAN 7", "6 30 * * *", "the hour is 30"),
            case(&pool("storage: [{size: 8, device: VALUE}]"), "/dev/sdf15", "/dev/nvme1", "`xvd`"),
        ],
    );
    let imaged = "name: VALUE, size: t3.micro, scrub_mu_isms: true, create_image: {public: false}";
    assert_cases("servers", &[case(imaged, "web", "ab", "an image has at least 3 characters")]);
}

#[test]
fn stacks_and_firewalls() {
    let stack =
        "template: {Parameters: {A: {Type: String}}, Resources: {}}, parameters: {A: VALUE}";
    assert_cases("collections", &[case(stack, letters(4096), letters(4097), "this is 4097")]);
    assert_cases(
        "firewall_rules",
        &[
            case("rules: [{port_range: 'VALUE'}]", "80.0", "80:90", "with `-` between"),
            case("rules: [{comment: VALUE}]", letters(255), letters(256), "(256 characters)"),
            case("rules: [{comment: VALUE}]", letters(99), letters(99) + "?", "100 is `?`"),
        ],
    );
}

#[test]
fn a_slip_in_a_roles_name_is_not_taken_for_a_role_of_the_account() {
    let users = [
        "servers: [{name: one, size: t3.micro, iam_role: VALUE}]",
        "functions: [{name: one, runtime: python3.12, handler: a.b, role: VALUE,
            code: {s3_bucket: code, s3_key: one.zip}}]",
    ];
    for user in users {
        let operator = Operator::new();
        let check = |role: &str| {
            let user = user.replace("VALUE", role);
            let basket = format!("appname: trial\nroles: [{{name: web, {TRUST}}}]\n{user}");
            operator.write("basket.yaml", basket);
            operator.run("check basket.yaml")
        };
        for slip in ["web.", "WEB"] {
            assert_eq!(check(slip).says("did you mean `web`?").status, 0);
        }
        assert_eq!(check("ｗｅｂ").says("a name in IAM has only letters").status, 2);
        let theirs = check("web-of-theirs");
        assert!(
            theirs.status == 0 && !format!("{theirs:?}").contains("did you mean"),
            "{theirs:?}"
        );
    }
}
