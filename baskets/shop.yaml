# A small shop: a network, a web server, a search domain, logs, a topic and a queue.
# On real AWS it is billed by the hour for a NAT gateway, an instance and a search node.
appname: shop

parameters:
- name: web_size
  default: t3.micro
  description: The web server's instance type
- name: office
  default: 203.0.113.0/24
  description: The addresses that may log in to the web server

outputs:
  site: "https://{{server/web.public_dns_name}}"

vpcs:
# A public and a private subnet in each zone; the private ones go out through a NAT gateway.
- name: main
  ip_block: 10.20.0.0/16
  zone_count: 2

servers:
- name: web
  size: <%= web_size %>
  vpc: {name: main, subnet_pref: public}
  ingress_rules:
  - {port: 443, hosts: [0.0.0.0/0], comment: customers}
  - {port: 22, hosts: [<%= office %>], comment: the office}
  iam_role: web
  storage:
  - {device: /dev/sdf, size: 10}
  userdata_script: {path: parts/boot.sh}

roles:
- name: web
  can_assume:
  - {entity_type: service, entity_id: ec2.amazonaws.com}
  policies:
  - name: write-logs
    permissions: [logs:CreateLogStream, logs:PutLogEvents]
    targets: [{type: log, identifier: app}]
  - name: announce-orders
    permissions: [sns:Publish]
    targets: [{type: notifier, identifier: orders}]

search_domains:
# Its slow queries go to a log that is made for it, catalog-slowlog.
- name: catalog
  instance_type: t3.small.search
  ebs_size: 10
  vpc: {name: main}
  ingress_rules:
  # serverweb is the group that is made for the server web.
  - {port: 443, sgs: [serverweb]}
  policies:
  - name: web-may-search
    permissions: [es:ESHttp*]
    grant_to: [{type: role, identifier: web}]

logs:
- name: app
  retention_period: <%= environment == "prod" ? 90 : 7 %>
  filters:
  - {name: errors, search_pattern: ERROR, namespace: Shop, metric_name: Errors, value: 1}

notifiers:
- name: orders
  subscriptions:
  - resource: {name: packing}

msg_queues:
# A message that fails five times moves to packing-fail.
- name: packing
  visibility_timeout: 2 minutes
  failqueue: {create: true, retries_before_fail: 5}
