appname: contract
roles:
- name: shared
  bare_policies: true
  policies: [{name: list, permissions: [sqs:ListQueues], targets: [{identifier: "*"}]}]
- name: worker
  can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]
  attachable_policies: [shared, AmazonS3ReadOnlyAccess]
  policies: [{name: topics, permissions: [sns:ListTopics], targets: [{identifier: "*"}]}]
