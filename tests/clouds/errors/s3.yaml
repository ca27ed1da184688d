- status: 503
  code: SlowDown
  means: throttled
  source: botocore's rules for retries
- status: 409
  code: OperationAborted
  means: busy
  source: Not confirmed
  id: conflict
- status: 409
  code: ConditionalRequestConflict
  means: busy
  source: The S3 API reference for PutObject, on If-None-Match
  id: crowded_out
- status: 400
  code: RequestTimeout
  means: busy
  source: botocore's rules for retries
- status: 400
  code: MalformedPolicy
  message: "Invalid principal in policy"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 403
  code: AccessDenied
  message: "public policies are blocked by the BlockPublicPolicy block public access setting"
  means: not_yet_visible
  source: Public error reports
  id: public_policy
- status: 403
  code: AccessDenied
  message: "public access control lists (ACLs) are blocked by the BlockPublicAcls block public access setting"
  means: not_yet_visible
  source: Public error reports
  id: public_acl
- status: 400
  code: InvalidBucketAclWithObjectOwnership
  message: "Bucket cannot have ACLs set with ObjectOwnership's BucketOwnerEnforced setting"
  means: not_yet_visible
  source: The S3 guide, on troubleshooting Object Ownership
  id: acl_in_use
- status: 400
  code: AccessControlListNotSupported
  means: not_yet_visible
  source: AWS's guides, and Terraform's AWS provider
- status: 400
  code: InvalidArgument
  message: "Unable to validate the following destination configurations"
  means: not_yet_visible
  source: Public error reports
  id: bad_destination
- status: 400
  code: MalformedPolicy
  message: "Action does not apply to any resource(s) in statement"
  means: refused
  source: Public error reports
  id: unsuited_action
- status: 400
  code: InvalidBucketName
  means: refused
  source: moto
- status: 400
  code: IllegalLocationConstraintException
  means: refused
  source: botocore
- status: 400
  code: BadRequest
  means: refused
  source: moto
