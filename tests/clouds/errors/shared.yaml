- status: 400
  code: Throttling
  message: "Rate exceeded"
  means: throttled
  source: Public error reports
  id: throttling
- status: 503
  code: RequestLimitExceeded
  means: throttled
  source: botocore's rules for retries
- status: 429
  code: TooManyRequestsException
  means: throttled
  source: botocore's rules for retries
- status: 403
  code: ExpiredToken
  means: expired
  source: botocore
- status: 400
  code: ExpiredTokenException
  means: expired
  source: botocore
- status: 400
  code: RequestExpired
  means: expired
  source: Not confirmed
- status: 403
  code: InvalidClientTokenId
  message: "The security token included in the request is invalid"
  means: expired
  source: Public error reports
  id: bad_token
- status: 403
  code: InvalidAccessKeyId
  means: expired
  source: moto
- status: 400
  code: UnrecognizedClientException
  means: expired
  source: Not confirmed
- status: 403
  code: AccessDenied
  means: refused
  source: botocore
- status: 400
  code: AccessDeniedException
  means: refused
  source: botocore
- status: 400
  code: ValidationError
  means: refused
  source: botocore
- status: 400
  code: ValidationException
  means: refused
  source: botocore
- status: 400
  code: InvalidParameterValue
  means: refused
  source: moto
- status: 400
  code: InvalidParameterCombination
  means: refused
  source: moto
- status: 500
  code: InternalFailure
  means: uncertain
  source: moto
