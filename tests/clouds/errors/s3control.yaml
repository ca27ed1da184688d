- status: 400
  code: TooManyTagsException
  means: refused
  source: The service's model
