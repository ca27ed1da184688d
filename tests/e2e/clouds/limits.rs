//! Limits that only AWS's documentation states.

use crate::support::*;

const LISTENER: &str = "lb_protocol: HTTP, lb_port: 80, instance_port: 80";
const ALARM: &str = "name: busy, metric_name: CPUUtilization, namespace: AWS/EC2, statistic: Sum, \
                     evaluation_periods: 1, comparison_operator: GreaterThanThreshold, \
                     threshold: 1";

fn zone(records: &str) -> String {
    format!("dnszones: [{{name: a.test, private: false, records: [{records}]}}]")
}

#[test]
fn check_refuses_what_the_cloud_would() {
    let (operator, record) = (Operator::new(), "name: www, type: A");
    operator.write(".config/mudeck/settings.yaml", "ssh_route: ssm");
    operator.write("roles/app/tasks/main.yml", "[]");
    let cluster = |name| {
        format!(
            "{{name: {name}, instance_type: e2-medium, private_cluster: {{}}, vpc: {{name: main}}}}"
        )
    };
    let cases = [
        (format!("alarms: [{{{ALARM}, period: 30}}]"), "60 or more"),
        (
            zone(&format!(
                "{{{record}, target: 192.0.2.1, weight: 1}}, {{{record}, target: 192.0.2.2, \
                 region: us-east-1}}"
            )),
            "routed in the same way",
        ),
        (
            zone(&format!(
                "{{{record}, target: 192.0.2.1, weight: 1, ttl: 60}}, {{{record}, target: \
                 192.0.2.2, weight: 1, ttl: 90}}"
            )),
            "the same `ttl`",
        ),
        (
            format!(
                "loadbalancers: [{{name: front, healthcheck: {{target: 'HTTP:80/', httpcode: \
                 200-599}}, vpc: {{id: vpc-1}}, listeners: [{{{LISTENER}}}]}}]"
            ),
            "200 to 499",
        ),
        (
            "search_domains: [{name: find, ebs_type: gp3, ebs_size: 2000, ebs_iops: 3000}]".into(),
            "at least 6000",
        ),
        (
            "servers: [{name: web, size: t3.micro, platform: debian12, run_list: [app]}]".into(),
            "needs the SSM agent",
        ),
        (
            format!(
                "cloud: Google\nregion: us-central1\nvpcs: [{{name: main}}]\ncontainer_clusters: \
                 [{}, {}]",
                cluster("one"),
                cluster("two")
            ),
            "another `master_ip_block`",
        ),
    ];
    for (resources, complaint) in cases {
        operator.write("basket.yaml", format!("appname: trial\n{resources}"));
        operator.run("check basket.yaml").exits(2).says(complaint);
    }
}

#[test]
fn requests_keep_within_what_aws_takes() {
    let basket = |is_second_day: bool| {
        let day = usize::from(is_second_day);
        let policies: Vec<_> = (day..10 + day)
            .map(|number| format!("'arn:aws:iam::123456789012:policy/p{number}'"))
            .collect();
        let checked = format!(
            "{{name: api, weight: 1, type: CNAME, target: {}, healthchecks: [{{name: up, method: \
             HTTP}}]}}",
            ["api.example.com", "93.184.216.34"][day]
        );
        let alias = "{name: cdn, type: R53ALIAS, target: d1.cloudfront.net, alias_zone: \
        Z2FDTNDATAQYW2, weight: 1}";
        format!(
            "{}
msg_queues: [{{name: jobs, max_msg_size: 1024}}]
buckets:
- {{name: site, policies: [{{name: public, targets: [{{identifier: '#SELF', path: '*'}}]}}]}}
search_domains: [{{name: find, ebs_size: {}}}]
roles:
- name: app
  can_assume: [{{entity_type: service, entity_id: lambda.amazonaws.com}}]
  attachable_policies: [{}]
vpcs:
- name: main
  subnets:
  - {{name: a0, ip_block: 10.0.0.0/24, availability_zone: a}}
  - {{name: b0, ip_block: 10.0.1.0/24, availability_zone: b}}
  - {{name: a1, ip_block: 10.0.2.0/24, availability_zone: a}}
  - {{name: b1, ip_block: 10.0.3.0/24, availability_zone: b}}
loadbalancers:
- name: old
  classic: true
  private: true
  vpc: {{name: main, subnets: [{{subnet_name: a{day}}}, {{subnet_name: b{day}}}]}}
  listeners: [{{lb_protocol: HTTP, lb_port: 80, instance_port: 808{day}}}]
- name: front
  private: true
  vpc: {{name: main, subnets: [{{subnet_name: a0}}, {{subnet_name: b0}}]}}
  listeners:
  - {{{LISTENER},
    rules: [{{conditions: [{{values: [/a, /b]}}], actions: [{{redirect: {{path: /}}}}]}}]}}",
            zone(&format!("{checked}, {alias}")),
            [20, 200][day],
            policies.join(", ")
        )
    };
    let mut world = World::new();
    let statement = json!({"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"});
    let document = json!({"Version": "2012-10-17", "Statement": [statement]});
    for number in 0..=10 {
        world.cloud.ask(
            "iam:CreatePolicy",
            json!({"PolicyName": format!("p{number}"), "PolicyDocument": document.to_string()}),
        );
    }
    world.take_stock();
    let unique_id =
        json!({"read": "iam:GetRole", "path": "Role.Arn", "state": "AROAEXAMPLEEXAMPLE123"});
    world.cloud.hold(&unique_id);
    world.deploy(&basket(false), "").exits(0);
    assert!(world.output("role/app", "arn").starts_with("arn:"));
    world.groom_to(&basket(true), "--allow-replace").exits(0);
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn a_zone_is_refused_another_accounts_network() {
    let world = World::new();
    world.write(
        ".aws/config",
        "[profile other]\naws_access_key_id = 210987654321\naws_secret_access_key = x",
    );
    let basket = "vpcs: [{name: far, credentials: other}]\ndnszones: [{name: a.test, vpcs: [far]}]";
    world.deploy(basket, "").exits(2).says("another account's VPC");
}
