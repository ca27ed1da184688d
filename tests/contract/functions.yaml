appname: contract
functions:
- name: filer
  runtime: python3.13
  handler: filer.handle
  code: {path: ../../baskets/parts/intake}
  triggers: [{service: sqs, name: inbox}, {service: s3, name: uploads}]
  invoke_on_completion: {invocation_type: Event, payload: {Records: []}}
msg_queues: [{name: inbox}]
buckets: [{name: uploads}]
