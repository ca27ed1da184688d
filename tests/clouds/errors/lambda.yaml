- status: 400
  code: InvalidParameterValueException
  message: "Your request has been throttled by EC2, please make sure you have enough API rate limit."
  means: throttled
  source: Terraform's AWS provider retries it
- status: 409
  code: ResourceConflictException
  message: "The operation cannot be performed at this time. An update is in progress for resource"
  means: busy
  source: Public error reports
  id: in_update
- status: 409
  code: ResourceConflictException
  message: "The operation cannot be performed at this time. The function is currently in the following state: Pending"
  means: busy
  source: Public error reports
  id: pending
- status: 409
  code: ResourceConflictException
  message: "The function could not be updated due to a concurrent update operation."
  means: busy
  source: Public error reports
  id: concurrent
- status: 400
  code: InvalidParameterValueException
  message: "The role defined for the function cannot be assumed by Lambda."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_role
- status: 400
  code: InvalidParameterValueException
  message: "The provided execution role does not have permissions to call CreateNetworkInterface on EC2"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidParameterValueException
  message: "Please ensure the role can perform the GetRecords, GetShardIterator, DescribeStream, and ListStreams Actions on your stream"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidParameterValueException
  message: "Lambda was unable to configure access to your environment variables because the KMS key is invalid for CreateGrant"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
