appname: contract
cache_clusters:
- name: sessions
  engine: valkey
  size: cache.t4g.micro
  node_count: 2
  apply_immediately: true
  parameter_group_parameters: [{name: maxmemory-policy, value: allkeys-lru}]
- {name: pages, engine: memcached, size: cache.t4g.micro, apply_immediately: true}
