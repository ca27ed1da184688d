//! The calls that we make to SQS, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("QueueDeletedRecently", ""), ("AWS.SimpleQueueService.QueueDeletedRecently", "")],
    not_yet_visible: &[
        ("InvalidAttributeValue", "Invalid value for the parameter Policy"),
        ("InvalidParameterValue", "Dead letter target does not exist"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: sqs from aws_sdk_sqs,
    prefix: "sqs",
    errors: ERRORS,
    operations(Read): [get_queue_attributes, get_queue_url, list_queue_tags],
    operations(Add): [create_queue],
    operations(Change): [set_queue_attributes, tag_queue, untag_queue],
    operations(Delete): [delete_queue],
    paged(next_token => set_next_token): [list_queues],
}
