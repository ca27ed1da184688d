appname: contract
vpcs:
- name: main
  subnets: [{name: a, ip_block: 10.34.1.0/24}, {name: b, ip_block: 10.34.2.0/24}]
firewall_rules:
- {name: backups, vpc: main, rules: [{port: 2049, hosts: [10.34.0.0/16]}]}
storage_pools:
- {name: shared, vpc: {name: main, subnet_pref: all}}
