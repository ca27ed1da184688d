- status: 500
  code: ResourceContention
  means: busy
  source: The service's model
- status: 400
  code: ScalingActivityInProgress
  means: busy
  source: The service's model
- status: 400
  code: ValidationError
  message: "Invalid IAM Instance Profile name"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
