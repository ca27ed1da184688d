- status: 400
  code: PriorRequestNotComplete
  means: throttled
  source: The service's model
- status: 400
  code: ConcurrentModification
  means: busy
  source: The service's model
- status: 400
  code: InvalidVPCId
  means: not_yet_visible
  source: The service's model
