- status: 404
  code: NoSuchResourceException
  means: not_yet_visible
  source: The service's model
