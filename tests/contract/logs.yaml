appname: contract
logs:
- name: app
  filters: [{name: errors, search_pattern: ERROR, namespace: Contract, metric_name: Errors, value: 1}]
