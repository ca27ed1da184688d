appname: contract
vpcs:
- name: main
  subnets: [{name: a, ip_block: 10.33.1.0/24}, {name: b, ip_block: 10.33.2.0/24}]
notifiers:
- {name: news}
loadbalancers:
- {name: front, private: true, vpc: {name: main, subnet_pref: all}, listeners: [{lb_protocol: HTTP, lb_port: 80}]}
server_pools:
- name: web
  size: t3.micro
  vpc: {name: main, subnet_pref: all}
  min_size: 1
  max_size: 3
  loadbalancers: [front]
  scale_with_alb_traffic: 500
  schedule: [{action_name: night, recurrence: 0 22 * * *, max_size: 2}]
  notifications: {topic: news}
