- status: 400
  code: InvalidParameterException
  message: "The target group with targetGroupArn
    arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef
    does not have an associated load balancer."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: InvalidParameterException
  message: "Unable to assume role and validate the specified targetGroupArn.
    Please verify that the ECS service role being passed has the proper permissions."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
  id: unknown_target_group
- status: 400
  code: InvalidParameterException
  message: "Unable to assume the service linked role.
    Please verify that the ECS service linked role exists."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: UpdateInProgressException
  message: "The specified cluster is in a busy state. Cluster attachments must be in
    UPDATE_COMPLETE or UPDATE_FAILED state before they can be updated. Wait and try again."
  means: busy
  source: Public error reports
  id: attaching
- status: 400
  code: ClusterNotFoundException
  message: "The referenced cluster was inactive."
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: ServiceNotFoundException
  means: not_yet_visible
  source: The service's model
- status: 400
  code: ServiceNotActiveException
  message: "Service was not ACTIVE."
  means: refused
  source: Public error reports
- status: 400
  code: ClientException
  message: "Unable to describe task definition."
  means: refused
  source: moto
- status: 400
  code: ClusterContainsServicesException
  message: "The Cluster cannot be deleted while Services are active."
  means: refused
  source: Public error reports
- status: 400
  code: ClusterContainsTasksException
  message: "The Cluster cannot be deleted while Tasks are active."
  means: refused
  source: Public error reports
- status: 400
  code: ClusterContainsContainerInstancesException
  message: "The Cluster cannot be deleted while Container Instances are active or draining."
  means: refused
  source: Public error reports
- status: 400
  code: ResourceInUseException
  message: "The specified capacity provider is in use and cannot be removed."
  means: refused
  source: Public error reports
- status: 400
  code: InvalidParameterException
  message: "Creation of service was not idempotent."
  means: refused
  source: Public error reports
