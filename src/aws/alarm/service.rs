//! The calls that we make to CloudWatch.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns =
    ErrorSigns { busy: &[("ConcurrentModificationException", "")], ..ErrorSigns::NONE };

service! {
    client: cloudwatch from aws_sdk_cloudwatch,
    prefix: "cloudwatch",
    errors: ERRORS,
    operations(Read): [list_tags_for_resource],
    operations(Change): [put_metric_alarm, tag_resource, untag_resource],
    operations(Delete): [delete_alarms],
    paged(next_token => set_next_token): [describe_alarms, get_metric_data],
}
