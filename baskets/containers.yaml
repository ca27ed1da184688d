# An application in containers: a Fargate service behind a balancer, a static site, one CDN in front
# of both, shared files and a nightly job. On real AWS it is billed by the hour for a balancer, a
# NAT gateway and two small tasks.
appname: containers

parameters:
- name: release
  default: "1.27"
  description: The image's tag. In the sandbox, `missing`, `crashing` and `unhealthy` are bad releases

generate_passwords:
- {itemname: session-key, minlength: 32}

vpcs:
- {name: main, ip_block: 10.60.0.0/16, zone_count: 2}

loadbalancers:
- name: front
  vpc: {name: main}
  healthcheck: {target: "HTTP:80/", healthy_threshold: 2}
  listeners:
  - {lb_protocol: HTTP, lb_port: 80}

storage_pools:
- {name: reports, vpc: {name: main}}

container_clusters:
- name: apps
  volumes:
  - {name: reports, storage_pool: reports}
  services:
  - {name: web, min_count: 2, max_count: 6, scale_with_cpu: 60, exec: true}
  # It has no tasks of its own. The job below runs one each night.
  - {name: report, count: 0}
  containers:
  - name: web
    service: web
    image: public.ecr.aws/nginx/nginx:<%= release %>
    loadbalancers: [{name: front, container_port: 80}]
    environment: {STAGE: <%= environment %>}
    secrets: {SESSION_KEY: "{{secret/session-key.password}}"}
    mount_points:
    - {source_volume: reports, container_path: /usr/share/nginx/html/reports, read_only: true}
  - name: report
    service: report
    image: public.ecr.aws/docker/library/busybox:1.37
    command: [sh, -c, date > /reports/index.html]
    mount_points:
    - {source_volume: reports, container_path: /reports}

jobs:
- name: nightly
  schedule: {hour: 3}
  targets:
  - {type: container_cluster, name: apps, service: report}

buckets:
- name: site
  upload:
  - {source: parts/site, destination: /}

cdns:
- name: edge
  origins:
  - {name: pages, bucket: site}
  - {name: app, loadbalancer: front}
  behaviors:
  - {path_pattern: /reports/*, origin: app, cache_policy: CachingDisabled}
