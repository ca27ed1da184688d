- status: 400
  code: ThrottledException
  means: throttled
  source: The service's model
