appname: contract
servers:
- name: web
  size: t3.micro
  static_ip: {assign_ip: true}
  storage: [{size: 1}]
