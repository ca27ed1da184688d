appname: trial
vpcs: [{name: main, zone_count: 2}]
loadbalancers:
- name: front
  vpc: {name: main}
  listeners: [{lb_protocol: HTTP, lb_port: 80, instance_port: 8080}]
