- status: 400
  code: InvalidParameterException
  means: refused
  source: The service's model
- status: 429
  code: ThrottlingException
  means: throttled
  source: The service's model
