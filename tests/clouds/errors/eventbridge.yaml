- status: 400
  code: ConcurrentModificationException
  means: busy
  source: The service's model
- status: 400
  code: ValidationException
  message: "Provided role 'arn:aws:iam::123456789012:role/new' cannot be assumed by principal 'events.amazonaws.com'."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
