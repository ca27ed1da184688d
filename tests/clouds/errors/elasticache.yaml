- status: 400
  code: InsufficientCacheClusterCapacity
  means: busy
  source: The service's model
