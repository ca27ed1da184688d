appname: trial
search_domains: [{name: catalog, instance_type: t3.small.search, ebs_size: 10}]
