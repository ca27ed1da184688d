# A production web application: HTTPS, a pool of servers, PostgreSQL, a cache, a queue and alarms.
# `-e prod` gives it standbys and larger machines. On real AWS it is billed by the hour for a
# balancer, a NAT gateway, the pool, the database and the cache.
appname: webapp

parameters:
- name: domain
  default: webapp.example.com
  description: A domain that you own. Its certificate is issued once you delegate it to the new zone
- name: size
  default: t3.micro
  description: The members' instance type. Changing it makes a release

vpcs:
- {name: main, ip_block: 10.50.0.0/16, zone_count: 2}

dnszones:
- {name: <%= domain %>, private: false}

certificates:
- {name: site, domain_name: www.<%= domain %>}

loadbalancers:
- name: front
  vpc: {name: main}
  healthcheck: {target: "HTTP:8080/", healthy_threshold: 2}
  listeners:
  - lb_protocol: HTTPS
    lb_port: 443
    instance_protocol: HTTP
    instance_port: 8080
    ssl_certificate_name: site
    tls_policy: tls1.3
  - {lb_protocol: HTTP, lb_port: 80, redirect: {protocol: HTTPS, port: 443}}
  dns_records:
  - {zone: <%= domain %>, name: www}
  alarms:
  - name: slow
    metric_name: TargetResponseTime
    statistic: p99
    treat_missing_data: notBreaching
    period: 60
    evaluation_periods: 5
    comparison_operator: GreaterThanThreshold
    threshold: 2

server_pools:
- name: web
  size: <%= size %>
  min_size: <%= environment == "prod" ? 2 : 1 %>
  max_size: <%= environment == "prod" ? 8 : 2 %>
  scale_with_cpu: 60
  vpc: {name: main}
  userdata_script: {path: parts/serve.sh}
  loadbalancers: [front]
  ingress_rules:
  - {port: 8080, lbs: [front]}
  # These let the members in, and let their role read the database's secret.
  dependencies:
  - {type: database, name: orders}
  - {type: cache_cluster, name: sessions}
  iam_policies:
  - use-jobs:
      Version: "2012-10-17"
      Statement:
      - Effect: Allow
        Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage]
        Resource: "{{msg_queue/jobs.arn}}"

databases:
- name: orders
  engine: postgres
  engine_version: 17
  size: <%= environment == "prod" ? "db.m7g.large" : "db.t4g.micro" %>
  multi_az: <%= environment == "prod" %>
  max_storage: 200
  vpc: {name: main}
  alarms:
  - name: full
    metric_name: FreeStorageSpace
    statistic: Minimum
    period: 300
    evaluation_periods: 1
    comparison_operator: LessThanThreshold
    threshold: 2000000000

cache_clusters:
- name: sessions
  engine: valkey
  size: cache.t4g.micro
  node_count: <%= environment == "prod" ? 2 : 1 %>
  vpc: {name: main}

msg_queues:
- name: jobs
