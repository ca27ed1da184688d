# For each type, edits of its basket, as values by JSON pointer. `change` is made in place. Each
# edit under `replace` needs new objects, and taking the names as written does so for many kinds.
types:
  alarms:
    change: {/alarms/0/threshold: 77.5}
    replace: [&renamed {/scrub_mu_isms: true}]
  buckets:
    change:
      /buckets/0/cors/0/allowed_origins/0: https://example.org
      /buckets/0/policies/0/permissions/0: s3:PutBucketLogging
      /buckets/0/upload/0/acl: public-read
    replace: [*renamed]
  cache_clusters:
    change:
      /cache_clusters/0/size: cache.t4g.small
      /cache_clusters/0/parameter_group_parameters/0/value: volatile-lru
      /cache_clusters/1/node_count: 2
      /cache_clusters/1/tags: &tagged [{key: team, value: blue}]
    replace: [*renamed]
  cdns:
    change: {/cdns/0/price_class: PriceClass_100, /buckets/0/upload/0: {source: boot.ps1, destination: index.html}}
    replace: []
  certificates:
    change: {/certificates/0/tags: *tagged}
    replace: [{/certificates/0/domain_name: shop.contract.example.com}]
  collections:
    change: {/collections/0/parameters/0/parameter_value: another-label}
    replace: [{/region: us-west-2}]
  container_clusters:
    change:
      /container_clusters/0/container_insights: true
      /container_clusters/0/containers/0/image: registry.example/app:2
      /container_clusters/0/containers/0/secrets/TOKEN: second-token
      /container_clusters/0/services/0/max_count: 4
      /container_clusters/0/services/0/exec: true
    replace: [*renamed]
  databases:
    change:
      /databases/0/size: db.t4g.small
      /databases/0/db_parameter_group_parameters/0/value: 175
      /databases/0/tags: *tagged
      /databases/1/backup_retention_period: 21
      /databases/1/tags: *tagged
    replace: [*renamed]
  dnszones:
    change:
      /dnszones/0/tags: *tagged
      /dnszones/0/records/0/target: other words
      /dnszones/0/records/1/healthchecks/0/path: /changed
    replace:
    - {/dnszones/0/records/1/healthchecks/0/check_interval: 10}
    - {/dnszones/0/region: us-east-1, /dnszones/0/private: true, /dnszones/0/all_account_vpcs: true, /dnszones/0/records/1/healthchecks: []}
  firewall_rules:
    change: {/firewall_rules/0/rules/0/port: 8443, /firewall_rules/0/tags: *tagged}
    replace: [{/region: us-west-2}]
  functions:
    change: {/functions/0/memory: 512, /functions/0/invoke_on_completion/payload: {Records: [], again: true}}
    replace: [{/functions/0/scrub_mu_isms: true}, *renamed]
  jobs:
    change: {/jobs/0/schedule: rate(15 minutes), /jobs/0/targets/0/input/report: weekly}
    replace: [*renamed]
  loadbalancers:
    change:
      /loadbalancers/0/healthcheck/target: TCP:8080
      /loadbalancers/1/idle_timeout: 321
      /loadbalancers/1/healthcheck/target: HTTP:80/changed
      /loadbalancers/1/listeners/0/rules/0/conditions/0/values/0: /changed/*
    replace:
    - /servers/0/userdata_script: &script {path: ../../baskets/parts/serve.sh}
      /loadbalancers/1/listeners/0/instance_port: 8080
    - {/loadbalancers/0/scrub_mu_isms: true, /loadbalancers/1/scrub_mu_isms: true}
  logs:
    change: {/logs/0/retention_period: 365, /logs/0/filters/0/search_pattern: FATAL}
    replace: [*renamed]
  msg_queues:
    change: {/msg_queues/1/delay: 77, /notifiers/0/tags: *tagged}
    replace: [*renamed]
  nosqldbs:
    change: {/nosqldbs/0/stream: NEW_IMAGE}
    replace: [{/nosqldbs/0/attributes/0/type: S, /nosqldbs/0/populate/0/day: first}]
  notifiers:
    change: {/notifiers/1: {name: more, subscriptions: [{resource: jobs}]}}
    replace: [*renamed]
  roles:
    change:
      /roles/0/policies/0/permissions/0: sqs:ListQueueTags
      /roles/1/can_assume/1: {entity_type: service, entity_id: lambda.amazonaws.com}
      /roles/1/policies/0/permissions/0: sns:ListSubscriptions
      /roles/1/tags: *tagged
    replace: [*renamed]
  search_domains:
    change: {/search_domains/0/ebs_size: 23}
    replace: [{/search_domains/0/scrub_mu_isms: true}]
  server_pools:
    change:
      /server_pools/0/size: t3.small
      /server_pools/0/default_cooldown: 123
      /server_pools/0/scale_with_alb_traffic: 750
      /server_pools/0/schedule/0/recurrence: 0 23 * * *
      /server_pools/0/notifications/events: [failed_launch]
    replace: [{/server_pools/0/scrub_mu_isms: true}]
  servers:
    change:
      /servers/0/size: t3.small
      /servers/0/secrets: {token: another-token}
      /servers/0/create_image: {}
      /servers/0/tags: *tagged
      /servers/1/tags: *tagged
    replace: [{/servers/0/userdata_script: *script}, {/servers/0/region: us-west-2}]
  storage_pools:
    change:
      /storage_pools/0/throughput_mode: bursting
      /storage_pools/0/backups: true
      /storage_pools/0/add_firewall_rules: [{name: backups}]
    replace: [{/storage_pools/0/encrypt: false}]
  vpcs:
    change:
      /vpcs/0/subnets/0/map_public_ips: true
      /vpcs/1/enable_dns_hostnames: false
      /vpcs/1/tags: *tagged
      /vpcs/0/tags: *tagged
    replace:
    - {/vpcs/1/dhcp/domains/0: other.internal, /vpcs/1/traffic_type_to_log: reject}
    - {/vpcs/1/ip_block: 10.40.0.0/16}
    - /vpcs/1/dhcp/domains/0: third.internal
      /vpcs/1/route_tables:
      - {name: internet, routes: [{gateway: "#INTERNET"}]}
      - {name: private, routes: [{gateway: "#INTERNET"}]}
  google/buckets:
    change:
      /buckets/0/storage_class: NEARLINE
      /buckets/0/upload/0: {source: ../roles.yaml, destination: a b/stack.json}
    replace: [{/buckets/0/location: EU}]
  google/container_clusters:
    change:
      /container_clusters/0/preferred_maintenance_window: "05:00"
      /container_clusters/0/node_pools/0/max_size: 7
      /container_clusters/0/kubernetes_resources/0/metadata: {name: store}
    replace: [{/container_clusters/0/node_pools/0/preemptible: false}, *renamed]
  google/firewall_rules:
    change: {/firewall_rules/0/rules/0/comment: Another site}
    replace: [*renamed]
  google/functions:
    change: {/functions/0/environment_variable/1: {key: MODE, value: changed}}
    replace: [{/functions/0/scrub_mu_isms: true}]
  google/servers:
    change: {/servers/0/metadata/0/value: changed, /servers/0/create_image/family: other, /servers/0/tags: *tagged}
    replace: [{/servers/0/scrub_mu_isms: true}]
  google/users:
    change: {/users/0/roles/0: roles/logging.viewer}
    replace: []
  google/vpcs:
    change: {}
    replace: [*renamed]

# Why these baskets change none of a kind in place.
never_changed:
  aws.address_attachment: &fixed Each of its settings needs a new one.
  aws.classic_target: *fixed
  aws.dhcp_use: *fixed
  aws.invocation: *fixed
  aws.table_rows: *fixed
  aws.target: *fixed
  google.binding: *fixed
  google.manifests: *fixed
  google.network: *fixed
  google.route: *fixed
  google.subnet: *fixed
  aws.event_mapping: &keyless No key of a basket sets what can change in it.
  aws.capacity_provider: *keyless
  aws.certificate_record: *keyless
  aws.job_admission: *keyless
  aws.search_log_access: *keyless
  aws.trail_delivery: *keyless
  google.address: *keyless
  google.router: *keyless
  google.service_account: *keyless
  aws.subscription: Only a password in its URL can change, and these subscribe a queue.
  aws.retirement: &step It is a step that is taken once.
  aws.windows_password: *step
  local.public_key: *step
  google.windows_password: *step
  google.retirement: *step
  aws.search_linked_role: &shared It is the account's.
  google.agent_binding: *shared
  aws.snapshot: &final Only a deletion makes one.
  aws.cache_snapshot: *final
  aws.database_snapshot: *final
  aws.certificate_issuance: *fixed
  aws.pool_target: *fixed

# Why they replace none.
never_replaced:
  aws.key_pair: Its region and its algorithm are in its address, so a change makes another part.
  aws.certificate_record: Its domain is in its address too.
  aws.distribution: Each of its settings changes in place.
  aws.invalidation: It is replaced only with its distribution.
  google.retirement: *step
  aws.retirement: *step
  aws.windows_password: *step
  local.public_key: *step
  aws.search_linked_role: *shared
  google.agent_binding: *shared
  aws.snapshot: *final
  aws.cache_snapshot: *final
  aws.database_snapshot: *final
  local.secret: It is in no cloud, and its item is its address.
