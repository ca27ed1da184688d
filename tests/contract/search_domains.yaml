appname: contract
vpcs:
- {name: main, subnets: [{name: inner, ip_block: 10.31.1.0/24}]}
search_domains:
- {name: find, ebs_size: 10, vpc: main}
