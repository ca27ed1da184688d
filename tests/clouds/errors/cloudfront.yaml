- status: 400
  code: TooManyInvalidationsInProgress
  means: busy
  source: The service's model
- status: 400
  code: InvalidViewerCertificate
  means: not_yet_visible
  source: Terraform's AWS provider retries it
