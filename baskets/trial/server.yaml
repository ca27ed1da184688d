appname: trial
vpcs:
- name: main
  zone_count: 2
  route_tables: [{name: public, routes: [{destination_network: 0.0.0.0/0, gateway: "#INTERNET"}]}]
servers: [{name: web, size: t3.micro, vpc: {name: main}, static_ip: {}}]
