# A web application in three tiers: a balancer, two private servers, and a table.
# On real AWS it is billed by the hour for a balancer, a NAT gateway and two instances.
appname: tiers

parameters:
- name: size
  default: t3.micro
  description: The servers' instance type
- name: readers
  default: 5
  description: The table's read capacity

vpcs:
- name: main
  ip_block: 10.40.0.0/16
  zone_count: 2
  # The servers reach the table without going through the NAT gateway.
  endpoint: dynamodb

dnszones:
- {name: tiers.internal, vpcs: [main]}

loadbalancers:
- name: front
  vpc: {name: main}
  healthcheck: {target: "HTTP:8080/", healthy_threshold: 2}
  listeners:
  # For HTTPS, add a listener with an ssl_certificate_name, and make this one a redirect.
  - lb_protocol: HTTP
    lb_port: 80
    instance_port: 8080
    rules:
    - conditions: [{values: [/old/*]}]
      actions: [{redirect: {protocol: HTTP, port: 80, path: /}}]
  dns_records:
  - {zone: tiers.internal, name: www}
  alarms:
  - name: errors
    metric_name: HTTPCode_Target_5XX_Count
    statistic: Sum
    period: 60
    evaluation_periods: 2
    comparison_operator: GreaterThanThreshold
    threshold: 10

servers:
- &app
  name: app1
  size: <%= size %>
  vpc: {name: main, subnet_name: Subnet0Private}
  iam_role: app
  userdata_script: {path: parts/serve.sh}
  loadbalancers: [front]
  ingress_rules:
  - {port: 8080, lbs: [front]}
- <<: *app
  name: app2
  vpc: {name: main, subnet_name: Subnet1Private}

roles:
- name: app
  can_assume:
  - {entity_type: service, entity_id: ec2.amazonaws.com}
  policies:
  - name: use-products
    permissions: [dynamodb:GetItem, dynamodb:Query]
    targets: [{type: nosqldb, identifier: products}]

nosqldbs:
- name: products
  read_capacity: <%= readers %>
  attributes:
  - {name: sku, type: S}
  populate:
  - {sku: socks, price: 4.50}
  - {sku: scarf, price: 12}
