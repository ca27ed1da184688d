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
    operations: [
        create_queue,
        delete_queue,
        get_queue_attributes,
        get_queue_url,
        list_queue_tags,
        set_queue_attributes,
        tag_queue,
        untag_queue,
    ],
    paged(next_token => set_next_token): [list_queues],
}
