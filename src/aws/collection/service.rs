//! The calls that we make to CloudFormation.

use crate::support::errors::ErrorSigns;

service! {
    client: stacks from aws_sdk_cloudformation,
    prefix: "cloudformation",
    errors: ErrorSigns::NONE,
    operations(Read): [describe_stack_events, describe_stack_resource, get_template],
    operations(Add): [create_change_set, create_stack, delete_change_set],
    operations(Change): [execute_change_set],
    operations(Delete): [delete_stack],
    paged(next_token => set_next_token): [
        describe_change_set,
        describe_stacks,
        list_stack_resources,
    ],
}
