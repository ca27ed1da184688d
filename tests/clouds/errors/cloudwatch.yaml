- status: 409
  code: ConcurrentModificationException
  means: busy
  source: The service's model
