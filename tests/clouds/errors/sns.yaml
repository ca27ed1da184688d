- status: 400
  code: ConcurrentAccess
  means: busy
  source: The service's model
- status: 400
  code: StaleTag
  means: busy
  source: The service's model
