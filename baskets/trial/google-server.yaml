appname: trial
cloud: Google
vpcs: [{name: main}]
servers: [{name: web, size: e2-micro, vpc: {name: main}}]
