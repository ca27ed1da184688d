//! The calls that we make to EventBridge, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("ConcurrentModificationException", "")],
    not_yet_visible: &[("ValidationException", "cannot be assumed by principal")],
    ..ErrorSigns::NONE
};

service! {
    client: events from aws_sdk_eventbridge,
    prefix: "events",
    errors: ERRORS,
    operations(Read): [describe_rule, list_tags_for_resource],
    operations(Change): [put_rule, put_targets, tag_resource, untag_resource],
    operations(Delete): [delete_rule, remove_targets],
    paged(next_token => set_next_token): [list_rules, list_targets_by_rule],
}
