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
    entry_point: [/bin/app]
    command: [serve, --port, 8080]
    user: app
    working_directory: /srv
    memory_reservation: 256
    privileged: true
    interactive: true
    pseudo_terminal: true
    docker_labels: {team: web, tier: 1}
    docker_security_options: [no-new-privileges]
    system_controls: [{namespace: net.core.somaxconn, value: 1024}]
    start_timeout: 60
    stop_timeout: 45
  - name: helper
    service: web
    image: registry.example/helper:1
    essential: false
    repository_credentials: {credentials_parameter: "arn:aws:secretsmanager:us-east-1:123456789012:secret:login"}
    secrets: [{name: SETTING, value_from: /app/setting}]
    depends_on: [{container_name: app, condition: HEALTHY}]
    volumes_from: [{source_container: app, read_only: true}]
    resource_requirements: [{type: GPU, value: 1}]
    log_configuration: {log_driver: syslog, options: {tag: helper}}
