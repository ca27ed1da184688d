appname: contract
databases:
- name: orders
  engine: mysql
  size: db.t4g.micro
  apply_immediately: true
  db_parameter_group_parameters: [{name: max_connections, value: 150}]
  option_group_options: [MARIADB_AUDIT_PLUGIN]
  create_read_replica: true
- name: events
  engine: aurora-postgresql
  size: db.serverless
  cluster_node_count: 1
  apply_immediately: true
