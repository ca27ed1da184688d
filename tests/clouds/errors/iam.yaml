- status: 409
  code: ConcurrentModification
  means: busy
  source: The service's model
- status: 400
  code: MalformedPolicyDocument
  message: "Invalid principal in policy"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_principal
- status: 409
  code: LimitExceeded
  means: refused
  source: The service's model
