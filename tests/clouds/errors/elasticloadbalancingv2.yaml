- status: 429
  code: PriorRequestNotComplete
  means: throttled
  source: The service's model
- status: 400
  code: TargetGroupAssociationLimit
  means: busy
  source: The service's model
- status: 400
  code: InvalidConfigurationRequest
  message: "Access Denied for bucket: logs. Please check S3bucket permission"
  means: not_yet_visible
  source: Public error reports
- status: 400
  code: ValidationError
  message: "Access Denied for bucket: logs. Please check S3bucket permission"
  means: not_yet_visible
  source: Not confirmed
- status: 403
  code: AccessDenied
  message: "elasticloadbalancing principal does not have permission to invoke"
  means: not_yet_visible
  source: Public error reports
  id: may_not_invoke
- status: 400
  code: InvalidTarget
  means: not_yet_visible
  source: The service's model
