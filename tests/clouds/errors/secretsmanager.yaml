- status: 400
  code: InvalidRequestException
  message: "You can't create this secret because a secret with this name is already scheduled for deletion."
  means: busy
  source: Terraform's AWS provider retries it
