appname: trial
cloud: Google
project: trial-project
container_clusters:
- name: apps
  instance_type: e2-medium
  preferred_maintenance_window: "03:00"
  kubernetes: {version: 1.33}
  node_pools: [{name: spot, instance_type: e2-small, preemptible: true, min_size: 0, max_size: 4}]
  kubernetes_resources: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]
