appname: contract
logs:
- name: app
  enable_cloudtrail_logging: true
  filters: [{name: errors, search_pattern: ERROR, namespace: Contract, metric_name: Errors, value: 1}]
