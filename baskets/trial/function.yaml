appname: trial
msg_queues: [{name: jobs}]
functions:
- name: worker
  runtime: python3.13
  handler: app.handler
  code: {path: code}
  triggers: [{service: sqs, name: jobs}]
  invoke_on_completion: {}
  alarms:
  - {name: errors, metric_name: Errors, statistic: Sum, period: 60, evaluation_periods: 1,
    comparison_operator: GreaterThanThreshold, threshold: 0}
