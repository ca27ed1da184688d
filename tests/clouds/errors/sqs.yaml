- status: 400
  code: QueueDeletedRecently
  means: busy
  source: The service's model
- status: 400
  code: AWS.SimpleQueueService.QueueDeletedRecently
  means: busy
  source: Not confirmed
- status: 400
  code: InvalidAttributeValue
  message: "Invalid value for the parameter Policy."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidParameterValue
  message: "Reason: Dead letter target does not exist."
  means: not_yet_visible
  source: Public error reports
