appname: trial
cloud: Google
project: trial-project
buckets: [{name: inbox}]
functions:
- name: relay
  runtime: python
  handler: relay
  code: {path: ../../../baskets/parts/relay}
  environment_variable: [{key: INBOX, value: "{{bucket/inbox}}"}]
  triggers: [{event: google.storage.object.finalize, resource: inbox}]
