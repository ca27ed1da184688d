- status: 400
  code: SnapshotCreationPerVolumeRateExceeded
  means: throttled
  source: Not confirmed
- status: 401
  code: AuthFailure
  message: "AWS was not able to validate the provided access credentials"
  means: expired
  source: Public error reports
- status: 500
  code: InsufficientInstanceCapacity
  means: busy
  source: Not confirmed
- status: 400
  code: IncorrectInstanceState
  means: busy
  source: moto
- status: 400
  code: IncorrectState
  means: busy
  source: moto
- status: 400
  code: InvalidParameterValue
  message: "LaunchPlan instance type does not match attribute value"
  means: busy
  source: Terraform's AWS provider retries it
  id: launch_plan
- status: 400
  code: InvalidParameterValue
  message: "Value (web) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_profile
- status: 400
  code: InvalidParameterValue
  message: "IAM Instance Profile \"web\" has no associated IAM Roles"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidParameterException
  means: not_yet_visible
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidParameter
  message: "Unable to assume given IAM role."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_role
- status: 403
  code: UnauthorizedOperation
  means: refused
  source: Not confirmed
- status: 400
  code: DependencyViolation
  means: refused
  source: moto
- status: 400
  code: IdempotentParameterMismatch
  means: refused
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: IncorrectModificationState
  means: refused
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidAMIName.Duplicate
  means: refused
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidIPAddress.InUse
  means: refused
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidInstanceAttributeValue
  means: refused
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidParameter
  means: refused
  source: moto
- status: 400
  code: InvalidRequest
  means: refused
  source: moto
- status: 400
  code: InvalidVolume.ZoneMismatch
  means: refused
  source: Not confirmed
- status: 400
  code: OperationNotPermitted
  means: refused
  source: moto
- status: 400
  code: Resource.AlreadyAssociated
  means: refused
  source: moto
- status: 400
  code: UnsupportedOperation
  means: refused
  source: botocore
- status: 400
  code: InvalidAllocationID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidDhcpOptionID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidGroup.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidInstanceID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidInternetGatewayID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidKeyPair.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidNatGatewayID.NotFound
  means: not_yet_visible
  source: Not confirmed
- status: 400
  code: InvalidRouteTableID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidSnapshot.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidSubnetID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: InvalidVpcID.NotFound
  means: not_yet_visible
  source: moto
- status: 400
  code: NatGatewayNotFound
  means: not_yet_visible
  source: AWS's guides, and Terraform's AWS provider
