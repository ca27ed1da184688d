appname: contract
vpcs:
- name: main
  subnets: [{name: a, ip_block: 10.35.1.0/24}]
container_clusters:
- name: apps
  flavor: ECS
  instance_type: t3.small
  instance_count: 1
  vpc: {name: main, subnet_pref: all}
  services: [{name: web, min_count: 1, max_count: 3, scale_with_cpu: 60}]
  volumes: [{name: cache, type: docker}]
  containers:
  - name: app
    service: web
    image: registry.example/app:1
    environment: {MODE: plain, COLOUR: blue}
    secrets: {TOKEN: first-token}
    port_mappings: [{container_port: 8080}]
    health_check: {command: [CMD, /bin/true]}
    mount_points: [{source_volume: cache, container_path: /cache}]
    ulimits: [{name: nofile, soft_limit: 1024, hard_limit: 4096}]
