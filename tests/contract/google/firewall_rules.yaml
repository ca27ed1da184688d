appname: trial
cloud: Google
project: trial-project
firewall_rules:
- name: web
  target_tags: [web]
  rules: [{port: 443, comment: The site}, {proto: standard, port_range: 1-1023, hosts: [10.0.0.0/8]}, {proto: all, egress: true, deny: true}]
