appname: contract
firewall_rules:
- name: door
  self_referencing: true
  rules:
  - {port: 443, hosts: [192.0.2.0/24], comment: the office}
  - {proto: udp, port_range: 5000-5010, egress: true}
