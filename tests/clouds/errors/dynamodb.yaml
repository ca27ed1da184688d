- status: 400
  code: ProvisionedThroughputExceededException
  means: throttled
  source: The service's model
- status: 400
  code: LimitExceededException
  message: "Subscriber limit exceeded: Only 10 tables can be created, updated, or deleted simultaneously"
  means: throttled
  source: Terraform's AWS provider retries it
- status: 400
  code: LimitExceededException
  message: "Subscriber limit exceeded: Table tags are being updated"
  means: busy
  source: Public error reports
  id: tags_locked
