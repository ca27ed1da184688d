- status: 429
  code: RESOURCE_EXHAUSTED
  means: throttled
  source: Google's client library
  id: throttling
- status: 403
  code: rateLimitExceeded
  means: throttled
  source: Google's client library
- status: 401
  code: UNAUTHENTICATED
  means: expired
  source: Google's client library
- status: 400
  code: resourceNotReady
  means: busy
  source: Not confirmed
- status: 400
  code: FAILED_PRECONDITION
  message: "Cluster is running incompatible operation"
  means: busy
  source: Not confirmed
  id: cluster_busy
- status: 409
  code: ABORTED
  message: "unable to queue the operation"
  means: busy
  source: Public error reports
  id: function_busy
- status: 400
  code: FAILED_PRECONDITION
  message: "Please wait and try again once it is done."
  means: busy
  source: Public error reports
- status: 400
  code: resourceInUseByAnotherResource
  means: blocked
  source: Not confirmed
- status: 412
  code: conditionNotMet
  means: stale
  source: Not confirmed
- status: 412
  code: CONDITION_NOT_MET
  means: stale
  source: Not confirmed
- status: 409
  code: ABORTED
  means: stale
  source: Google's client library
- status: 400
  code: FAILED_PRECONDITION
  message: "Labels could not be set due to fingerprint mismatch"
  means: stale
  source: Not confirmed
  id: fingerprint
- status: 412
  code: conditionNotMet
  message: "The member bindings allUsers and allAuthenticatedUsers are not allowed since public access prevention is enforced."
  means: stale
  source: Public error reports
  id: public_access
- status: 412
  code: conditionNotMet
  message: "Request violates constraint 'constraints/storage.uniformBucketLevelAccess'"
  means: stale
  source: Public error reports
  id: uniform_access
- status: 400
  code: INVALID_ARGUMENT
  message: "Service account worker@trial-project.iam.gserviceaccount.com does not exist."
  means: not_yet_visible
  source: Not confirmed
  id: unknown_account
- status: 400
  code: EXTERNAL_RESOURCE_NOT_FOUND
  message: "The resource 'worker@trial-project.iam.gserviceaccount.com' of type 'serviceAccount' was not found."
  means: not_yet_visible
  source: Public error reports
  id: compute_unknown_account
- status: 400
  code: FAILED_PRECONDITION
  message: "Permission denied while using the Eventarc Service Agent. If you recently started to use Eventarc, it may take a few minutes before all necessary permissions are propagated to the Service Agent."
  means: not_yet_visible
  source: terraform-google-modules/terraform-docs-samples, pull request 203
- status: 403
  code: PERMISSION_DENIED
  message: "Permission \"eventarc.events.receiveEvent\" denied on \"worker@trial-project.iam.gserviceaccount.com\""
  means: not_yet_visible
  source: GoogleCloudPlatform/eventarc-samples, issue 94
  id: may_not_receive
- status: 403
  code: PERMISSION_DENIED
  message: "Permission \"storage.buckets.get\" denied on \"Bucket site could not be validated. Please verify that the bucket exists and that the Eventarc service account has permission.\""
  means: not_yet_visible
  source: Public error reports
- status: 403
  code: PERMISSION_DENIED
  message: "The Cloud Storage service account for your bucket is unable to publish to Cloud Pub/Sub topics in the specified project."
  means: not_yet_visible
  source: Public error reports
  id: may_not_publish
- status: 400
  code: FAILED_PRECONDITION
  message: "Could not build the function due to a missing permission on the build service account."
  means: not_yet_visible
  source: Public error reports
  id: may_not_build
- status: 400
  code: INVALID_ARGUMENT
  message: "Auto_upgrade cannot be false when release_channel REGULAR is set."
  means: refused
  source: nkoson/gke-tutorial, issue 8
  id: channel
- status: 400
  code: invalid
  means: refused
  source: Google's client library
- status: 400
  code: FAILED_PRECONDITION
  means: refused
  source: Google's client library
- status: 404
  code: notFound
  means: refused
  source: Not confirmed
- status: 409
  code: alreadyExists
  means: refused
  source: Not confirmed
- status: 409
  code: ALREADY_EXISTS
  means: refused
  source: Google's client library
- status: 409
  code: conflict
  means: refused
  source: Google's client library
- status: 403
  code: QUOTA_EXCEEDED
  means: refused
  source: Google's client library
