# baskets/shop.yaml after a change of every sort: updates, a replacement, new parts and dropped ones.
appname: shop
vpcs:
- {name: main, ip_block: 10.20.0.0/16, availability_zones: [us-east-1a, us-east-1c]}
servers:
- name: web
  size: t3.small
  vpc: {name: main, subnet_pref: public}
  ingress_rules: [{port: 8443}]
  iam_role: web
  static_ip: {assign_ip: true}
  storage: [{device: /dev/sdf, size: 20}, {device: /dev/sdg, size: 5}]
  userdata_script: {path: ../../baskets/parts/boot.sh}
roles:
- name: web
  can_assume: [{entity_type: service, entity_id: ec2.amazonaws.com}]
  policies: [{name: write-logs, permissions: [logs:PutLogEvents], targets: [{type: log, identifier: audit}]}]
search_domains:
- name: catalog
  ebs_size: 20
  vpc: {name: main}
  ingress_rules: [{port: 443, sgs: [serverweb]}]
logs:
- {name: audit}
msg_queues:
- {name: packing, fifo: true}
