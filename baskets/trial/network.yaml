appname: trial
vpcs:
- name: main
  zone_count: 2
  route_tables: [{name: public, routes: [{destination_network: 0.0.0.0/0, gateway: "#INTERNET"}]}]
firewall_rules: [{name: web, vpc: {name: main}, rules: [{port: 443, hosts: [10.0.0.0/8]}]}]
dnszones: [{name: trial.internal, vpcs: [main]}]
