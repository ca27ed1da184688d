- status: 400
  code: DuplicateListener
  means: busy
  source: The service's model
  id: duplicate_listener
- status: 409
  code: InvalidConfigurationRequest
  message: "ELB cannot be attached to multiple subnets in the same AZ."
  means: busy
  source: Terraform's AWS provider retries it
  id: same_zone
- status: 409
  code: InvalidConfigurationRequest
  message: "Access Denied for bucket: logs. Please check S3bucket permission"
  means: not_yet_visible
  source: Public error reports
- status: 400
  code: ValidationError
  message: "Access Denied for bucket: logs. Please check S3bucket permission"
  means: not_yet_visible
  source: Not confirmed
