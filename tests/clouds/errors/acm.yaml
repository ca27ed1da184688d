- status: 400
  code: InvalidArgsException
  means: refused
  source: The service's model
