appname: contract
notifiers:
- {name: news, subscriptions: [{resource: jobs}]}
msg_queues:
- {name: jobs}
