appname: trial
cloud: Google
vpcs: [{name: main}]
container_clusters:
- {name: apps, vpc: {name: main}, instance_type: e2-medium, instance_count: 1}
