- status: 400
  code: ValidationException
  message: "Unable to assume IAM role"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: ValidationException
  message: "ECS service doesn't exist: service/apps/web"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
- status: 400
  code: ConcurrentUpdateException
  means: busy
  source: The service's model
- status: 400
  code: FailedResourceAccessException
  means: busy
  source: Terraform's AWS provider retries it
- status: 400
  code: ObjectNotFoundException
  message: "No scalable target registered for service namespace: ecs,
    resource ID: service/apps/web, scalable dimension: ecs:service:DesiredCount"
  means: not_yet_visible
  source: Terraform's AWS provider retries it
