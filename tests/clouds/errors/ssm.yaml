- status: 400
  code: ParameterNotFound
  means: not_yet_visible
  source: The service's model
