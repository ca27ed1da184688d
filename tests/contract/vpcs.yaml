appname: contract
vpcs:
- name: main
  ip_block: 10.30.0.0/16
  availability_zones: [us-east-1a]
