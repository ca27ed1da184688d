//! The calls that we make to DynamoDB, and the errors that are worth another attempt.

use crate::support::errors::ErrorSigns;

const ERRORS: ErrorSigns = ErrorSigns {
    throttled: &[
        ("ProvisionedThroughputExceededException", ""),
        ("LimitExceededException", "simultaneously"),
    ],
    busy: &[("LimitExceededException", "Table tags are being updated")],
    ..ErrorSigns::NONE
};

service! {
    client: dynamodb from aws_sdk_dynamodb,
    prefix: "dynamodb",
    errors: ERRORS,
    operations(Read): [
        batch_get_item,
        describe_continuous_backups,
        describe_table,
        describe_time_to_live,
        scan,
    ],
    operations(Add): [create_table],
    operations(Change): [batch_write_item, tag_resource, untag_resource, update_table],
    operations(Delete): [delete_table],
    paged(last_evaluated_table_name => set_exclusive_start_table_name): [list_tables],
    paged(next_token => set_next_token): [list_tags_of_resource],
}
