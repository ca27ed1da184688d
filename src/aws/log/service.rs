//! The calls that we make to CloudWatch Logs and CloudTrail, and their passing errors.

use crate::support::errors::ErrorSigns;

const LOGS_ERRORS: ErrorSigns =
    ErrorSigns { busy: &[("OperationAbortedException", "")], ..ErrorSigns::NONE };

service! {
    client: logs from aws_sdk_cloudwatchlogs,
    prefix: "logs",
    errors: LOGS_ERRORS,
    operations(Read): [
        describe_log_streams,
        filter_log_events,
        get_log_events,
        list_tags_for_resource,
    ],
    operations(Add): [create_log_group, create_log_stream],
    operations(Change): [associate_kms_key, disassociate_kms_key,
        delete_resource_policy,
        put_metric_filter,
        put_resource_policy,
        put_retention_policy,
        tag_resource,
        untag_resource,
    ],
    operations(Delete): [delete_log_group, delete_metric_filter],
    paged(next_token => set_next_token): [
        describe_log_groups,
        describe_metric_filters,
        describe_resource_policies,
    ],
}

const CLOUDTRAIL_ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("ConflictException", "")],
    not_yet_visible: &[
        ("InvalidCloudWatchLogsRoleArnException", "Access denied"),
        ("InvalidCloudWatchLogsLogGroupArnException", "Access denied"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: cloudtrail from aws_sdk_cloudtrail,
    prefix: "cloudtrail",
    errors: CLOUDTRAIL_ERRORS,
    operations(Read): [describe_trails],
    operations(Change): [update_trail],
}
