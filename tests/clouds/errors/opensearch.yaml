- status: 400
  code: ValidationException
  message: "Domain is still being deleted"
  means: busy
  source: Terraform's AWS provider retries it
  id: being_deleted
- status: 400
  code: ValidationException
  message: "A change/update is in progress. Please wait for it to complete before requesting another change."
  means: busy
  source: Terraform's AWS provider retries it
  id: in_update
- status: 400
  code: ValidationException
  message: "The Resource Access Policy specified for the CloudWatch Logs log group does not grant sufficient permissions"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: log_policy
- status: 400
  code: ValidationException
  message: "Before you can proceed, you must enable a service-linked role"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: linked_role
- status: 400
  code: ValidationException
  message: "The passed role has not propagated yet"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: ValidationException
  message: "Authentication error"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: ValidationException
  message: "Unauthorized Operation: OpenSearch Service must be authorised to describe"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 409
  code: InvalidTypeException
  message: "Error setting policy"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_principal
