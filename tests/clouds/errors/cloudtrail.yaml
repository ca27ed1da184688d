- status: 400
  code: ConflictException
  means: busy
  source: The service's model
- status: 400
  code: InvalidCloudWatchLogsRoleArnException
  message: "Access denied."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidCloudWatchLogsLogGroupArnException
  message: "Access denied."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
