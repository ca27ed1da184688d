//! References, in each kind of place that text can land in.

use super::*;

const WIRED: &str = r#"
tags: {queue: "{{msg_queue/jobs.name}}"}
msg_queues: [{name: jobs, tags: [{key: queue, value: its own}]}]
buckets: [{name: files}]
generate_passwords: [{itemname: db}]
servers:
- name: web
  size: t3.micro
  static_ip: {assign_ip: true}
  userdata_script: {path: boot.sh}
firewall_rules: [{name: door, rules: [{port: 22, hosts: ["{{server/web.public_ip}}/32"]}]}]
roles:
- name: reader
  can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]
  policies:
  - name: read
    permissions: ["s3:GetObject"]
    targets: [{identifier: "{{bucket/files.arn}}/in/*"}]
dnszones:
- name: wired.mudeck.test
  private: false
  records:
  - {name: www, type: A, target: "{{server/web.public_ip}}"}
  - {name: note, type: TXT, target: "queue={{msg_queue/jobs.name}}"}
outputs: {site: "http://{{server/web.public_ip}}/"}
"#;

const BOOT: &str = "#!/bin/sh
echo {{msg_queue/jobs.url | shell}} {{secret/db | shell}}
echo '{{!msg_queue/jobs.url}} {{.Names}} {{resolve:ssm:x}} {{other/word}}'
";

fn boot_script(world: &World) -> String {
    let asked = json!({"InstanceId": world.id("server/web"), "Attribute": "userData"});
    let encoded = world.cloud.ask("ec2:DescribeInstanceAttribute", asked);
    world.write("encoded", text(&encoded["UserData"]["Value"]));
    world.run_shell("base64 -d encoded").exits(0).out
}

#[test]
fn a_reference_works_in_a_script_a_rule_a_policy_a_record_and_a_tag() {
    let world = World::new();
    world.write("boot.sh", BOOT);
    let said = world.deploy(WIRED, "").exits(0);
    let addresses = world.cloud.ask("ec2:DescribeAddresses", json!({}));
    let address = text(&addresses["Addresses"][0]["PublicIp"]);
    let password = world.ok("secret get TRIAL db").out.trim().to_owned();
    assert!(!(said.says(&format!("http://{address}/")).out.contains(&password)));
    assert_eq!(
        world.ok("output TRIAL --json").json(),
        json!({"site": format!("http://{address}/")})
    );
    assert_eq!(world.ok("output TRIAL msg_queue/jobs.name").out, "TRIAL-JOBS\n");
    world.run("output TRIAL sight").exits(2).says("no output `sight`");

    let (script, url) = (boot_script(&world), world.output("msg_queue/jobs", "url"));
    let echoes: Vec<_> = script.lines().filter(|line| line.starts_with("echo ")).collect();
    assert_eq!(
        world.run_shell(&echoes.join("\n")).out,
        format!(
            "{url} {password}\n{}",
            "{{msg_queue/jobs.url}} {{.Names}} {{resolve:ssm:x}} {{other/word}}\n"
        )
    );
    let group = door(&world);
    assert!(group["IpPermissions"].to_string().contains(&format!("{address}/32")), "{group}");
    assert!(items(&group["Tags"]).contains(&json!({"Key": "queue", "Value": "TRIAL-JOBS"})));
    assert_eq!(queue_tags(&world, &queue_urls(&world)[0])["queue"], "its own");
    let roles = world.cloud.ask("iam:GetAccountAuthorizationDetails", json!({"Filter": ["Role"]}));
    assert!(roles.to_string().contains("arn:aws:s3:::trial-files/in/*"), "{roles}");
    let zone = json!({"HostedZoneId": world.id("dnszone/wired.mudeck.test")});
    let records = world.cloud.ask("route53:ListResourceRecordSets", zone).to_string();
    assert!(
        records.contains(address) && records.contains(r#""\"queue=TRIAL-JOBS\"""#),
        "{records}"
    );

    world.write("password", &password);
    assert_eq!(world.run_shell("grep -rlFf password home").out, "");
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn check_says_what_is_wrong_with_a_reference() {
    let operator = Operator::new();
    let tagged = |value| format!("logs: [{{name: app, tags: [{{key: k, value: '{value}'}}]}}]");
    for (more, complaint) in [
        (tagged("{{msg_queue/jobs.ulr}}"), "no output `ulr`; did you mean `url`?"),
        (tagged("{{msg_queue/jobs.colour}}"), "no output `colour`; it has "),
        (tagged("{{msg_queue/job.url}}"), "no msg_queue `job`; did you mean `jobs`?"),
        (tagged("{{msg_queue/jobs.url | upper}}"), "there is no filter `upper`"),
        (tagged("{{secret/db}}"), "secret/db is a password"),
        (tagged("{{log/app.arn}}"), "log/app"),
        ("outputs: {it: '{{secret/db}}'}".into(), "secret/db is a password"),
        ("outputs: {it: {{msg_queue/jobs.url}}}".into(), "in quotes"),
        ("servers: [{name: web, size: t3.micro, region: '{{msg_queue/jobs}}'}]".into(), "region"),
        ("logs: [{name: 'a{{msg_queue/jobs}}'}]".into(), "name"),
    ] {
        let known = "msg_queues: [{name: jobs}]\ngenerate_passwords: [{itemname: db}]";
        operator.write("basket.yaml", format!("appname: trial\n{known}\n{more}\n"));
        operator.run("check basket.yaml").exits(2).says(complaint).says("basket.yaml:4:");
    }
}

#[test]
fn a_password_that_is_given_stays_text_and_a_change_of_a_value_reaches_its_users() {
    let basket = |fifo| {
        format!(
            "msg_queues: [{{name: jobs, fifo: {fifo}}}]
generate_passwords: [{{itemname: db}}]
functions:
- name: filer
  runtime: python3.13
  handler: filer.handle
  code: {{path: code}}
  environment_variable:
  - {{key: QUEUE, value: 'to {{{{msg_queue/jobs.name}}}}'}}
  - {{key: SETTINGS, value: '{{\"word\": {{{{secret/db | json}}}} }}'}}"
        )
    };
    let world = World::new();
    world.write("code/filer.py", "def handle(event, context): pass\n");
    let variables = || {
        let asked = json!({"FunctionName": "TRIAL-FILER"});
        world.cloud.ask("lambda:GetFunctionConfiguration", asked)["Environment"]["Variables"]
            .clone()
    };
    world.deploy(&basket(false), "").exits(0);
    assert_eq!(variables()["QUEUE"], "to TRIAL-JOBS");

    let awkward = r#"a "b" \ {{msg_queue/jobs.url}} $(id)"#;
    world.write("word", awkward);
    world.run_shell("\"$MUDECK\" secret set TRIAL db <word").exits(0);
    let said = world.groom_to(&basket(true), "--allow-replace").exits(0);
    assert!(!format!("{said:?}").contains("$(id)"));
    let settings: Json = serde_json::from_str(text(&variables()["SETTINGS"])).unwrap();
    assert_eq!(settings["word"], awkward);
    assert_eq!(variables()["QUEUE"], format!("to {}", world.output("msg_queue/jobs", "name")));
    assert!(text(&variables()["QUEUE"]).ends_with(".fifo"));
    world.assert_settled();
}
