appname: contract
msg_queues: [{name: jobs}]
alarms:
- name: backlog
  metric_name: ApproximateNumberOfMessagesVisible
  dimensions: [{cloud_class: msg_queue, name: jobs}]
  statistic: Maximum
  period: 300
  evaluation_periods: 2
  comparison_operator: GreaterThanThreshold
  threshold: 99.5
