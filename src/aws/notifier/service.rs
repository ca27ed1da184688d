//! The calls that we make to SNS, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns =
    ErrorSigns { busy: &[("ConcurrentAccess", ""), ("StaleTag", "")], ..ErrorSigns::NONE };

service! {
    client: sns from aws_sdk_sns,
    prefix: "sns",
    errors: ERRORS,
    operations(Read): [get_subscription_attributes, get_topic_attributes, list_tags_for_resource],
    operations(Add): [create_topic, subscribe],
    operations(Change): [set_topic_attributes, tag_resource, untag_resource],
    operations(Delete): [delete_topic, unsubscribe],
    paged(next_token => set_next_token): [list_subscriptions_by_topic, list_topics],
}
