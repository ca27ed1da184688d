appname: contract
vpcs:
- name: main
  subnets: [{name: a, ip_block: 10.32.1.0/24}, {name: b, ip_block: 10.32.2.0/24}]
loadbalancers:
- name: old
  classic: true
  private: true
  vpc: {name: main, subnet_pref: all}
  lb_cookie_stickiness_policy: {name: sticky, timeout: 60}
  healthcheck: {target: "TCP:80"}
  listeners: [{lb_protocol: HTTP, lb_port: 80}]
- name: new
  private: true
  vpc: {name: main, subnet_pref: all}
  healthcheck: {target: "HTTP:80/health"}
  listeners:
  - {lb_protocol: HTTP, lb_port: 80, rules: [{conditions: [{values: [/api/*]}]}]}
servers:
- {name: web, size: t3.micro, vpc: {name: main, subnet_name: a}, loadbalancers: [old, new]}
