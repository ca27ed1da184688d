//! The calls that we make to CloudWatch.

use crate::support::errors::ErrorSigns;

service! {
    client: cloudwatch from aws_sdk_cloudwatch,
    prefix: "cloudwatch",
    errors: ErrorSigns::NONE,
    operations: [
        delete_alarms,
        list_tags_for_resource,
        put_metric_alarm,
        tag_resource,
        untag_resource,
    ],
    paged(next_token => set_next_token): [describe_alarms],
}
