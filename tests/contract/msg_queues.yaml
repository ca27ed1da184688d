appname: contract
msg_queues:
- {name: ordered, fifo: true, dedup: true, kms: {key_id: alias/aws/sqs}}
- {name: jobs, failqueue: {create: true}}
notifiers:
- {name: news, subscriptions: [{resource: jobs}]}
