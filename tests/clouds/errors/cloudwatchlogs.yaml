- status: 400
  code: OperationAbortedException
  means: busy
  source: The service's model
