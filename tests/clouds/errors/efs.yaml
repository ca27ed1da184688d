- status: 409
  code: IncorrectFileSystemLifeCycleState
  means: busy
  source: The service's model
- status: 409
  code: IncorrectMountTargetState
  means: busy
  source: The service's model
