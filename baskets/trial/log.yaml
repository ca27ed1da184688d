appname: trial
logs: [{name: app, retention_period: 7}]
