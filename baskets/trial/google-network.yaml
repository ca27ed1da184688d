appname: trial
cloud: Google
users: [{name: worker}]
vpcs: [{name: main}]
