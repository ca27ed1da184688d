appname: trial
msg_queues: [{name: jobs, failqueue: {create: true}}]
notifiers: [{name: news, subscriptions: [{resource: {name: jobs}}]}]
