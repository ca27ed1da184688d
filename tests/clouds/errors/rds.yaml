- status: 400
  code: InsufficientDBInstanceCapacity
  means: busy
  source: The service's model
- status: 400
  code: InvalidParameterValue
  message: "Unable to create the resource. Verify that you have permission to create service linked role. Otherwise wait and try again later."
  means: not_yet_visible
  source: RDS's guide, on service-linked roles
- status: 400
  code: InvalidParameterCombination
  message: "Cannot delete protected DB Instance, please disable deletion protection and try again."
  means: refused
  source: moto's copy of AWS's reply
- status: 400
  code: InvalidParameterCombination
  message: "FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified."
  means: refused
  source: Users' reports of AWS's reply
  id: no_final_snapshot
