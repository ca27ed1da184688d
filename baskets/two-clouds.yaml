# One tree in two clouds: a queue and a log on AWS, and on Google a site, a function, a server and a cluster.
# The sandbox cannot run it, since no emulator has Google's servers or clusters.
appname: span
parameters:
- {name: project, default: trial-project, description: Your Google project}
- {name: size, default: e2-small, description: The server's machine type}
- {name: nodes, default: 3, description: The most nodes in the cluster}
- {name: port, default: 443, description: The port that the server opens}
- {name: public, default: true, description: "Let everyone read the site, if your organization allows it"}
project: <%= project %>

msg_queues:
- name: jobs

logs:
- name: audit

vpcs:
- name: main
  cloud: Google
  region: us-central1
  create_nat_gateway: true

# What is in a VPC takes its cloud and its region.
servers:
- name: web
  size: <%= size %>
  vpc: {name: main}
  static_ip: {}
  roles: [roles/logging.logWriter]
  ingress_rules:
  - {port: <%= port %>}

container_clusters:
- name: apps
  vpc: {name: main}
  master_az: us-central1-b
  instance_type: e2-medium
  instance_count: 1
  max_size: <%= nodes %>
  private_cluster: {}
  authorized_networks:
  - {ip_block: 192.0.2.0/24, label: office}

buckets:
- name: site
  cloud: Google
  web: true
  bucket_wide_acls: true
<% if public == "true" %>
  policies: [{name: public}]
<% end %>
  upload: [{source: parts/site, destination: /}]

functions:
- name: relay
  cloud: Google
  runtime: python
  handler: relay
  code: {path: parts/relay}
  triggers: [{event: google.cloud.storage.object.v1.finalized, resource: site}]
  environment_variable:
  # An output of one cloud, given to the other.
  - {key: QUEUE_URL, value: "{{msg_queue/jobs.url}}"}
