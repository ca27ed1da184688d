# A function that files each upload and each queued message in a table, beside a static website.
# On real AWS it costs next to nothing while it is idle. The website is public.
appname: intake

parameters:
- {name: memory, default: 128, description: The function's memory in MB}

buckets:
- name: site
  web: true
  policies:
  - {name: public, permissions: [s3:GetObject], targets: [{identifier: "#SELF", path: "*"}]}
  upload:
  - {source: parts/site, destination: /}
- name: uploads
  versioning: true

nosqldbs:
- name: filed
  billing_mode: on_demand
  attributes:
  - {name: id, type: S, primary_partition: true}
  - {name: source, type: S}
  secondary_indexes:
  - index_name: by-source
    key_schema: [{attribute: source, type: HASH}]

msg_queues:
- {name: inbox, failqueue: {create: true}}

roles:
- name: filer
  can_assume:
  - {entity_type: service, entity_id: lambda.amazonaws.com}
  attachable_policies: [AWSLambdaSQSQueueExecutionRole]
  policies:
  - name: file
    permissions: [dynamodb:PutItem]
    targets: [{type: nosqldb, identifier: filed}]

functions:
- name: filer
  runtime: python3.13
  handler: filer.handle
  code: {path: parts/intake}
  memory: <%= memory %>
  role: filer
  environment_variable:
  # The deploy fills in the table's name; see docs/wiring.md.
  - {key: TABLE, value: "{{nosqldb/filed}}"}
  triggers:
  - {service: s3, name: uploads}
  - {service: sqs, name: inbox}
  alarms:
  - name: failures
    metric_name: Errors
    statistic: Sum
    period: 5m
    evaluation_periods: 1
    comparison_operator: GreaterThanThreshold
    threshold: 0
    enable_notifications: true
    notification_group: trouble

notifiers:
- name: trouble
  subscriptions:
  - resource: {name: inbox-fail}
