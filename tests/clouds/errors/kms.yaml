- status: 400
  code: InvalidArnException
  means: refused
  source: The service's model
