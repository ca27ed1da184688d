- status: 400
  code: ValidationError
  message: "Stack [web] cannot be deleted while in status UPDATE_IN_PROGRESS"
  means: refused
  source: Public error reports
  id: in_update
- status: 400
  code: ValidationError
  message: "Value 'web_x' at 'stackName' failed to satisfy constraint: Member must satisfy regular expression pattern"
  means: refused
  source: Public error reports
  id: bad_name
