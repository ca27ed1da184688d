appname: contract
vpcs:
- name: far
  region: us-west-2
  subnets: [{name: inner, ip_block: 10.29.1.0/24, route_table: private}]
  create_standard_subnets: false
- name: main
  ip_block: 10.30.0.0/16
  availability_zones: [us-east-1a]
  dhcp: {domains: [contract.internal], ntp_servers: [169.254.169.123]}
  endpoint: s3
  enable_traffic_logging: true
  peers: [{vpc: far}]
