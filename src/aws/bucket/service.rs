//! The calls that we make to S3, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

pub const S3_ERRORS: ErrorSigns = ErrorSigns {
    throttled: &[("SlowDown", "")],
    busy: &[("OperationAborted", ""), ("RequestTimeout", ""), ("ConditionalRequestConflict", "")],
    not_yet_visible: &[
        ("MalformedPolicy", "Invalid principal"),
        ("AccessDenied", "BlockPublic"),
        ("AccessControlListNotSupported", ""),
        ("InvalidBucketAclWithObjectOwnership", ""),
        ("InvalidArgument", "Unable to validate the following destination"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: s3 from aws_sdk_s3,
    prefix: "s3",
    errors: S3_ERRORS,
    interceptor: crate::support::interceptors::StateEmptyBody,
    operations(Read): [
        get_bucket_abac,
        get_bucket_acl,
        get_bucket_cors,
        get_bucket_encryption,
        get_bucket_lifecycle_configuration,
        get_bucket_location,
        get_bucket_logging,
        get_bucket_notification_configuration,
        get_bucket_ownership_controls,
        get_bucket_policy,
        get_bucket_tagging,
        get_bucket_versioning,
        get_bucket_website,
        get_object_acl,
        get_public_access_block,
        head_object,
        list_object_versions,
    ],
    operations(Add): [create_bucket, create_multipart_upload],
    operations(Change): [
        abort_multipart_upload,
        complete_multipart_upload,
        delete_bucket_cors,
        delete_bucket_lifecycle,
        delete_bucket_policy,
        delete_bucket_website,
        put_bucket_acl,
        put_bucket_cors,
        put_bucket_encryption,
        put_bucket_lifecycle_configuration,
        put_bucket_notification_configuration,
        put_bucket_ownership_controls,
        put_bucket_policy,
        put_bucket_tagging,
        put_bucket_versioning,
        put_bucket_website,
        put_public_access_block,
    ],
    operations(Delete): [delete_bucket, delete_object],
    operations(Empty): [delete_objects],
    uploads(Add): [upload_part],
    uploads(Change): [put_object],
    paged(continuation_token => set_continuation_token): [list_buckets],
    paged(next_continuation_token => set_continuation_token): [list_objects_v2],
}

service! {
    client: s3_control from aws_sdk_s3control,
    prefix: "s3",
    errors: ErrorSigns::NONE,
    interceptor: crate::support::interceptors::KeepAddress,
    operations(Change): [tag_resource, untag_resource],
}
